"""Makes several corpora and one target fit to be compared: one form, one vocabulary and no overlap."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.evaluation.leaks import RUN, separate
from techpulse_curation.lineage.evaluation.plain import plain_text
from techpulse_curation.lineage.evaluation.pools import Places, Pool
from techpulse_curation.lineage.evaluation.vocabulary import SubwordVocabulary
from techpulse_curation.models.ngram import Ids
from techpulse_curation.store.buffers import slices_by_size

Key = TypeVar("Key")

_BYTES_IN_A_BATCH = 2**23
_MOST_STOCK = 0.98
THREADS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class TrainingSet:
    """A pool as tokens, without what overlaps the target."""

    places: Places
    documents: list[Ids]
    share: float

    @property
    def tokens(self) -> int:
        return sum(map(len, self.documents))

    @property
    def all_tokens(self) -> int:
        """In the whole of what it is a pool of. It is an estimate, unless the pool is that whole."""
        return round(self.tokens / self.share)

    def joined(self, other: "TrainingSet") -> "TrainingSet":
        places, share = np.concatenate([self.places, other.places]), min(self.share, other.share)
        return TrainingSet(places, self.documents + other.documents, share).only(np.flatnonzero(places < share))

    def only(self, rows: Iterable[int]) -> "TrainingSet":
        chosen = list(rows)
        return TrainingSet(self.places[chosen], [self.documents[each] for each in chosen], self.share)

    def sample(self, budget: int, seed: int) -> list[Ids]:
        """Whole documents but for the last. One seed puts the documents of every set into the same order."""
        ranks = [xxhash.xxh3_64_intdigest(place.tobytes(), seed) for place in self.places]
        drawn = []
        for each in np.argsort(np.array(ranks, np.uint64)):
            drawn.append(self.documents[each][:budget])
            if not (budget := budget - len(drawn[-1])):
                break
        return drawn


class Materials(Generic[Key]):
    """All its pools are read together, because a document that overlaps the target in one leaves them all."""

    def __init__(self, target: Sequence[str], pools: Mapping[Key, Pool]) -> None:
        self.vocabulary = SubwordVocabulary(target)
        numbers, distinct = _distinct(pools)
        plain = [plain_text(distinct[part]) for part in slices_by_size(distinct, _BYTES_IN_A_BATCH)]
        scored, overlapping = separate(pa.array(target, pa.large_string()), plain)
        with ThreadPoolExecutor(THREADS) as threads:
            tokens = [each for batch in threads.map(self.vocabulary.encode, plain) for each in batch]
        self.target_bytes = sum(len(text.encode()) + 1 for text in scored.to_pylist() if text)
        self.stock_share = 1 - self.target_bytes / sum(len(text.encode()) + 1 for text in target)
        if self.stock_share > _MOST_STOCK:
            raise UserError(
                f"nothing is left of the target without its stock phrases: runs of {RUN} words that it repeats, "
                "or that many documents of the crawl have. Give a text that is new to the crawl"
            )
        self.target: Ids = np.concatenate(self.vocabulary.encode(scored))
        self.overlapping = np.unique(np.concatenate([pools[key].places[overlapping[numbers[key]]] for key in pools]))
        self.sets = {key: self._usable(pool, [tokens[each] for each in numbers[key]]) for key, pool in pools.items()}

    def _usable(self, pool: Pool, documents: list[Ids]) -> TrainingSet:
        chosen = ~np.isin(pool.places, self.overlapping) & np.array([len(each) > 0 for each in documents], bool)
        return TrainingSet(pool.places, documents, pool.share).only(np.flatnonzero(chosen))


def _distinct(pools: Mapping[Key, Pool]) -> tuple[dict[Key, NDArray[np.int32]], pa.Array]:
    """Most texts are the same in every asset, and are prepared once. Each pool gets the numbers of its own."""
    coded = pa.chunked_array([pool.texts for pool in pools.values()]).dictionary_encode().combine_chunks()
    ends = np.cumsum([len(pool.texts) for pool in pools.values()])
    return dict(zip(pools, np.split(np.asarray(coded.indices), ends), strict=False)), coded.dictionary
