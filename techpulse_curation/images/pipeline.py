"""What happens to pictures."""

from techpulse_curation.core import Pipeline, Stage
from techpulse_curation.core.rules import Rules
from techpulse_curation.images.annotated.models import WriteCaptions
from techpulse_curation.images.annotated.steps import BestCaption, RedactCaptions
from techpulse_curation.images.deduped.steps import ExactPictures
from techpulse_curation.images.exported.step import WritePictures
from techpulse_curation.images.extracted.step import Decode
from techpulse_curation.images.filtered.models import SafetyAndAgreement
from techpulse_curation.images.filtered.own import YourPictureSteps
from techpulse_curation.images.filtered.quality import SizeAndQuality
from techpulse_curation.images.filtered.refusals import RefusePictures
from techpulse_curation.images.previews import picture, preview
from techpulse_curation.images.raw.step import ReadPictures

IMAGES = Pipeline("images", [
    Stage("raw", [ReadPictures], usual_drop=0.5),
    Stage("extracted", [Decode], usual_drop=0.5),
    Stage("filtered", [RefusePictures, SizeAndQuality, SafetyAndAgreement, YourPictureSteps, Rules], usual_drop=0.9),
    Stage("deduped", [ExactPictures], usual_drop=0.9),
    Stage("annotated", [BestCaption, WriteCaptions, RedactCaptions, Rules], usual_drop=0.5),
    Stage("exported", [WritePictures], usual_drop=0.05),
],
    preview=preview,
    picture=picture,
)  # fmt: skip
