"""The steps of `deduped`. Each search looks among the documents that those before it have left."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import pyarrow as pa
from pydantic import Field

from techpulse_curation.core import Batch, Reason, Section, Step, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.dedup.catalog import CatalogLayer
from techpulse_curation.dedup.duplicates import EXACT, NEAR, REASONS, SEMANTIC, Duplicates
from techpulse_curation.dedup.exact import find_exact_duplicates
from techpulse_curation.dedup.gpu import gpu_obstacle
from techpulse_curation.dedup.index import DuplicateIndex, build_index, write_segment
from techpulse_curation.dedup.near import find_near_duplicates
from techpulse_curation.dedup.parts import Layer, Part
from techpulse_curation.dedup.sketches import SketchLayer
from techpulse_curation.engine.devices import choose_device
from techpulse_curation.errors import UserError
from techpulse_curation.store import Device, DeviceRequest, Manifest
from techpulse_curation.store.buffers import Texts

Similarity = Annotated[float, Field(gt=0, le=1)]


class DedupedSettings(Section):
    near: bool = True
    """Drop near duplicates as well as exact ones."""
    threshold: Similarity = 0.8
    """A near duplicate goes when its similarity to a document that stays reaches this: the Jaccard index of
    lower-cased word 5-grams, digits kept."""
    across_crawls: bool = True
    """Also compare with the survivors of every crawl whose key sorts before this one's."""
    semantic: bool = False
    """Also drop English documents that mean nearly the same as one that stays, such as revised articles."""
    semantic_threshold: Similarity = 0.94
    """A semantic duplicate goes when the cosine of its embedding with that of a document that stays reaches this."""


class _Search(Step[DedupedSettings]):
    compares_documents = finds_copies = uses_gpu = True

    def layers(self) -> list[Layer]:
        """What it needs in the index."""
        return []

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        raise NotImplementedError

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        if tasks:
            self.search(work, *self._comparison(work))
        return tasks

    def _all_layers(self) -> list[Layer]:
        return [layer for step in self.job.steps if isinstance(step, _Search) for layer in step.layers()]

    def _earlier_crawls(self) -> list[Manifest]:
        return self.store.current_manifests([self.job.asset] * self.settings.across_crawls, before=self.job.crawl)

    def _comparison(self, work: Work) -> tuple[DuplicateIndex, Duplicates]:
        """The first search builds the index for all of them, so that each text is read once."""
        if DuplicateIndex not in work.shared:
            earlier = [each for each in self._earlier_crawls() if work.origin.inputs.get(each.name) == each.digest]
            if len(earlier) < sum(name.startswith(f"{self.job.asset}/") for name in work.origin.inputs):
                raise UserError(f"another run changed {self.job.asset} of an earlier crawl meanwhile; run again")
            index = build_index(work, earlier, self._all_layers(), _compared)
            work.shared[DuplicateIndex] = index, Duplicates.none_among(index.new_nodes)
        return work.shared[DuplicateIndex]


class ExactCopies(_Search):
    """Drops exact copies, within the crawl and of earlier crawls."""

    revision = 2
    reasons = terms(
        exact_duplicate=Reason(
            "Its text is that of a document that stays, byte for byte but for markup.", "across_crawls"
        )
    )

    def inputs(self) -> dict[str, str]:
        # A segment is a function of its crawl's survivors, so their digest stands for it.
        return {each.name: each.digest for each in self._earlier_crawls()}

    def pick_device(self, request: DeviceRequest) -> Device:
        return choose_device(request, partial(gpu_obstacle, semantic=self.settings.semantic))

    def layers(self) -> list[Layer]:
        return [CatalogLayer()]

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        duplicates.record(EXACT, find_exact_duplicates(index, self.job.device))


class NearCopies(_Search):
    """Drops near copies."""

    switch = "near"
    reasons = terms(
        near_duplicate=Reason("It shares most of its word 5-grams with a document that stays.", "near", "threshold")
    )

    def layers(self) -> list[Layer]:
        return [SketchLayer(self.job.device)]

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        duplicates.record(
            NEAR, find_near_duplicates(work, index, duplicates.stays, self.settings.threshold, self.job.device)
        )


class SemanticCopies(_Search):
    """Can drop rewordings."""

    switch = "semantic"
    reasons = terms(
        semantic_duplicate=Reason(
            "It means nearly the same as a document that stays.", "semantic", "semantic_threshold"
        )
    )

    def models(self) -> dict[str, str]:
        from techpulse_curation.models.embeddings import revision

        # The two libraries find different clusters, so here alone the device can change the result.
        return {"embeddings": revision(), "k-means": "cuml" if self.job.device == "cuda" else "scikit-learn"}

    def layers(self) -> list[Layer]:
        from techpulse_curation.dedup.vectors import VectorLayer

        return [VectorLayer()]

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        from techpulse_curation.dedup.semantic import find_semantic_duplicates

        threshold = self.settings.semantic_threshold
        duplicates.record(SEMANTIC, find_semantic_duplicates(work, index, duplicates, threshold, self.job.device))


class KeepSurvivors(_Search):
    """Names each copy's survivor, and indexes the survivors for later crawls."""

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        if not tasks:
            return tasks
        index, duplicates = self._comparison(work)
        duplicates.follow_originals()
        findings, keep = index.findings(duplicates), partial(_with_findings, self._all_layers(), work.folder)
        rows = (findings.take(part.nodes - index.first_new) for part in index.new)
        return [then(task, partial(keep, *each)) for task, *each in zip(tasks, index.new, rows, strict=True)]


def _compared(texts: Texts) -> Texts:
    from techpulse_curation.text.markup import without_markup  # Only workers need Numba, which is slow to import.

    return without_markup(texts)


def _with_findings(layers: Sequence[Layer], folder: str, part: Part, findings: pa.Table, batch: Batch) -> Batch:
    reasons = np.asarray(findings["reason"])
    return replace(batch, attachments=write_segment(part, reasons < 0, layers, folder)).adding(
        reasons={name: reasons == number for number, name in enumerate(REASONS)},
        evidence={name: findings[name] for name in findings.column_names if name != "reason"},
    )
