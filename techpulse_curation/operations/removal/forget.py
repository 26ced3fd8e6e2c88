"""A takedown: keeps documents out from now on, and clears their text from the store."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property

from techpulse_curation.engine.jobs import running_jobs
from techpulse_curation.engine.lookup import find_places, find_rows
from techpulse_curation.store import FORGOTTEN
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.report.stored import report_path
from techpulse_curation.operations.removal.survey import Survey, by_tombstone, survey
from techpulse_curation.operations.removal.target import resolve
from techpulse_curation.operations.removal.traces import traced_copies
from techpulse_curation.operations.removal.versions import stored_versions
from techpulse_curation.publish.copies import copies
from techpulse_curation.releases import revision as blended
from techpulse_curation.store.assets import ASSETS, BLENDED, SYNTHETIC
from techpulse_curation.store.screen import filed_keys
from techpulse_curation.store.storage import Storage
from techpulse_curation.store.tombstones import Identity, Tombstone, tombstones
from techpulse_curation.text.raw import revision as raw
from techpulse_curation.text.synthetic import revision as synthetic
from techpulse_curation.text.synthetic.replies import forget_replies, replied_documents


@dataclass(frozen=True)
class Takedown:
    store: Storage
    found: Survey
    interrupted: frozenset[str]
    """The targets that had begun to delete something in an earlier command."""

    @classmethod
    def begin(
        cls, store: Storage, runner: Runner, targets: Sequence[str], *, keep_copies: bool, dry_run: bool = False
    ) -> "Takedown":
        """Stores the tombstones, and only then searches. It takes up every takedown that was interrupted."""
        stored = {each.target: each for each in tombstones(store)}
        interrupted = {target: each for target, each in stored.items() if not each.finished}
        asked = (each.model_copy(update={"keep_copies": keep_copies}) for each in resolve(store, targets))
        begun = interrupted | {each.target: _taken_up(stored.get(each.target), each) for each in asked}

        def keep(tombstone: Tombstone) -> None:
            if not dry_run:
                tombstone.save(store)

        for tombstone in begun.values():
            keep(tombstone)
        with nullcontext() if dry_run else _left_unfinished(list(begun)):
            found = survey(store, runner, _with_known_copies(store, list(begun.values()), set(stored)), keep)
        return cls(store, found, frozenset(target for target, each in interrupted.items() if each.texts))

    @property
    def documents(self) -> list[Identity]:
        # From the last asset to the first, so that an address is listed as it was before redaction.
        sightings = (each for each in reversed(self.found.sightings) if each.version.asset != SYNTHETIC)
        found = {each.document.id: each.document for each in sightings}
        return sorted(found.values(), key=lambda document: (document.crawl, document.id))

    def outcomes(self) -> Iterator[tuple[Tombstone, bool]]:
        """Each tombstone, and whether the store held anything for it."""
        seen = by_tombstone(self.found.sightings, len(self.found.tombstones))
        for tombstone, sightings in zip(self.found.tombstones, seen, strict=True):
            yield tombstone, bool(sightings) or tombstone.target in self.interrupted

    def crawls(self) -> list[str]:
        """Those that held the text, and those with a copy that must find another survivor."""
        affected = {document.crawl for document in self._named}
        for manifest in self.store.current_manifests(["deduped"]):
            with suppress(UserError):  # The survey has noted the damage.
                if find_places(self.store, manifest, "duplicate_of", {document.id for document in self._named}):
                    affected.add(manifest.origin.crawl)
        return [key for key in self.store.partitions("raw") if key in affected]

    def releases(self) -> list[str]:
        return [name for name in self.store.partitions(BLENDED) if self._held_by(BLENDED, name)]

    def source_places(self) -> Iterator[str]:
        for manifest in self.store.current_manifests(["raw"]):
            with suppress(UserError):
                for row in find_rows(self.store, manifest, "id", {document.id for document in self._named}):
                    if Identity.of(row) in self._named:
                        yield f"{row['file']}, {row['position']} (crawl {row['crawl']})"

    def copies(self) -> Iterator[str]:
        """The places outside the store that hold one of the documents, or may."""
        holders = {each.version.folder for each in self.found.sightings}
        searched = {version.folder for version in stored_versions(self.store) if version.manifest()}
        for copy in copies(self.store):
            if isinstance(copy, UserError):
                yield f"perhaps another, whose note is damaged: {copy}"
            elif held := copy.folders & holders:
                yield f"{copy.place} ({min(held)})"
            elif gone := copy.folders - searched:
                yield f"{copy.place} (perhaps; the store no longer has {min(gone)} to search)"

    def carry_out(self, runner: Runner, recompute: Callable[[str], None]) -> None:
        """`recompute` brings the assets after a crawl's `raw` up to date. Every step can be repeated."""
        store = self.store
        with _left_unfinished([each.target for each in self.found.tombstones]):
            if self._named or self.found.sightings or self.found.damage:
                self._clear(runner, recompute)
            else:
                self._insist_on_quiet()
        for tombstone in self.found.tombstones:
            tombstone.model_copy(update={"finished": True, "documents": frozenset()}).save(store)

    @cached_property
    def _named(self) -> frozenset[Identity]:
        return frozenset().union(*(each.documents for each in self.found.tombstones))

    def _clear(self, runner: Runner, recompute: Callable[[str], None]) -> None:
        store = self.store
        self._insist_on_quiet()
        for key in self.crawls():
            raw.without_documents(store, runner, key, self._held_by("raw", key))
            recompute(key)
            synthetic.without_documents(store, runner, key, self._held_by(SYNTHETIC, key))
        for name in self.releases():
            blended.without_documents(store, runner, name, self._held_by(BLENDED, name))
        self._delete_caches()
        self._delete_old_versions()

        self._insist_on_quiet()
        remains = survey(store, runner, self.found.tombstones)
        if remains.damage:
            raise UserError(f"the search {remains.damage[0].message}")
        if remains.sightings:
            raise UserError(f"{remains.sightings[0].version.folder} has got its text meanwhile; let other runs end")

    def _held_by(self, asset: str, key: str) -> set[str]:
        """In any other version, the same id may be another page."""
        here = (each for each in self.found.sightings if (each.version.asset, each.version.key) == (asset, key))
        return {each.document.id for each in here if each.current}

    def _insist_on_quiet(self) -> None:
        if jobs := running_jobs(self.store):
            raise UserError(
                f"{jobs[0].asset} of {jobs[0].crawl} is being computed, and may write its text again; let that run end"
            )

    def _delete_caches(self) -> None:
        store = self.store
        ids = {each.document.id for each in self.found.sightings} | {each.id for each in self._named}
        for export in store.current_manifests(["exported"]):
            # Nothing tells any more what a reply was about once its document has left the export.
            key = export.origin.crawl
            if replied := replied_documents(store, key):
                still_exported = {row["id"] for row in find_rows(store, export, "id", replied)}
                forget_replies(store, key, (replied - still_exported) | (replied & ids))
        if ids:
            for crawl in (None, *store.partitions("raw")):
                store.files.remove(report_path(crawl))

    def _delete_old_versions(self) -> None:
        touched = {(each.version.asset, each.version.key) for each in self.found.sightings}
        crawls = {each.crawl for each in self._named} | {key for asset, key in touched if asset != BLENDED}
        touched |= {(asset, key) for asset in (*ASSETS, SYNTHETIC) for key in crawls}
        damaged = {each.version for each in self.found.damage}
        for version in stored_versions(self.store):
            # Abandoned work can hold text in forms that the survey does not read.
            if (version.asset, version.key) in touched or version in damaged or version.manifest() is None:
                version.delete_unless_needed()


@contextmanager
def _left_unfinished(targets: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        first, *others = targets
        names = f"{first} and {len(others):,} more are" if others else f"{first} is"
        raise UserError(f"{names} kept out from now on, but {error}; then repeat this command") from error


def _taken_up(earlier: Tombstone | None, request: Tombstone) -> Tombstone:
    """An interrupted takedown goes on as it began. A finished one can be widened to the copies, but not narrowed."""
    if earlier is None:
        return request
    keep_copies = earlier.keep_copies and (request.keep_copies or not earlier.finished)
    documents = earlier.documents | request.documents
    return earlier.model_copy(update={"keep_copies": keep_copies, "documents": documents, "finished": False})


def _with_known_copies(store: Storage, begun: list[Tombstone], repeated: set[str]) -> list[Tombstone]:
    """With the copies that no search for a text would find."""
    keys = [[each.target, *filed_keys(*each.urls), *(f"*.{host}" for host in each.hosts)] for each in begun]
    traced = traced_copies(store, [key for group in keys for key in group])
    stopped = list(_stopped_at_extraction(store)) if repeated else []

    def widened(tombstone: Tombstone, own_keys: list[str]) -> Tombstone:
        is_repeat = tombstone.target in repeated
        found = {
            each for each, detail in stopped if is_repeat and (tombstone.name in detail or "takedown" not in detail)
        }
        if not tombstone.keep_copies:
            found.update(*(traced.get(key, ()) for key in own_keys))
        return tombstone.model_copy(update={"documents": tombstone.documents | found})

    return list(map(widened, begun, keys))


def _stopped_at_extraction(store: Storage) -> Iterator[tuple[Identity, str]]:
    """Pages that were known only once they were parsed, so that `raw` still has their HTML, with their `detail`."""
    for manifest in store.current_manifests(["extracted"]):
        for shard in (shard for shard in manifest.shards if FORGOTTEN in shard.tally.reasons):
            rows = store.read_table(shard.ledger, [*Identity._fields, "reasons", "detail"]).to_pylist()
            yield from ((Identity.of(row), row["detail"] or "") for row in rows if FORGOTTEN in row["reasons"])
