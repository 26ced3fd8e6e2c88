"""The benchmarks' n-grams travel through the store, which is all that workers are sure to share."""

from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from techpulse_curation.core import Work
from techpulse_curation.errors import UserError
from techpulse_curation.store.manifest import StoredFile
from techpulse_curation.store.storage import Storage
from techpulse_curation.text.benchmarks import read_items
from techpulse_curation.text.filtered.recipe import FilteredRecipe
from techpulse_curation.text.overlap import OverlapIndex, ngram_table


class StoredBenchmarks(NamedTuple):
    store: Storage
    ngrams: StoredFile


def store_benchmarks(recipe: FilteredRecipe, work: Work) -> StoredBenchmarks:
    ngrams = pa.concat_tables(benchmark_ngrams(recipe))
    return StoredBenchmarks(work.store, work.store.put_table(f"{work.scratch}/benchmarks", ngrams))


def benchmark_ngrams(recipe: FilteredRecipe) -> list[pa.Table]:
    tables = []
    for location in recipe.benchmarks:
        items = read_items(location)
        tables.append(ngram_table(items, recipe.benchmark_ngram))
        if not tables[-1].num_rows:
            fault = "has no text field long enough to match" if items else "is empty"
            raise UserError(f"the benchmark {location} {fault}")
    return tables


@lru_cache(maxsize=1)
def load_index(benchmarks: StoredBenchmarks) -> OverlapIndex:
    return OverlapIndex(benchmarks.store.read_table(benchmarks.ngrams))
