"""Evaluations in the store, for the browser to show. They hold figures, and no text."""

from datetime import UTC, datetime

from techpulse_curation.lineage.evaluation.results import Evaluation
from techpulse_curation.store import Storage, Versioned, fingerprint
from techpulse_curation.store.keys import validate_key


class StoredEvaluation(Versioned):
    evaluation: Evaluation
    finished_at: datetime


def evaluations_folder(crawl: str) -> str:
    return f"evaluations/{validate_key(crawl.partition('@')[0])}"


def save_evaluation(store: Storage, evaluation: Evaluation) -> None:
    """The same result is kept once."""
    record = StoredEvaluation(evaluation=evaluation, finished_at=datetime.now(UTC))
    name = fingerprint(record.model_dump(mode="json", exclude={"finished_at"}))
    store.files.write(f"{evaluations_folder(evaluation.crawl)}/{name}.json", record.dump())


def stored_evaluations(store: Storage, crawl: str) -> list[StoredEvaluation]:
    """The latest first."""
    paths = [f"{evaluations_folder(crawl)}/{name}" for name in store.files.names(evaluations_folder(crawl))]
    records = (StoredEvaluation.parse(store.files.read(path), store.files.location(path)) for path in paths)
    return sorted(records, key=lambda each: each.finished_at, reverse=True)
