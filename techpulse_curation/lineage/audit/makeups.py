"""What a crawl or a release is made up of, before curation and after."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from techpulse_curation.lineage.audit.census import Census
from techpulse_curation.lineage.audit.groups import LANGUAGE
from techpulse_curation.lineage.audit.population import Population
from techpulse_curation.publish.makeup import COLUMNS, Makeup
from techpulse_curation.store import Manifest

_OF_A_LEDGER = ["id", "url", "crawl", "source"]
_BYTES_OF_A_COUNT = 100


def makeups(population: Population) -> tuple[Makeup, Makeup]:
    return _before(population), _after(population.census)


def size_of(sides: tuple[Makeup, Makeup]) -> int:
    return _BYTES_OF_A_COUNT * sum(len(each.facets["hosts"]) + len(each.lengths) for each in sides)


def _after(census: Census) -> Makeup:
    """As on the dataset's card."""
    makeup = Makeup(int(census.kept.sum()))
    for _, documents in map(census.found, census.store.documents(census.judges[-1], ["id", *COLUMNS])):
        makeup.count(documents)
    return makeup


def _before(population: Population) -> Makeup:
    """Each fact as far as it was found out. What never came to the classifier, for one, has no topic."""
    census, makeup = population.census, Makeup(len(population.census))
    for _, rows in map(census.found, census.store.ledgers(census.judges[0], _OF_A_LEDGER)):
        makeup.count(rows)
    languages = census.labels[LANGUAGE]
    codes = languages.codes[languages.codes >= 0]
    makeup.count(pa.table({LANGUAGE: pa.DictionaryArray.from_arrays(codes, pa.array(languages.names, pa.string()))}))
    for manifest in census.judges:
        for _, rows in map(census.found, _topics(census, manifest)):
            makeup.count(rows)
    uncounted = np.ones(len(census), bool)
    for holder in population.holders:
        for found, rows in map(census.found, census.store.documents(holder, ["id", "date", "carried", "text"])):
            makeup.count(rows.filter(uncounted[found]))
            uncounted[found] = False
    return makeup


def _topics(census: Census, manifest: Manifest) -> Iterator[pa.Table]:
    for ledger in census.store.ledgers(manifest, ["id", "signals.domain"]):
        if "signals" not in ledger.column_names:
            return
        yield ledger.flatten().rename_columns(["id", "domain"])
