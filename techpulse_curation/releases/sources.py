"""The partitions that a release draws on."""

from collections.abc import Callable
from functools import partial
from typing import Self

from techpulse_curation.core.recipe import Settings
from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.hosts import host_of
from techpulse_curation.publish.card import provenance_in
from techpulse_curation.publish.formats import CARD, dataset_folder
from techpulse_curation.releases.settings import EXPORTED, SYNTHETIC, BlendedSettings
from techpulse_curation.store import Frozen, Manifest, Storage
from techpulse_curation.text.classified.labels import DOMAINS, GRADES, known_label
from techpulse_curation.text.pipeline import TEXT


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
            name=manifest.name,
            digest=manifest.digest,
            documents=manifest.tally.documents_out,
            provenance=provenance_in(card),
        )


def find_sources(store: Storage, recipe: BlendedSettings) -> list[Manifest]:
    exported = store.partitions(EXPORTED)
    if not exported:
        raise UserError(f"{store.files.location()} holds no export to blend; `techpulse run` makes one")
    for key in recipe.crawls:
        if key not in exported:
            raise UserError(f"blended.crawls names {key}, which has no export; {suggestion(key, exported)}")
    assets = [EXPORTED, SYNTHETIC] if recipe.mixes_in_samples else [EXPORTED]
    found = [each for asset in assets for key in recipe.crawls or exported if (each := store.current(asset, key))]
    if found[-1].origin.asset != assets[-1] and recipe.synthetic:
        raise UserError("blended.synthetic is set, but no crawl has samples; set synthetic.endpoint to make some")
    return found


def respelled(store: Storage, settings: Settings) -> Settings:
    """With each share under the name by which the sources know it."""
    spellings: dict[str, Callable[[str], str]] = {
        "blended.domain_shares": partial(known_label, labels=DOMAINS),
        "blended.quality_shares": partial(known_label, labels=list(GRADES)),
        "blended.source_shares": partial(_known_source, store),
    }
    return settings | {key: _respelled(key, settings[key], spelling) for key, spelling in spellings.items()}


def _respelled(key: str, shares: dict[str, float], spelling: Callable[[str], str]) -> dict[str, float]:
    respelled = {}
    for name, share in shares.items():
        try:
            respelled[spelling(name)] = share
        except ValueError as error:
            raise UserError(f"{key} cannot name {name}; {error}") from None
    if len(respelled) < len(shares):
        raise UserError(f"{key} names one thing twice")
    return respelled


def _known_source(store: Storage, name: str) -> str:
    crawls = store.partitions(EXPORTED)
    if name in crawls:
        return name
    if "." in name and "*" not in name and (host := host_of(name)):
        return host
    # A source counts even if none of it reached the export, so that the release can say so.
    firsts = filter(None, (store.current(TEXT.assets[0], key) for key in crawls))
    names = sorted({SYNTHETIC, *(each for manifest in firsts for each in manifest.by_source)})
    if found := [each for each in names if each.lower() == name.lower()]:
        return name if name in found else found[0]
    raise ValueError(f"it is no host, named source or exported crawl; {suggestion(name, [*crawls, *names])}")
