"""What the searches find, and how their findings add up."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.dedup.parts import Nodes

REASONS = ("exact_duplicate", "near_duplicate", "semantic_duplicate", "only_repeated_passages")
EXACT, NEAR, SEMANTIC, EMPTIED = REASONS

COPY_OF = "it is a copy of "
"""With an id, the `detail` of a copy of a document that was emptied."""

Match = tuple[int, int, float]
"""A node that goes, the node that stays in its place, and their similarity."""

Matches = NDArray[np.void]
MATCH = np.dtype([("node", np.int64), ("survivor", np.int64), ("similarity", np.float64)])


def as_matches(matches: Iterable[Match]) -> Matches:
    return np.fromiter(matches, dtype=MATCH)


@dataclass(frozen=True)
class Duplicates:
    """For each document of the new crawl: its survivor's node, their similarity and the reason, or -1 if it stays."""

    first_node: int
    survivor: Nodes
    similarity: NDArray[np.float64]
    reason: NDArray[np.int8]
    """An index into `REASONS`."""

    @classmethod
    def none_among(cls, nodes: Nodes) -> Self:
        count = len(nodes)
        return cls(int(nodes[0]), np.full(count, -1), np.zeros(count), np.full(count, -1, dtype=np.int8))

    @property
    def stays(self) -> NDArray[np.bool_]:
        return self.reason < 0

    def record(self, reason: str, matches: Matches) -> None:
        rows = matches["node"] - self.first_node
        self.survivor[rows] = matches["survivor"]
        self.similarity[rows] = matches["similarity"]
        self.reason[rows] = REASONS.index(reason)

    def taken_back(self, reason: str) -> Matches:
        """All that was recorded for this reason, which is then undecided again."""
        rows = np.flatnonzero(self.reason == REASONS.index(reason))
        matches = as_matches(zip(rows + self.first_node, self.survivor[rows], self.similarity[rows], strict=True))
        self.survivor[rows] = self.reason[rows] = -1
        return matches

    def record_emptied(self, nodes: Nodes) -> None:
        """Their copies get the same reason, since a duplicate must name a document that stays."""
        self.follow_originals()
        self.reason[nodes - self.first_node] = self.reason[np.isin(self.survivor, nodes)] = REASONS.index(EMPTIED)

    def follow_originals(self) -> None:
        """An exact copy of a document that went later shares its fate, and so names a document that stays."""
        copies = np.flatnonzero((self.reason == REASONS.index(EXACT)) & (self.survivor >= self.first_node))
        originals = self.survivor[copies] - self.first_node
        gone = ~self.stays[originals]
        for column in (self.survivor, self.similarity, self.reason):
            column[copies[gone]] = column[originals[gone]]
