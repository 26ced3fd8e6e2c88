"""Writes documents to label, and can have a language model label them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from techpulse_curation.core import Job
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.progress import Progress, task_progress
from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.lineage.explain import explain
from techpulse_curation.lineage.results import Result
from techpulse_curation.lineage.status import Statuses
from techpulse_curation.pipelines import DEFAULT, crawl_keys
from techpulse_curation.pipelines.request import Request
from techpulse_curation.places import local_file
from techpulse_curation.store import Manifest, Row, Storage
from techpulse_curation.store.files import LocalFiles
from techpulse_curation.store.tombstones import require_finished_takedowns
from techpulse_curation.text.classified.teaching import sheet
from techpulse_curation.text.classified.teaching.reading import COLUMNS, Matter
from techpulse_curation.text.classified.teaching.selection import NothingToLabel, documents_with, worth_labelling
from techpulse_curation.text.synthetic.answers import Question

USUAL_LIMIT = 25


@dataclass(frozen=True)
class Wanted:
    about: str
    limit: int | None
    documents: Sequence[str]
    question: str | None

    def __post_init__(self) -> None:
        if self.about not in COLUMNS:
            raise UserError(f"labels cannot be about {self.about}; {suggestion(self.about, COLUMNS)}")
        if self.limit is not None and not (isinstance(self.limit, int) and self.limit >= 1):
            raise UserError("limit must be 1 or more, as a whole number")
        if self.limit and self.documents:
            raise UserError("either name the documents, or give --limit to have them chosen")


@dataclass(frozen=True)
class Labelling(Result):
    file: Path
    rows: list[Row]
    column: str

    def lines(self) -> Iterator[str]:
        answers = Counter(row[self.column] for row in self.rows)
        said = f", model-labelled as {answers['yes']:,} yes and {answers['no']:,} no" * (answers.keys() != {None})
        yield f"Wrote {len(self.rows):,} {'document' if len(self.rows) == 1 else 'documents'} to {self.file}{said}."


def label(store: Storage, key: str, wanted: Wanted, request: Request, out: Path, progress: Progress) -> Labelling:
    crawl_keys(store, only=key)
    require_finished_takedowns(store)
    sheet.check_replaceable(out := local_file(out))
    matter, crawl = cast(Matter, wanted.about), request.applied_to(store, DEFAULT, key)
    question = Question.put(wanted.question, crawl, request.changes)
    job, judged = classifier_of(store, crawl)
    if wanted.documents:
        documents = documents_with(job, [each for typed in wanted.documents for each in _ids_of(job, typed)])
    else:
        documents = worth_labelling(job, judged, matter, wanted.limit or USUAL_LIMIT)

    rows, warnings = [sheet.blank_row(each, matter) for each in documents], []
    if question:
        task_progress.set(partial(progress, "labels"))
        answers = question.answers(store, documents)
        rows = [
            sheet.answered(row, matter, each.verdict, question.model) for row, each in zip(rows, answers, strict=True)
        ]
        faults = ", ".join(
            f"{count:,} {fault}" for fault, count in Counter(each.fault for each in answers).items() if fault
        )
        if all(each.fault for each in answers):
            raise UserError(f"the model labelled no document: {faults}")
        warnings += [f"some documents got no answer, and are left for you to label: {faults}"] * bool(faults)
    if not wanted.documents and (cause := Statuses(store).cause(judged)):
        warnings.append(f"the scores to choose by are stale ({cause}); run `techpulse refresh` between rounds")
    LocalFiles(out.parent).write(out.name, sheet.content(rows, out))
    first = "Check the labels" if question else f"Write yes or no under {COLUMNS[matter]}"
    advice = f"{first}, name the file in {job.stage.key_prefix}labels, and run `techpulse refresh`."
    return Labelling(out, rows, COLUMNS[matter], warnings=warnings, advice=[advice])


def classifier_of(store: Storage, crawl: Crawl) -> tuple[Job, Manifest]:
    """The job that labels teach, and the version whose scores tell which documents would teach it most."""
    job = crawl.job(DEFAULT.measuring("topic_score"), store)
    if (judged := store.current(job.asset, crawl.key)) is None:
        raise NothingToLabel(f"crawl {crawl.key} has no scores to choose by; run it as far as {job.asset} first")
    return job, judged


def _ids_of(job: Job, typed: str) -> list[str]:
    rows = [row for row in explain(job.store, typed).rows if row["crawl"] == job.crawl]
    if ids := [row["id"] for row in rows if row["asset"] == job.stage.upstream and not row["reasons"]]:
        return ids
    fate = f"was dropped by {rows[-1]['asset']}, before any label could apply" if rows else "is in another crawl"
    raise UserError(f"{typed} {fate}")
