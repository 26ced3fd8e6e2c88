"""The steps that drop whole documents."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Batch, Reason, Task, Work, terms
from techpulse_curation.core.work import then
from techpulse_curation.dedup.catalog import CatalogLayer
from techpulse_curation.dedup.drafts import write_segment
from techpulse_curation.dedup.duplicates import EXACT, NEAR, REASONS, Duplicates
from techpulse_curation.dedup.exact import find_exact_duplicates
from techpulse_curation.dedup.gpu import gpu_obstacle
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.near import find_near_duplicates
from techpulse_curation.dedup.parts import Layer, Part
from techpulse_curation.dedup.passages.layer import PassageLayer
from techpulse_curation.dedup.sketches import SketchLayer
from techpulse_curation.engine.devices import choose_device
from techpulse_curation.models import pytorch
from techpulse_curation.store import Device, DeviceRequest, with_columns
from techpulse_curation.text.deduped.search import Comparison


class ExactCopies(Comparison):
    """Drops exact copies, within the crawl and of earlier crawls."""

    revision = 3
    reasons = terms(
        exact_duplicate=Reason(
            "It has the same text as a document that stays, apart from markup and Unicode form.", "across_crawls"
        )
    )

    def inputs(self) -> dict[str, str]:
        return {each.name: self.digest(each) for each in self.earlier_crawls()}

    def pick_device(self, request: DeviceRequest) -> Device:
        if self.settings.embedding_model:
            return choose_device(request, pytorch.gpu_obstacle)
        return choose_device(request, partial(gpu_obstacle, semantic=self.settings.semantic))

    def layers(self) -> list[Layer]:
        return [CatalogLayer()]

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        duplicates.record(EXACT, find_exact_duplicates(index, self.search_device))


class NearCopies(Comparison):
    """Drops near copies."""

    switch = "near"
    reasons = terms(
        near_duplicate=Reason("It shares most of its word 5-grams with a document that stays.", "near", "threshold")
    )

    def layers(self) -> list[Layer]:
        return [SketchLayer(self.search_device)]

    def search(self, work: Work, index: DuplicateIndex, duplicates: Duplicates) -> None:
        duplicates.record(
            NEAR, find_near_duplicates(work, index, duplicates.stays, self.settings.threshold, self.search_device)
        )


class KeepSurvivors(Comparison):
    """Names each copy's survivor, and indexes the survivors for later crawls."""

    def plan(self, work: Work, tasks: Sequence[Task]) -> Sequence[Task]:
        if not tasks:
            return tasks
        index, duplicates = self.comparison(work)
        duplicates.follow_originals()
        # The step that cuts passages writes their layer, since it alone knows which words stay.
        layers = [layer for layer in self.all_layers() if not isinstance(layer, PassageLayer)]
        findings, keep = index.findings(duplicates), partial(_with_findings, layers, work.folder)
        rows = (findings.take(part.nodes - index.first_new) for part in index.new)
        return [then(task, partial(keep, *each)) for task, *each in zip(tasks, index.new, rows, strict=True)]


def _with_findings(layers: Sequence[Layer], folder: str, part: Part, findings: pa.Table, batch: Batch) -> Batch:
    reasons = np.asarray(findings["reason"])
    if "detail" in batch.evidence:  # That a document was not judged by meaning matters only if it stays.
        findings = with_columns(findings, detail=pc.if_else(reasons < 0, batch.evidence["detail"], findings["detail"]))
    return replace(batch, attachments=batch.attachments + write_segment(part, reasons < 0, layers, folder)).adding(
        reasons={name: reasons == number for number, name in enumerate(REASONS)},
        evidence={name: findings[name] for name in findings.column_names if name != "reason"},
    )
