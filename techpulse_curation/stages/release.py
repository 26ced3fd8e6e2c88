"""Releases by name. A release's manifest holds its settings, so it can be blended again without being told anything."""

from collections.abc import Callable
from functools import partial

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.pipelines.settings import Settings, build_recipe, flatten, settings_of
from techpulse_curation.releases.stage import BlendedStage
from techpulse_curation.stages.crawl import Request
from techpulse_curation.store.assets import BLENDED, SYNTHETIC
from techpulse_curation.store.hosts import host_of
from techpulse_curation.store.keys import validate_key
from techpulse_curation.store.storage import Storage
from techpulse_curation.store.tombstones import require_finished_takedowns
from techpulse_curation.text.classified.labels import DOMAINS, GRADES, known_label


def release_stage(store: Storage, name: str, request: Request) -> BlendedStage:
    """Whatever the request leaves out stays as in the release's current manifest."""
    require_finished_takedowns(store)
    current = store.current(BLENDED, validate_key(name, "release name"))
    remembered = flatten({BLENDED: current.origin.recipe if current else {}})
    base = remembered if request.recipe is None else _blended_only(request.recipe)
    settings = _blended_only(settings_of(build_recipe(base | request.changes)))
    if misplaced := request.changes.keys() - settings.keys():
        raise UserError(f"{min(misplaced)} belongs to a crawl, not to a release; `techpulse refresh --set` changes it")
    spellings: dict[str, Callable[[str], str]] = {
        "blended.domain_shares": partial(known_label, labels=DOMAINS),
        "blended.quality_shares": partial(known_label, labels=list(GRADES)),
        "blended.source_shares": partial(_known_source, crawls=store.partitions("exported")),
    }
    respelled = {key: _respelled(key, settings[key], spelling) for key, spelling in spellings.items()}
    return BlendedStage(store, name, build_recipe(settings | respelled).blended)


def release_names(store: Storage, only: str | None = None) -> list[str]:
    """The store's releases, or just `only`, which must be one of them."""
    names = store.partitions(BLENDED)
    if only is not None and only not in names:
        hint = suggestion(only, names) if names else "`techpulse blend` makes one"
        raise UserError(f"there is no release {only}; {hint}")
    return names if only is None else [only]


def _blended_only(settings: Settings) -> Settings:
    return {key: value for key, value in settings.items() if key.startswith(f"{BLENDED}.")}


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


def _known_source(name: str, crawls: list[str]) -> str:
    if name in crawls:
        return name
    if "." in name and "*" not in name and (host := host_of(name)):
        return host
    if name.lower() == SYNTHETIC:
        return SYNTHETIC
    raise ValueError(f"it is no host and no exported crawl; {suggestion(name, [*crawls, SYNTHETIC])}")
