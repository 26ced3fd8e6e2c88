"""Table steps are written once, in the part of pandas' API that cuDF shares. cuDF's joins keep no order."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.store import Device

Frame = Any
"""A DataFrame of either library."""


def frame_library(device: Device) -> Any:
    return import_module("cudf" if device == "cuda" else "pandas")


def rows_that_matter(new: Frame, earlier: Iterable[Frame], *, key: str, device: Device) -> Frame:
    """The rows that share their key with another row, of which at least one is new."""
    matching = [group[group[key].isin(new[key])] for group in earlier]
    rows = frame_library(device).concat([*matching, new], ignore_index=True)
    return rows[rows[key].duplicated(keep=False)]


def components(edges: Frame, device: Device) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The nodes that the columns `node` and `leader` join, sorted, and the number of each one's component."""
    if device == "cuda":
        import cugraph

        graph = cugraph.Graph()
        graph.from_cudf_edgelist(edges, source="node", destination="leader")
        found = cugraph.connected_components(graph).sort_values("vertex")
        return found["vertex"].to_numpy(), np.unique(found["labels"].to_numpy(), return_inverse=True)[1]

    ends, nodes = frame_library(device).factorize(np.concatenate([edges["node"], edges["leader"]]), sort=True)
    return nodes, np.unique(lowest_connected(ends.reshape(2, -1), len(nodes)), return_inverse=True)[1]


def lowest_connected(edges: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """For each node, the lowest that the edges connect it with.

    SciPy takes half a second to import, while every worker waits. These rounds are logarithmic in number.
    """
    roots = np.arange(count)
    while (edges := edges[:, edges[0] != edges[1]]).size:
        np.minimum.at(roots, edges.max(axis=0), edges.min(axis=0))
        while (roots != (higher := roots[roots])).any():
            roots = higher
        edges = roots[edges]
    return roots
