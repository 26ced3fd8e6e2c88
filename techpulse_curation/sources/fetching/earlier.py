"""Takes over what the current version has fetched. There is no other cache, which a takedown would have to clear."""

import io
from contextlib import suppress
from functools import partial

from techpulse_curation.core import Job, Work
from techpulse_curation.errors import UserError
from techpulse_curation.sources.fetching.failures import FetchFailure
from techpulse_curation.sources.fetching.journal import Journal, Reference
from techpulse_curation.store import FORGOTTEN, Manifest, Origin, Shard, Storage
from techpulse_curation.store.ledger import UNANSWERED
from techpulse_curation.store.manifest import REVISION
from techpulse_curation.store.payloads import payload_path

URL_HASH, FAILED_RUNS = "url_hash", "failed_runs"
"""The signals that it reads."""


def take_over(job: Job, work: Work, journal: Journal, most_bytes: int) -> int:
    """Fills the journal, and returns how many runs in a row have got no answer for the files that are still open.

    A run that only tries again also keeps the failures that will not pass. After any other change, they are asked anew.
    """
    stored = job.store.current(job.asset, job.crawl)
    if stored is None or not stored.origin.recipe.get("fetch") or not _allowed_still(stored, job):
        return 0
    only_retries = _apart_from_attempts(stored.origin) == _apart_from_attempts(work.origin)
    failed_runs = work.map(partial(_take_over, journal, most_bytes, only_retries), stored.shards)
    return max(failed_runs, default=0) if only_retries else 0


def _allowed_still(stored: Manifest, job: Job) -> bool:
    """Which files came from a private address is not recorded."""
    before, now = stored.origin.recipe["fetch_private"], job.settings.fetch_private
    return now is True or not before or (before is not True and set(before) <= set(now or ()))


def _apart_from_attempts(origin: Origin) -> str:
    inputs = {name: digest for name, digest in origin.inputs.items() if name != REVISION}
    return origin.model_copy(update={"inputs": inputs, "attempt": 0}).version


def _take_over(journal: Journal, most_bytes: int, with_failures: bool, shard: Shard) -> int:
    store, failed_runs = journal.store, 0
    with suppress(UserError):  # What a damaged shard held is fetched again.
        rows = store.read_table(shard.ledger, ["id", "reasons", "detail", "signals"]).to_pylist()
        payloads = dict(zip(*store.read_table(shard.documents, ["id", "payload"]).to_pydict().values(), strict=True))
        for row in rows:
            signals, payload, reasons = row.get("signals") or {}, payloads.get(row["id"]), row["reasons"]
            if not (key := signals.get(URL_HASH)) or FORGOTTEN in reasons:
                continue
            if UNANSWERED in reasons:
                failed_runs = max(failed_runs, signals[FAILED_RUNS])
            elif payload and payload["size"] <= most_bytes and _is_whole(store, payload):
                journal.record(key, payload)
            elif reasons and with_failures and not signals[FAILED_RUNS]:
                journal.record(key, FetchFailure(reasons[0], row["detail"]))
    return failed_runs


def _is_whole(store: Storage, payload: Reference) -> bool:
    with suppress(FileNotFoundError), store.files.open(payload_path(payload["sha256"])) as file:
        return bool(file.seek(0, io.SEEK_END) == payload["size"])
    return False
