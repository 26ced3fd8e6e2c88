"""The step that applies `classified.labels`."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import pyarrow as pa

from techpulse_curation.core import Batch, Job, Work, terms
from techpulse_curation.engine.model_cache import ModelCache
from techpulse_curation.errors import UserError
from techpulse_curation.store import Rule, fingerprint
from techpulse_curation.store.tombstones import Tombstone, tombstones
from techpulse_curation.text.classified import space
from techpulse_curation.text.classified.models import BUILTIN
from techpulse_curation.text.classified.predictions import GRADE_BOUNDS
from techpulse_curation.text.classified.step import Classification, Judge
from techpulse_curation.text.classified.teaching.labels import Label, has_label, label_columns, read_labels
from techpulse_curation.text.classified.teaching.rows import as_documents, read_rows, split_by_takedowns
from techpulse_curation.text.languages import ENGLISH, readable
from techpulse_curation.text.synthetic.replies import FOR_LABELS, ReplyFolder

if TYPE_CHECKING:
    from techpulse_curation.text.classified.teaching.teacher import Taught

_LABELS_IN_A_TASK = 2000


class YourLabels(Classification):
    """Can learn from your labels."""

    switch = "labels"
    signals = terms(topic_label="Its label for the topic: yes or no.", quality_label="The grade that its label gives.")

    def labels(self) -> list[Label]:
        """Without those of forgotten documents."""
        rows = read_rows(self.settings.labels)
        labels = read_labels(allowed := split_by_takedowns(rows, tombstones(self.store))[0])
        if not any(map(label_columns, rows)):
            found = ", ".join(sorted({name for row in rows for name in row.columns})[:20]) or "none"
            raise UserError(f"classified.labels needs a column on_topic or quality; the other columns are: {found}")
        if not labels and len(allowed) == len(rows):
            raise UserError("classified.labels has no label yet; write yes or no under on_topic or quality")
        if not self.settings.has_topic and any(label.matter == "topic" for label in labels):
            raise UserError("classified.labels has on_topic, but keep_domains is empty; describe classified.topic")
        return labels

    def rehearse(self) -> None:
        self.labels()

    def files(self) -> dict[str, str]:
        stated = [[each.matter, each.row.text, each.verdict, each.by_model, each.names] for each in self.labels()]
        return {"classified.labels": fingerprint(stated)}

    def models(self) -> dict[str, str]:
        return {"subjects": space.revision()}

    def shipped_models(self) -> list[str]:
        return list(self.models())

    def rules(self) -> Sequence[Rule]:
        """These hold even where a threshold is so low that it keeps everything."""
        return (
            Rule("off_topic", "topic_label", one_of=("yes",)),
            Rule("low_quality", "quality_label", one_of=("Medium", "High")),
        )

    def outside_places(self, tombstones: Sequence[Tombstone]) -> list[str]:
        return [row.place for row in split_by_takedowns(read_rows(self.settings.labels), tombstones)[1]]

    @classmethod
    def clear_cache(cls, job: Job, ids: Collection[str] | None) -> None:
        ReplyFolder(job.store, FOR_LABELS, job.crawl).clear(ids, about=job.stage.inputs[0])

    def judge(self, work: Work) -> Judge:
        from techpulse_curation.text.classified.teaching.teacher import Teacher  # SciPy is slow to import.

        labels, taught = self.labels(), []
        texts = [label.row.text for label in labels]
        parts = [texts[start : start + _LABELS_IN_A_TASK] for start in range(0, len(texts), _LABELS_IN_A_TASK)]
        cache = ModelCache.of_whole_crawl(self.job, but=BUILTIN)
        judged = work.map(partial(_judged, self.judges_so_far(work), cache), parts)
        for matter, numbers in groupby(range(len(labels)), key=lambda number: labels[number].matter):
            own = pa.concat_tables(judged).take(rows := list(numbers))
            is_fitted = readable(own, ENGLISH).mean() > 0.5 and not (matter == "topic" and self.settings.topic)
            teacher = Teacher.of([labels[row] for row in rows], own, self.embedding_model(), is_fitted)
            taught.append(teacher.teach(work, self.settings.min_topic_score if matter == "topic" else GRADE_BOUNDS[0]))
        if unused := sum(not has_label(row) for row in read_rows(self.settings.labels)):
            work.remark(f"Rows of the labels that have no label or no text: {unused:,}")
        return partial(_judge, taught)


def _judged(judges: list[Judge], cache: ModelCache, texts: list[str]) -> pa.Table:
    batch = Batch(as_documents(texts))
    for judge in judges:
        batch = judge(cache, batch)
    return batch.as_table().drop_columns("text")


def _judge(taught: list["Taught"], cache: ModelCache, batch: Batch) -> Batch:
    batch = batch.adding(signals={name: pa.nulls(len(batch), pa.string()) for name in YourLabels.signals})
    for each in taught:
        batch = each.applied_to(batch)
    return batch
