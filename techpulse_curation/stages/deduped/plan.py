"""The passes over a whole crawl, and the tasks that then write their findings down."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.dedup.catalog import CatalogLayer
from techpulse_curation.dedup.duplicates import EXACT, NEAR, REASONS, SEMANTIC, Duplicates
from techpulse_curation.dedup.exact import find_exact_duplicates
from techpulse_curation.dedup.index import DuplicateIndex, build_index, write_segment
from techpulse_curation.dedup.near import find_near_duplicates
from techpulse_curation.dedup.parts import Layer, Part
from techpulse_curation.dedup.semantic import find_semantic_duplicates
from techpulse_curation.dedup.sketches import SketchLayer
from techpulse_curation.dedup.vectors import VectorLayer
from techpulse_curation.engine.stage import Task, Work
from techpulse_curation.stages.deduped.recipe import DedupedRecipe
from techpulse_curation.store.ledger import Batch
from techpulse_curation.store.manifest import Device, Manifest, Shard


def plan(work: Work, earlier: Sequence[Manifest], recipe: DedupedRecipe, device: Device) -> list[Task]:
    layers: list[Layer] = [CatalogLayer()]
    if recipe.near:
        layers.append(SketchLayer(device))
    if recipe.semantic:
        layers.append(VectorLayer())
    index = build_index(work, earlier, layers)

    duplicates = Duplicates.none_among(index.new_nodes)
    duplicates.record(EXACT, find_exact_duplicates(index, device))
    if recipe.near:
        duplicates.record(NEAR, find_near_duplicates(work, index, duplicates.stays, recipe.threshold, device))
    if recipe.semantic:
        duplicates.record(
            SEMANTIC, find_semantic_duplicates(work, index, duplicates, recipe.semantic_threshold, device)
        )
    duplicates.follow_originals()

    findings = _findings(index, duplicates)
    return [
        partial(_judge, shard, part, findings.take(part.nodes - index.first_new), layers, work.folder)
        for shard, part in zip(work.shards, index.new, strict=True)
    ]


def _findings(index: DuplicateIndex, duplicates: Duplicates) -> pa.Table:
    """For each document of the new crawl, the number of its reason and the ledger's evidence."""
    stays = duplicates.stays
    survivors = np.unique(duplicates.survivor[~stays])
    named = index.describe(survivors).take(pa.array(np.searchsorted(survivors, duplicates.survivor), mask=stays))
    elsewhere = pc.if_else(duplicates.survivor < index.first_new, named["crawl"], None)
    return pa.table(
        {
            "reason": duplicates.reason,
            "duplicate_of": named["id"],
            "similarity": pa.array(duplicates.similarity, mask=stays),
            "detail": pc.binary_join_element_wise("the survivor is in crawl", elsewhere, " "),
        }
    ).combine_chunks()


def _judge(shard: Shard, part: Part, findings: pa.Table, layers: Sequence[Layer], folder: str) -> Iterator[Batch]:
    reasons = np.asarray(findings["reason"])
    yield Batch(
        part.store.read_table(shard.documents),
        reasons={name: reasons == number for number, name in enumerate(REASONS)},
        evidence={name: findings[name] for name in findings.column_names if name != "reason"},
        attachments=write_segment(part, reasons < 0, layers, folder),
    )
