"""What happens to pictures."""

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.core.rules import Rules
from techpulse_curation.images.annotated.models import WriteCaptions
from techpulse_curation.images.annotated.steps import BestCaption, RedactCaptions
from techpulse_curation.images.contents import fingerprints
from techpulse_curation.images.deduped.captions import PassOnCaptions
from techpulse_curation.images.deduped.embeddings import CroppedPictures, EmbedPictures, SemanticPictures
from techpulse_curation.images.deduped.steps import ExactPictures, KeepBestPictures, NearPictures
from techpulse_curation.images.exported.step import WritePictures
from techpulse_curation.images.extracted.step import Decode
from techpulse_curation.images.filtered.models import SafetyAndAgreement
from techpulse_curation.images.filtered.own import YourPictureSteps
from techpulse_curation.images.filtered.quality import SizeAndQuality
from techpulse_curation.images.filtered.refusals import RefusePictures
from techpulse_curation.images.previews import WORDED, captions, facts, picture, preview
from techpulse_curation.images.raw.fetching import FetchPictures
from techpulse_curation.images.raw.signatures import SUFFIXES
from techpulse_curation.images.raw.step import ReadPictures

IMAGES = Pipeline("images", [
    Stage("raw", [ReadPictures, FetchPictures], usual_drop=1),
    Stage("extracted", [Decode], usual_drop=0.5),
    Stage("filtered", [RefusePictures, SizeAndQuality, SafetyAndAgreement, YourPictureSteps, Rules], usual_drop=0.9),
    Stage("deduped", [EmbedPictures, ExactPictures, NearPictures, CroppedPictures, SemanticPictures, PassOnCaptions,
                      KeepBestPictures], usual_drop=0.9),
    Stage("annotated", [BestCaption, WriteCaptions, RedactCaptions, Rules], usual_drop=0.5),
    Stage("exported", [WritePictures], usual_drop=0.05),
],
    contents=fingerprints,
    noun="picture",
    preview=preview,
    picture=picture,
    facts=facts,
    captions=captions,
    worded=WORDED,
    facets=("kind", "format"),
    suffixes=SUFFIXES,
    preload=f"{__package__}.preload",
)  # fmt: skip
