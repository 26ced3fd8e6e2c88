"""Lifts takedowns. Their text is gone from the store, so what they kept out must be read from its sources again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from techpulse_curation.engine.lookup import find_rows
from techpulse_curation.errors import UserError
from techpulse_curation.hosts import host_of
from techpulse_curation.lineage.results import Result, listing
from techpulse_curation.operations.removal.target import cleaned
from techpulse_curation.operations.removal.versions import stored_versions
from techpulse_curation.operations.run import lift_obstacles
from techpulse_curation.pipelines import first_assets
from techpulse_curation.store import FORGOTTEN, Storage
from techpulse_curation.store.lifts import count_lift
from techpulse_curation.store.screen import TakedownScreen, filed_keys
from techpulse_curation.store.tombstones import Tombstone, tombstones


@dataclass(frozen=True)
class Lift(Result):
    lifted: list[Tombstone]
    dry_run: bool
    partitions: list[tuple[str, str]]
    """By asset and key: those that have left a document out for any takedown."""

    def lines(self) -> Iterator[str]:
        yield from (f"{'Would lift' if self.dry_run else 'Lifted'}: {each.target}" for each in self.lifted)
        if self.partitions:
            yield from listing("To be computed again", list(map("/".join, self.partitions)))
            yield "`techpulse refresh` brings the documents back, as far as their source files can still be read."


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
    warnings = [f"the takedown of {each.target} still keeps some of it out" for each in overlapping]
    return Lift(lifted, dry_run, partitions, warnings=warnings + lift_obstacles(store))


def _named(store: Storage, stored: Sequence[Tombstone], target: str) -> list[Tombstone]:
    """By its name, or by its target in any spelling."""
    is_page = "/" in target or "?" in target
    rows = (
        row for each in store.current_manifests(first_assets()) for row in find_rows(store, each, "source_id", [target])
    )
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
