"""The passes of `images/raw`: scan the files, join the notes to the pictures, and make the batches."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from techpulse_curation.core import Task, Work
from techpulse_curation.errors import UserError
from techpulse_curation.images.raw.batches import JoinedBundle, count_addresses, each_address_once, named_by_pages
from techpulse_curation.images.raw.bundles import bundled
from techpulse_curation.images.raw.detection import detect
from techpulse_curation.images.raw.finds import Role
from techpulse_curation.images.raw.health import require_columns, require_readable
from techpulse_curation.images.raw.joining import join
from techpulse_curation.images.raw.reading import without_shard_metadata
from techpulse_curation.images.raw.scanning import Scanned, Scanner
from techpulse_curation.images.raw.settings import ReaderSettings, with_own_keys
from techpulse_curation.sources.files import Source
from techpulse_curation.store import fingerprint
from techpulse_curation.store.tombstones import tombstones
from techpulse_curation.text.raw.pieces import Piece, RecordRange
from techpulse_curation.text.raw.reading import divided


def plan_tasks(
    work: Work, sources: Sequence[Source], recipe: ReaderSettings, crawl: str, *, fetches: bool
) -> list[Task]:
    takedowns = [each.name for each in tombstones(work.store)]
    folder = f"{work.scratch}/finds-{fingerprint(takedowns)}"
    waiting_room = f"{folder}/" if takedowns else ""
    scanned = _scanned(work, Scanner(work.store, folder, fetches, waiting_room), sources, recipe)
    bundles, roles = bundled(work.store, [part for each in scanned for part in each.parts]), Counter[Role]()
    for each in scanned:
        roles.update(each.roles)

    outcomes = join(work, bundles, roles)
    joined = [JoinedBundle(crawl, each, outcomes.get(number)) for number, each in enumerate(bundles)]
    named = named_by_pages(work, joined, roles[Role.SHOWING], in_full=fetches) if roles[Role.SHOWING] else []
    if fetches:
        in_tables = [each.addresses for each in joined if roles[Role.ADDRESS]]
        work.shared["wanted"] = [*in_tables, *(partial(each_address_once, crawl, group) for group in named)]
    elif named:
        count = sum(work.map(count_addresses, named))
        pictures = f"{count:,} picture{'s' * (count > 1)}"
        work.remark(f"pages name {pictures} that the crawl does not hold, and images.raw.fetch is off")
    is_sample = any(each.is_cut for each in scanned)
    return [partial(each.batches, fetches=fetches, is_sample=is_sample, waiting_room=waiting_room) for each in joined]


def _scanned(work: Work, scanner: Scanner, sources: Sequence[Source], recipe: ReaderSettings) -> list[Scanned]:
    whole, read = RecordRange(), without_shard_metadata(sources)
    if beside := len(sources) - len(read):
        work.remark(f"{beside:,} file{'s' * (beside > 1)} of metadata beside WebDataset shards went unread")
    pieces = [Piece(source, recipe, whole, detect=detect) for source in read]
    try:
        groups = [pieces] if recipe.limit else divided(pieces, recipe.shard_bytes, work.map)
        scanned = work.map(scanner, list(enumerate(groups)))
    except UserError as error:
        error.args = (with_own_keys(str(error)),)
        raise
    health = [each.health for each in scanned]
    require_readable(health, sources)
    require_columns(health, recipe)
    return scanned
