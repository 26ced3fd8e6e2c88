"""What some documents are made up of: their sources, hosts, languages, dates, licences, topics and lengths."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.core import Map
from techpulse_curation.hosts import is_ip_address
from techpulse_curation.licences import LICENCE, short_names
from techpulse_curation.store import Row, Shard, Storage
from techpulse_curation.store.rows import carried_columns
from techpulse_curation.store.schema import SOURCE, hosts_of, with_source

FACETS = ("sources", "hosts", "languages", "years", "licences", "topics")
COLUMNS = ("crawl", SOURCE.name, "url", "language", "date", "carried", "domain", "text")
"""Those that are counted."""
OTHER, UNKNOWN = "(other)", "(not known)"
TOP_HOSTS = 10
PERCENTILES = (10, 50, 90, 99)

_PLAIN = re.compile(r"[\w .-]{1,100}")
_YEAR = re.compile(r"(?:19|20)\d\d(?=-|$)")


class Concentration(NamedTuple):
    """Among the documents that have a host."""

    hosts: int
    largest_share: float
    top_ten_share: float
    effective_hosts: float
    """So many hosts of equal size would be as concentrated: the inverse of the Herfindahl index."""


@dataclass
class Makeup:
    documents: int = 0
    facets: dict[str, Counter[str]] = field(default_factory=lambda: {name: Counter() for name in FACETS})
    """Documents by value, without those whose value is not known."""
    lengths: Counter[int] = field(default_factory=Counter)
    """Documents by their number of characters."""

    @classmethod
    def of_shards(cls, store: Storage, shards: Sequence[Shard], spread: Map) -> Self:
        whole = cls()
        for part in spread(partial(_of_shard, store), [shard for shard in shards if shard.tally.documents_out]):
            whole.documents += part.documents
            whole.lengths.update(part.lengths)
            for name, counts in part.facets.items():
                whole.facets[name].update(counts)
        return whole

    def count(self, rows: pa.Table) -> None:
        """From whichever columns these rows have, since each fact about a crawl is found by another asset."""
        columns = set(rows.column_names)
        for facet, column, label in _READINGS:
            if column in columns:
                self._count(facet, rows[column], label)
        if "crawl" in columns:
            self._count("sources", with_source(rows)[SOURCE.name], str)
        if "url" in columns:
            self._count("hosts", hosts_of(rows["url"].combine_chunks()), str)
        if "text" in columns:
            self.lengths.update(pc.utf8_length(rows["text"]).drop_null().to_pylist())

    def commonest(self, facet: str, most: int | None = None) -> dict[str, int]:
        """It adds up to all documents."""
        ranked = sorted(self.facets[facet].items(), key=lambda item: (-item[1], item[0]))
        return self.among(facet, list(islice(filter(_may_be_named, (value for value, _ in ranked)), most)))

    def among(self, facet: str, values: Sequence[str]) -> dict[str, int]:
        """The documents of each of these values, then those of any other, and those of none."""
        counts = self.facets[facet]
        named = {value: counts[value] for value in values}
        rest = {OTHER: counts.total() - sum(named.values()), UNKNOWN: self.documents - counts.total()}
        return named | {value: count for value, count in rest.items() if count}

    @property
    def languages(self) -> list[str]:
        return sorted(filter(_may_be_named, self.facets["languages"]))

    @property
    def concentration(self) -> Concentration | None:
        if not (hosts := self.facets["hosts"]):
            return None
        shares = np.sort(list(hosts.values()))[::-1] / hosts.total()
        return Concentration(
            len(hosts), float(shares[0]), float(shares[:TOP_HOSTS].sum()), float(1 / (shares @ shares))
        )

    @property
    def percentiles(self) -> dict[int, int]:
        """Of the lengths. Each is that of a real document."""
        if not self.lengths:
            return {}
        lengths, counts = zip(*self.lengths.items(), strict=True)
        found = np.percentile(lengths, PERCENTILES, weights=counts, method="inverted_cdf")
        return dict(zip(PERCENTILES, map(int, found), strict=True))

    def as_json(self, most: int) -> Row:
        return {
            "documents": self.documents,
            **{facet: self.commonest(facet, most if facet == "hosts" else None) for facet in FACETS},
            "concentration": (found := self.concentration) and found._asdict(),
            "characters": {f"p{percentile}": length for percentile, length in self.percentiles.items()},
        }

    def _count(self, facet: str, values: pa.Array | pa.ChunkedArray, label: Callable[[str], str | None]) -> None:
        for value, count in _value_counts(values):
            if name := label(value):
                self.facets[facet][name] += count


def _of_shard(store: Storage, shard: Shard) -> Makeup:
    makeup = Makeup(shard.tally.documents_out)
    makeup.count(store.read_table(shard.documents, COLUMNS))
    return makeup


def _value_counts(values: pa.Array | pa.ChunkedArray) -> Iterator[tuple[str, int]]:
    distinct, counts = pc.value_counts(values.drop_null()).flatten()
    return zip(distinct.to_pylist(), counts.to_pylist(), strict=True)


def _may_be_named(value: str) -> bool:
    """A card is passed on, so what a crawl had in these places must be too plain for markup or a person's details."""
    return bool(_PLAIN.fullmatch(value)) and not is_ip_address(value)


def _year(date: str) -> str | None:
    return found[0] if (found := _YEAR.match(date)) else None


def _licence(carried: str) -> str | None:
    stated = carried_columns(carried).get(LICENCE) if LICENCE in carried else None
    return " or ".join(sorted(short_names(str(stated)))) or OTHER if stated else None


_READINGS: tuple[tuple[str, str, Callable[[str], str | None]], ...] = (
    ("languages", "language", str),
    ("years", "date", _year),
    ("licences", "carried", _licence),
    ("topics", "domain", str),
)
