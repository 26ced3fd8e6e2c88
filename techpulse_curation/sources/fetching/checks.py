"""A run must not look like a success when its downloads failed."""

from collections import Counter

from techpulse_curation.core import Check, Finding, Subject
from techpulse_curation.sources.fetching.earlier import URL_HASH
from techpulse_curation.sources.fetching.failures import BAD_URL, OPT_OUT, PRIVATE_ADDRESS
from techpulse_curation.store import FORGOTTEN
from techpulse_curation.store.ledger import UNANSWERED


def _nothing_fetched(subject: Subject) -> list[str]:
    """A takedown may have taken the only file that was fetched, and has to be able to finish."""
    job, manifest = subject.job, subject.manifest
    if not manifest.origin.recipe.get("fetch") or FORGOTTEN in manifest.tally.reasons:
        return []
    failures: Counter[tuple[str, str]] = Counter()
    for ledger in job.store.ledgers(manifest, ["reasons", "detail", f"signals.{URL_HASH}"]):
        rows = ledger.flatten().to_pylist()
        for row in (row for row in rows if row[f"signals.{URL_HASH}"] or {BAD_URL, OPT_OUT} & set(row["reasons"])):
            if not row["reasons"]:
                return []
            failures[row["reasons"][0], row["detail"]] += 1
    if not failures:
        return []
    (reason, detail), _ = failures.most_common(1)[0]
    advice = f"; {job.stage.key_prefix}fetch_private can allow it" if reason == PRIVATE_ADDRESS else ""
    files = f"{failures.total():,} file{'s' * (failures.total() > 1)}"
    return [f"{job.asset} fetched none of {files}, most often with {reason}: {detail}{advice}"]


def _is_left_empty(subject: Subject) -> Finding:
    return Finding([] if subject.manifest.tally.documents_out else _nothing_fetched(subject))


def _failed_downloads(subject: Subject) -> Finding:
    job, tally = subject.job, subject.manifest.tally
    count = tally.reasons.get(UNANSWERED, 0)
    faults = _nothing_fetched(subject) if tally.documents_out else []
    faults += [f"{job.asset} got no answer for {count:,} of its files; `techpulse refresh` asks again"] * bool(count)
    return Finding(faults, {"unanswered": count, "unanswered_at_most": 0})


FETCH_CHECKS = (
    Check("something_fetched", "A crawl whose files must all be fetched has got one.", _is_left_empty, blocking=True),
    Check("all_answered", "Every file that was requested got an answer, and not all were refused.", _failed_downloads),
)
