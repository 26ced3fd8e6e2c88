"""Exact duplicates: documents whose compared text is the same, byte for byte."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from techpulse_curation.dedup.catalog import DIGEST, read_catalog
from techpulse_curation.dedup.duplicates import MATCH, Matches, as_matches
from techpulse_curation.dedup.index import DuplicateIndex
from techpulse_curation.dedup.parts import Part
from techpulse_curation.dedup.tables import Frame, frame_library, rows_that_matter
from techpulse_curation.store import Device


def find_exact_duplicates(index: DuplicateIndex, device: Device) -> Matches:
    frames = frame_library(device)

    def digests(parts: Sequence[Part]) -> Frame:
        table = pa.concat_tables(read_catalog(part, DIGEST) for part in parts)
        return frames.DataFrame({name: np.asarray(table[name]) for name in table.column_names})

    earlier = map(digests, index.earlier_in_groups())
    rows = rows_that_matter(digests(index.new), earlier, key=DIGEST[0], device=device).sort_values("node")
    if not len(rows):
        return as_matches([])
    nodes = rows["node"].to_numpy()
    ranked = index.by_priority(nodes)
    rows = rows.assign(rank=np.argsort(ranked))
    originals = ranked[rows.groupby(DIGEST)["rank"].transform("min").to_numpy()]

    goes = (nodes != originals) & (nodes >= index.first_new)
    matches = np.empty(goes.sum(), dtype=MATCH)
    matches["node"], matches["survivor"], matches["similarity"] = nodes[goes], originals[goes], 1.0
    return matches
