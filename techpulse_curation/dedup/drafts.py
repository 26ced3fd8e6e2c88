"""Builds the index files that a run lacks, and stores the survivors' share of them as the crawl's segment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from techpulse_curation.core import Work
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Layer, Part
from techpulse_curation.errors import UserError
from techpulse_curation.store import Manifest, Mask, Shard, Storage, StoredFile, Tally

Read = Callable[[Storage, Sequence[Shard], Sequence[Shard]], pa.Table]
"""Gives the documents that layers are built from, for some shards and their `wholes`."""


class _Draft(NamedTuple):
    shards: Sequence[Shard]
    wholes: Sequence[Shard]
    """Where those documents still have all their passages, if they may have lost any."""
    files: Sequence[tuple[Layer, str]]


def build_index(
    work: Work,
    earlier: Sequence[Manifest],
    layers: Sequence[Layer],
    read: Read,
    wholes: Mapping[str, Manifest | None],
    preferred: Sequence[str] = (),
) -> DuplicateIndex:
    """Builds, in scratch, the new crawl's files and any that an earlier segment lacks or made with other settings.

    For each earlier crawl that has lost passages, `wholes` has the version that it was made from, if that is current.
    """
    sources: list[tuple[str, Sequence[Shard], Sequence[Shard]]] = [
        (manifest.origin.crawl, [shard], handed)
        for manifest in earlier
        for shard, handed in _with_handed(manifest, wholes.get(manifest.origin.crawl))
    ]
    sources += [(work.origin.crawl, group, []) for group in work.groups]
    sizes: dict[str, int] = {}
    for folder in (work.scratch, *(_segment_folder(manifest.folder) for manifest in earlier)):
        sizes |= work.store.files.sizes(folder)

    parts, drafts, first_node = [], [], 0
    for crawl, shards, handed in sources:
        tally = Tally.total(shard.tally for shard in shards)
        intact = [file.path for shard in shards for file in shard.attachments if sizes.get(file.path) == file.size]
        paths = {
            layer.suffix: next(
                (path for path in intact if path.endswith(layer.suffix)), draft_path(work, shards, layer)
            )
            for layer in layers
        }
        parts.append(Part(work.store, crawl, first_node, tally.documents_out, tally.bytes_out, paths))
        first_node += tally.documents_out
        if missing := [(layer, path) for layer in layers if not sizes.get(path := paths[layer.suffix])]:
            if crawl in wholes and not handed:
                raise UserError(
                    f"crawl {crawl} must be indexed again, but its {work.origin.asset} is stale; "
                    "`techpulse refresh` brings it up to date"
                )
            drafts.append(_Draft(shards, handed, missing))
    work.map(partial(_build_files, work.store, read), drafts)
    return DuplicateIndex(parts[: -len(work.groups)], parts[-len(work.groups) :], preferred)


def draft_path(work: Work, shards: Sequence[Shard], layer: Layer) -> str:
    """A file that is there already is not built again."""
    return f"{work.scratch}/{shards[0].documents.sha256[:16]}.{layer.suffix}"


def write_segment(part: Part, keep: Mask, layers: Sequence[Layer], folder: str) -> tuple[StoredFile, ...]:
    """Stores the survivors' share of a draft part, for later crawls."""
    stem = f"{_segment_folder(folder)}/{part.first_node:012}"
    return tuple(
        part.store.put(f"{stem}.{layer.suffix}", layer.select(part.read(layer.suffix), keep))
        for layer in layers
        if keep.any()
    )


def _segment_folder(version_folder: str) -> str:
    return f"{version_folder}/segment"


def _with_handed(manifest: Manifest, upstream: Manifest | None) -> Iterator[tuple[Shard, Sequence[Shard]]]:
    """Each filled shard, with the upstream shards that it was made from. A task reads whole shards, in their order."""
    handed = upstream.filled_shards if upstream else []
    ends = np.cumsum([shard.tally.documents_in for shard in manifest.shards])
    stops = np.cumsum([shard.tally.documents_out for shard in handed]).searchsorted(ends, "right").tolist()
    for shard, start, stop in zip(manifest.shards, [0, *stops], stops, strict=False):
        if shard.tally.documents_out:
            yield shard, handed[start:stop]


def _build_files(store: Storage, read: Read, draft: _Draft) -> None:
    documents = read(store, draft.shards, draft.wholes)
    for layer, path in draft.files:
        store.files.write(path, layer.build(documents))
