"""Chooses the documents whose labels would teach most: near the boundary, unlike each other, and not yet labelled."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Job
from techpulse_curation.dedup.vectors import Vectors
from techpulse_curation.engine.lookup import find_documents
from techpulse_curation.errors import UserError
from techpulse_curation.store import Manifest, Row
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.text.classified.predictions import GRADE_BOUNDS, Scores
from techpulse_curation.text.classified.space import space_of
from techpulse_curation.text.classified.teaching.files import read_files
from techpulse_curation.text.classified.teaching.learning import as_log_odds
from techpulse_curation.text.classified.teaching.matching import LabelIndex
from techpulse_curation.text.classified.teaching.reading import Matter, read_labels
from techpulse_curation.text.classified.teaching.step import KEY

MOST = 20_000

_CANDIDATES_FOR_EACH, _MOST_SPARE = 10, 5000
_OWN_REASONS = {"topic": "off_topic", "quality": "low_quality"}
# These are distances from the boundary, in log odds.
_LIKENESS = 1
_OUT_ANYWAY = 1
_UNSCORED, _UNREADABLE = 2, 100


class NothingToLabel(UserError):
    """The crawl has no document whose label could teach anything."""


def worth_labelling(job: Job, judged: Manifest, matter: Matter, limit: int) -> list[Row]:
    if min(limit, judged.tally.documents_in) > MOST:
        raise UserError(f"one round takes up to {MOST:,} documents")
    if matter == "topic" and not job.settings.has_topic:
        raise NothingToLabel(
            f"crawl {job.crawl} keeps every topic; describe one in classified.topic, or use --about quality"
        )
    # The files may be newer than the scores.
    files = read_files(KEY, job.settings.labels, TakedownScreen.of(job.store))
    labels = [each for each in read_labels(files.rows) if each.matter == matter]
    distances = _nearest(job, judged, matter, min(limit * _CANDIDATES_FOR_EACH, limit + _MOST_SPARE) + len(labels))
    candidates = documents_with(job, list(distances))
    labelled = LabelIndex.of(labels).find(pa.Table.from_pylist(candidates)) if candidates else {}
    candidates = [each for row, each in enumerate(candidates) if row not in labelled]
    if not candidates:
        raise NothingToLabel(f"crawl {job.crawl} has no document left to label")
    # Shared words are enough to tell that two texts are alike, so the built-in embeddings serve any language here.
    placed, known = (
        space_of(None).of_documents(texts).astype(np.float32)
        for texts in ([each["text"] for each in candidates], [each.row.text for each in labels])
    )
    costs = np.array([distances[each["id"]] for each in candidates])
    return [candidates[row] for row in _varied(costs, placed, known, min(limit, len(candidates)))]


def documents_with(job: Job, ids: Sequence[str]) -> list[Row]:
    """As the classifier saw them, in the order of `ids`."""
    rows = find_documents(job.store, job.current(job.stage.inputs[0]), ids)
    found = {
        row["id"]: {name: row[name] for name in ("id", "source_id", "url", "title", "date", "text")} for row in rows
    }
    return [found[each] for each in dict.fromkeys(ids) if each in found]


def _nearest(job: Job, judged: Manifest, matter: Matter, count: int) -> dict[str, float]:
    """By id, the distances of the unlabelled documents that are nearest to the boundary."""
    boundary = as_log_odds(np.array(_boundary(job, judged, matter)))
    # Only an embedding model can learn from a document that has no score, and then only about its quality.
    unscored = _UNSCORED if matter == "quality" and job.settings.embedding_model else _UNREADABLE
    nearest = pa.table({"id": pa.array([], pa.string()), "distance": pa.array([], pa.float64())})
    for ledger in (each.flatten() for each in job.store.ledgers(judged, ["id", "reasons", "signals"])):
        if f"signals.{matter}_label" in ledger.column_names:
            ledger = ledger.filter(ledger[f"signals.{matter}_label"].is_null())
        distances = np.abs(as_log_odds(ledger[f"signals.{matter}_score"].to_numpy()) - boundary)
        out_anyway = np.array([bool({*each} - {_OWN_REASONS[matter]}) for each in ledger["reasons"].to_pylist()])
        own = {"id": ledger["id"], "distance": np.nan_to_num(distances, nan=unscored) + _OUT_ANYWAY * out_anyway}
        nearest = pa.concat_tables([nearest, pa.table(own, nearest.schema)])
        nearest = nearest.sort_by([("distance", "ascending"), ("id", "ascending")]).slice(0, count)
    return dict(zip(*nearest.to_pydict().values(), strict=True))


def _boundary(job: Job, judged: Manifest, matter: Matter) -> float:
    """The highest score that a rule asks for, which may be one of the user's own."""
    asked = [rule.at_least for rule in judged.rules if rule.signal == f"{matter}_score"]
    by_grade = GRADE_BOUNDS[job.settings.min_quality == "High"] if matter == "quality" else 0
    return max([by_grade, *(each for each in asked if isinstance(each, float | int))]) or 0.5


def _varied(distances: Scores, placed: Vectors, known: Vectors, count: int) -> list[int]:
    """Each choice makes the documents that resemble it less attractive, as those that are labelled already do."""
    likeness = np.array([np.max(known @ each, initial=0) for each in placed])
    costs, chosen = distances.copy(), []
    for _ in range(count):
        chosen.append(best := int(np.argmin(costs + _LIKENESS * likeness)))
        costs[best], likeness = np.inf, np.maximum(likeness, placed @ placed[best])
    return chosen
