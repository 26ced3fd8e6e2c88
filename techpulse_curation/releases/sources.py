"""The partitions that a release draws on."""

from typing import Self

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.publish.card import provenance_in
from techpulse_curation.publish.formats import CARD, dataset_folder
from techpulse_curation.releases.recipe import BlendedRecipe
from techpulse_curation.store.assets import SYNTHETIC
from techpulse_curation.store.manifest import Frozen, Manifest, fingerprint
from techpulse_curation.store.storage import Storage


class ReleaseSource(Frozen):
    """What a release keeps of a source's own account, so that its card can be written again without the source."""

    name: str
    digest: str
    documents: int
    provenance: dict[str, str]
    """The sections of the source's card, by their headings."""

    @classmethod
    def of(cls, store: Storage, manifest: Manifest) -> Self:
        card = store.files.read(f"{dataset_folder(manifest.folder)}/{CARD}").decode()
        return cls(
            name=partition_name(manifest),
            digest=manifest.digest,
            documents=manifest.tally.documents_out,
            provenance=provenance_in(card),
        )


def partition_name(manifest: Manifest) -> str:
    return f"{manifest.origin.asset}/{manifest.origin.crawl}"


def find_sources(store: Storage, recipe: BlendedRecipe) -> list[Manifest]:
    exported = store.partitions("exported")
    if not exported:
        raise UserError(f"{store.files.location()} holds no export to blend; `techpulse run` makes one")
    for key in recipe.crawls:
        if key not in exported:
            raise UserError(f"blended.crawls names {key}, which has no export; {suggestion(key, exported)}")
    assets = ["exported", SYNTHETIC] if recipe.mixes_in_samples else ["exported"]
    found = [each for asset in assets for key in recipe.crawls or exported if (each := store.current(asset, key))]
    if found[-1].origin.asset != assets[-1] and recipe.synthetic:
        raise UserError("blended.synthetic is set, but no crawl has samples; set synthetic.endpoint to make some")
    return found


def source_digests(sources: list[Manifest]) -> dict[str, str]:
    # The card must stay true when a new recipe happens to keep the same documents.
    cards = [file.sha256 for source in sources for file in source.attachments if file.path.endswith(f"/{CARD}")]
    return {partition_name(source): source.digest for source in sources} | {"card": fingerprint(cards)}
