"""Chooses the pages that each host's template is learnt from. The choice depends on their content alone."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import pairwise
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.store.buffers import utf8_buffers

MIN_PAGES = 8
SAMPLE_PAGES = 200
MAX_SAMPLED_BYTES = 200_000

NO_HOST = 0

LISTING = np.dtype([("host", "u8"), ("checksum", "u4"), ("size", "u4"), ("row", "u4"), ("shard", "u4")])
Listing = NDArray[np.void]


def host_keys(documents: pa.Table) -> NDArray[np.uint64]:
    hosts = documents["host"].to_pylist()
    keys = {host: int.from_bytes(blake2b(host.encode(), digest_size=8).digest()) for host in set(hosts) - {None}}
    return np.array([keys.get(host, NO_HOST) for host in hosts], dtype=np.uint64)


def list_pages(documents: pa.Table) -> Listing:
    """The documents that could be sampled, in 24 bytes each. The caller knows the shard."""
    from techpulse_curation.text.markup import without_markup  # Only workers need Numba, which is slow to import.

    data, offsets = utf8_buffers(without_markup(documents["text"]))
    listing = np.zeros(documents.num_rows, LISTING)
    listing["host"], listing["size"], listing["row"] = host_keys(documents), np.diff(offsets), range(len(listing))
    listing["checksum"] = [crc32(data[start:end].data) for start, end in pairwise(offsets)]
    return listing[(listing["host"] != NO_HOST) & (listing["size"] > 0) & (listing["size"] <= MAX_SAMPLED_BYTES)]


def choose_sample(listings: Sequence[Listing]) -> Listing:
    """For each host with enough different texts, those with the lowest checksums, sorted by host and checksum."""
    pages = np.concatenate([np.zeros(0, LISTING), *listings])
    pages["shard"] = np.repeat(np.arange(len(listings)), np.array([len(each) for each in listings], dtype=int))
    pages = pages[np.lexsort((pages["checksum"], pages["host"]))]
    texts = pages[["host", "checksum"]]
    pages = np.delete(pages, np.flatnonzero(texts[1:] == texts[:-1]) + 1)
    _, firsts, hosts, counts = np.unique(pages["host"], return_index=True, return_inverse=True, return_counts=True)
    return pages[(counts[hosts] >= MIN_PAGES) & (np.arange(len(pages)) - firsts[hosts] < SAMPLE_PAGES)]
