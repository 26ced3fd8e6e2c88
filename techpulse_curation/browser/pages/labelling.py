"""Labelling by keyboard. Each verdict goes to the file at once, and the address names the document."""

from dataclasses import dataclass
from typing import Self

from flask import Blueprint, redirect, render_template
from flask.typing import ResponseReturnValue

from techpulse_curation.browser.site import latest_crawl, looking, parameter, site
from techpulse_curation.core import Job
from techpulse_curation.errors import NotFound, UserError, suggestion
from techpulse_curation.lineage.corpus.commands import Rollout
from techpulse_curation.lineage.corpus.documents import shown_previews, stored_documents
from techpulse_curation.lineage.corpus.look import Look
from techpulse_curation.lineage.corpus.scope import Scope
from techpulse_curation.lineage.links import address
from techpulse_curation.operations.label import USUAL_LIMIT, classifier_of
from techpulse_curation.pipelines import DEFAULT
from techpulse_curation.pipelines.request import Request
from techpulse_curation.store import Manifest, Row
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.text.classified.teaching.files import read_files
from techpulse_curation.text.classified.teaching.reading import COLUMNS, Matter, read_labels, spelt, text_key
from techpulse_curation.text.classified.teaching.selection import NothingToLabel, worth_labelling
from techpulse_curation.text.classified.teaching.step import KEY

pages = Blueprint("labelling", __name__)


@dataclass(frozen=True)
class _Round:
    look: Look
    scope: Scope
    matter: Matter
    job: Job
    """As it would be with the browser's labels."""
    judged: Manifest

    @classmethod
    def of(cls, look: Look, scope: Scope) -> Self:
        job, judged = classifier_of(look.store, Request().applied_to(look.store, DEFAULT, scope.key))
        matter = parameter("about") or ("topic" if job.settings.has_topic else "quality")
        if matter not in COLUMNS:
            raise UserError(f"labels cannot be about {matter}; {suggestion(matter, COLUMNS)}")
        if any(map(site().labels.verdicts, COLUMNS)):
            files = list(dict.fromkeys([*job.settings.labels, site().labels.location]))
            request = Request(changes={KEY: files})
            job, _ = classifier_of(look.store, request.applied_to(look.store, DEFAULT, scope.key))
        return cls(look, scope, matter, job, judged)

    @property
    def queue(self) -> list[str]:
        """It keeps its order while labels are added, so that one can go back. A run may have dropped some since."""
        query = f"SELECT id, true FROM {self.look.table_of(self._holder)} WHERE reasons = [] AND id IN ?"
        chosen = self._chosen or self.lengthened()
        stored = self.look.counts(query, chosen)
        return [each for each in chosen if each in stored]

    def lengthened(self) -> list[str]:
        """By what `techpulse label` would choose, less those that were skipped. It gives the new ones."""
        known = {*self._chosen}
        limit = USUAL_LIMIT + len(known - site().labels.verdicts(self.matter).keys())
        best = (each["id"] for each in worth_labelling(self.job, self.judged, self.matter, limit))
        left_out = self.look.forgotten.of(DEFAULT, self.scope.key).union(self._chosen)
        self._chosen.extend(added := [each for each in best if each not in left_out][:USUAL_LIMIT])
        return added

    @property
    def _chosen(self) -> list[str]:
        return self.look.recall(("to label", self.matter), [self.judged], list)

    @property
    def _holder(self) -> Manifest:
        return self.scope.manifest(self.job.stage.inputs[0])

    def document(self, document_id: str) -> Row:
        """As the classifier saw it, but for redaction."""
        look, holder = self.look, self._holder
        found = stored_documents(look, holder, {document_id} - look.forgotten.of(DEFAULT, self.scope.key))
        if not found:
            raise NotFound(f"only a document that {holder.origin.asset} has kept in {self.scope.key} can be labelled")
        return look.redaction.fields(found[document_id]) | {"text": shown_previews(look, found)[document_id]}

    def save(self, document_id: str, verdict: str | None) -> None:
        """A label that contradicts another file would stop the next run."""
        document, own = self.document(document_id), site().labels
        others = tuple(each for each in self.job.settings.labels if each != own.location)
        for label in read_labels(read_files(KEY, others, TakedownScreen.of(self.look.store)).rows) if verdict else ():
            is_same = (label.matter, label.key) == (self.matter, text_key(document["text"])) and not label.by_model
            if is_same and label.verdict != spelt(COLUMNS[self.matter], verdict):
                raise UserError(
                    f"nothing was saved: {label.row.place} says {label.verdict} already, so change it there"
                )
        own.record(document, self.matter, verdict)

    def link(self, document: str | None = None, **more: int) -> str:
        return address("/label", crawl=self.scope.key, about=self.matter, document=document, **more)


@pages.get("/label")
@looking
def label(look: Look) -> ResponseReturnValue:
    scope, labels, named = _scope(look), site().labels, parameter("document")
    try:
        work = _Round.of(look, scope)
        queue = [named] if named and parameter("alone") else work.queue
    except NothingToLabel as cause:
        return render_template("no_labels.html", scope=scope, cause=str(cause))
    verdicts = labels.verdicts(work.matter)
    if named and named not in queue:  # A run or a restart has brought other documents.
        return redirect(work.link())
    if not (named or parameter("end")) and (waiting := [each for each in queue if each not in verdicts]):
        return redirect(work.link(waiting[0]))
    place = queue.index(named) if named else len(queue)
    return render_template(
        "label.html",
        scope=work.scope,
        work=work,
        document=work.document(named) if named else None,
        queue=queue,
        verdicts=verdicts,
        previous=work.link(queue[place - 1]) if place else None,
        following=_after(work, queue, named),
        alone=parameter("alone"),
        file=labels.location,
        command=Rollout.of(look.store, DEFAULT, scope.key, {KEY: list(work.job.settings.labels)}),
    )


@pages.post("/label")
@looking
def save(look: Look) -> ResponseReturnValue:
    work, named = _Round.of(look, _scope(look)), parameter("document")
    if named is None:
        added = work.lengthened()
        return redirect(work.link(added[0]) if added else work.link(end=1), 303)
    if (verdict := parameter("verdict")) is None:
        raise UserError("the form has no verdict")
    work.save(named, None if verdict == "clear" else verdict)
    if parameter("alone"):
        return redirect(work.link(named, alone=1), 303)
    return redirect(work.link(named) if verdict == "clear" else _after(work, work.queue, named), 303)


def _scope(look: Look) -> Scope:
    return Scope.of_crawl(look.store, parameter("crawl") or latest_crawl(look), DEFAULT.name)


def _after(work: _Round, queue: list[str], named: str | None) -> str:
    if named is None or named not in queue:
        return work.link()
    later = queue[queue.index(named) + 1 :]
    return work.link(later[0]) if later else work.link(end=1)
