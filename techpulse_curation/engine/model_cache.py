"""What models said of a partition's documents, kept with its version so that the next one need not ask them again.

The results are attachments of the shards, so they go with the version when a takedown or `prune` deletes it.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from techpulse_curation.core import Batch, Job, Work
from techpulse_curation.store import Storage, StoredFile, fingerprint
from techpulse_curation.store.buffers import utf8_buffers

Results = NDArray[np.void]
"""A record for each document."""

_FOLDER = "results"
_HASH = "input_hash"


def results_of(**columns: NDArray[Any]) -> Results:
    kind = np.dtype([(name, values.dtype, values.shape[1:]) for name, values in columns.items()])
    results = np.empty(len(next(iter(columns.values()))), kind)
    for name, values in columns.items():
        results[name] = values
    return results


@dataclass(frozen=True)
class ModelCache:
    store: Storage
    earlier: tuple[StoredFile, ...] = ()
    folder: str | None = None
    """Of the version that keeps the results, if one does."""

    @classmethod
    def for_each_task(cls, work: Work, job: Job, neighbours: int = 0) -> list[Self]:
        """A task looks in the current version's shard of its own number, which has much the same documents, and in so
        many on either side."""
        earlier = _attachments(job)
        around = (earlier[max(number - neighbours, 0) : number + neighbours + 1] for number in range(len(work.groups)))
        return [cls(work.store, tuple(chain(*shards)), work.folder) for shards in around]

    @classmethod
    def of_whole_crawl(cls, job: Job, but: str) -> Self:
        """For texts from elsewhere that the crawl may have too. `but` is a model that is quicker than the search."""
        files = (file for files in _attachments(job) for file in files)
        return cls(job.store, tuple(file for file in files if f"/{_FOLDER}/{but}-" not in file.path))

    def ask(
        self, name: str, revision: Any, model: Callable[[pa.Table], Results], batch: Batch, inputs: pa.Table
    ) -> tuple[Batch, Results]:
        """The batch with the results attached, and a result for each row of `inputs`, whose columns hold strings.

        A result may depend on nothing but its row and `revision`.
        """
        key, hashes = f"/{_FOLDER}/{name}-{fingerprint(revision)}/", _hashes(inputs)
        parts = [each[np.isin(each[_HASH], hashes)] for each in self._stored(key)]
        missing = ~np.isin(hashes, np.concatenate([hashes[:0], *(each[_HASH] for each in parts)]))
        if missing.any() or not parts:
            new = model(inputs.filter(pa.array(missing)))
            parts.append(results_of(**{_HASH: hashes[missing]}, **{each: new[each] for each in new.dtype.names or ()}))
        known = np.concatenate(parts)
        order = np.argsort(known[_HASH])
        results = known[order[known[_HASH][order].searchsorted(hashes)]]
        if self.folder:
            np.save(content := BytesIO(), results)
            path = f"{self.folder}{key}{hashlib.sha256(content.getbuffer()).hexdigest()[:20]}.npy"
            batch = replace(batch, attachments=(*batch.attachments, self.store.put(path, content.getvalue())))
        return batch, results

    def _stored(self, key: str) -> Iterator[Results]:
        """What is lost or damaged is computed again."""
        for file in (file for file in self.earlier if key in file.path):
            with suppress(FileNotFoundError):
                if hashlib.sha256(content := self.store.files.read(file.path)).hexdigest() == file.sha256:
                    yield np.load(BytesIO(content))


def _attachments(job: Job) -> list[Any]:
    current = job.store.current(job.asset, job.crawl)
    return [shard.attachments for shard in current.shards] if current else []


def _hashes(inputs: pa.Table) -> NDArray[np.uint64]:
    hashes = [0] * inputs.num_rows
    for data, offsets in map(utf8_buffers, inputs.columns):
        spans = zip(pairwise(offsets.tolist()), hashes, strict=True)
        hashes = [xxh3_64_intdigest(data.data[start:end], seed) for (start, end), seed in spans]
    return np.array(hashes, np.uint64)
