"""Lifts takedowns. Their text is gone from the store, so what they kept out must be read from its sources again."""

from collections.abc import Sequence
from dataclasses import dataclass

from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.store import FORGOTTEN
from techpulse_curation.errors import UserError
from techpulse_curation.operations.removal.target import cleaned
from techpulse_curation.operations.removal.versions import stored_versions
from techpulse_curation.stages.crawl import recall
from techpulse_curation.stages.freshness import lost_source
from techpulse_curation.store.hosts import host_of
from techpulse_curation.store.lifts import count_lift, lifts
from techpulse_curation.store.screen import TakedownScreen, filed_keys
from techpulse_curation.store.storage import Storage
from techpulse_curation.store.tombstones import Tombstone, tombstones
from techpulse_curation.text.raw.step import RawStage


@dataclass(frozen=True)
class Lift:
    lifted: list[Tombstone]
    overlapping: list[Tombstone]
    """Those that stay, and keep out some of the same pages or texts."""
    partitions: list[tuple[str, str]]
    """By asset and key: those that have left a document out for any takedown."""


def lift(store: Storage, targets: Sequence[str], *, dry_run: bool = False) -> Lift:
    stored = tombstones(store)
    named = {each.target for typed in targets for each in _named(store, stored, cleaned(typed))}
    lifted, staying = ([each for each in stored if (each.target in named) is goes] for goes in (True, False))
    if pending := next((each for each in lifted if not each.finished and each.texts), None):
        raise UserError(f"its text is partly deleted, so it cannot be lifted while {pending.unfinished_warning}")

    same_address = TakedownScreen(staying).at(*(address for each in lifted for address in each.urls | each.hosts))
    texts = frozenset().union(*(each.texts for each in lifted))
    overlapping = [each for number, each in enumerate(staying) if number in same_address or each.texts & texts]
    manifests = filter(None, (version.manifest() for version in stored_versions(store)))
    partitions = sorted(
        {(each.origin.asset, each.origin.crawl) for each in manifests if FORGOTTEN in each.tally.reasons}
    )
    if not dry_run:
        # Before, so that a kill loses no mark, and after, since a run may have begun in between.
        for asset, key in partitions:
            count_lift(store, asset, key)
        for tombstone in lifted:
            tombstone.delete(store)
        for asset, key in partitions:
            count_lift(store, asset, key)
    return Lift(lifted, overlapping, partitions)


def lift_obstacles(store: Storage) -> list[str]:
    """For each crawl that cannot get its documents back, why not. A remote source is not asked."""
    obstacles = []
    for stored in store.current_manifests(["raw"]):
        key = stored.origin.crawl
        if stored.origin.lifts == lifts(store, "raw", key):
            continue
        stage = recall(store, key).stage("raw", store)
        assert isinstance(stage, RawStage)
        is_remote = any("://" in each for each in stage.inputs) and not stage.lost_secrets
        if not is_remote and (loss := lost_source(stage, stored)):
            obstacles.append(f"crawl {key} lacks what a lifted takedown deleted, since {loss}; name its inputs again")
    return obstacles


def _named(store: Storage, stored: Sequence[Tombstone], target: str) -> list[Tombstone]:
    """By its name, or by its target in any spelling."""
    is_page = "/" in target or "?" in target
    rows = (row for each in store.current_manifests(["raw"]) for row in find_rows(store, each, "source_id", [target]))
    names = {target, *(row["id"] for row in rows)}
    found = [
        each
        for each in stored
        if names & {each.name, each.target}
        or (
            filed_keys(target) in map(filed_keys, each.urls)
            if is_page
            else host_of(target.removeprefix("*.")) in each.hosts
        )
    ]
    if not found:
        raise UserError(f"there is no takedown of {target}; `techpulse forget --list` shows those that there are")
    return found
