"""Signals of lines and paragraphs, from Arrow's string functions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.store import Mask
from techpulse_curation.text.signals.kinds import OTHER_STOPS
from techpulse_curation.text.signals.repetition import occurrences
from techpulse_curation.text.signals.shares import Signals, per_text, share

_SHORT_LINE = 30
_BULLET = r"^[\s\pZ]*[•‣⁃⁌⁍∙○●◘◦⦾⦿]"
_ENDINGS = (
    rf"""[.?!"'”’」』{OTHER_STOPS}]""",
    r"[.?!]\pZ?[»«“]",  # French and German quotations.
    r"[\p{Thai}\p{Lao}]",  # These need no mark.
    r"[\p{Armenian}\p{Ethiopic}] ?[:፡]+",  # Their stops are often typed as colons.
)
_END_MARK = rf"({'|'.join(_ENDINGS)})[\s\pZ]*$"
_ELLIPSIS = r"(?i)(\.\.\.|…|\[\.\.\.\]|\(\.\.\.\)|\[…\]|-»|read more(\.\.)?)[\s\pZ]*$"
_DOTS = r"\S(\.\.\.|…)[\s\pZ]*$"
_LEAST_TEASERS = 3
_POLICY = (
    r"(?i)terms of use|privacy (policy|overview)|cookie policy|(uses?|use of) cookies|privacy (&|and) cookies policy"
)
_FILLER = r"(?i)lorem ipsum"


@dataclass(frozen=True)
class _Pieces:
    """The lines or paragraphs of several texts. Blank ones do not count."""

    all: pa.Array
    filled: NDArray[np.int64]
    bounds: NDArray[np.int64]
    """Where each text starts in `filled`."""

    @classmethod
    def split(cls, texts: pa.Array, separator: str) -> Self:
        lists = pc.split_pattern(texts, separator)
        pieces = lists.flatten()
        filled = np.flatnonzero(~np.asarray(pc.or_(pc.utf8_is_space(pieces), pc.equal(pieces, ""))))
        return cls(pieces, filled, np.searchsorted(filled, lists.offsets))

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.asarray(pc.utf8_length(self.all))[self.filled]

    def matching(self, pattern: str) -> Mask:
        return np.asarray(pc.match_substring_regex(self.all, pattern))[self.filled]

    def share_of(self, chosen: Mask) -> NDArray[np.float64]:
        return share(per_text(chosen, self.bounds), np.diff(self.bounds))

    def duplicates(self, name: str) -> Signals:
        # Only pieces of the same length can be equal, so few need comparing.
        alike = occurrences(self.lengths, self.bounds) != 1
        keys = self.filled + len(self.all)
        keys[alike] = self.all.take(self.filled[alike]).dictionary_encode().indices
        repeats = occurrences(keys, self.bounds) == 0
        characters = share(per_text(self.lengths * repeats, self.bounds), per_text(self.lengths, self.bounds))
        return {f"duplicate_{name}s": self.share_of(repeats), f"duplicate_{name}_characters": characters}


def line_signals(texts: pa.Array, *, stock: bool) -> Signals:
    lines = _Pieces.split(texts, "\n")
    trail_off = lines.matching(_ELLIPSIS)
    return {
        "bullet_lines": lines.share_of(lines.matching(_BULLET)),
        "ellipsis_lines": lines.share_of(trail_off if stock else _teasers(lines, trail_off)),
        "unpunctuated_lines": lines.share_of(~lines.matching(_END_MARK)),
        "short_lines": lines.share_of(lines.lengths <= _SHORT_LINE),
        **lines.duplicates("line"),
    }


def _teasers(lines: _Pieces, trail_off: Mask) -> Mask:
    """Dots on the last word of a line or two are a manner of speaking. A short answer may have no other lines."""
    teasers = trail_off & np.repeat(per_text(trail_off, lines.bounds) >= _LEAST_TEASERS, np.diff(lines.bounds))
    few = np.flatnonzero(trail_off & ~teasers)
    teasers[few] = ~np.asarray(pc.match_substring_regex(lines.all.take(lines.filled[few]), _DOTS))
    return teasers


def paragraph_signals(texts: pa.Array) -> Signals:
    paragraphs = _Pieces.split(texts, "\n\n")
    policies = paragraphs.share_of(paragraphs.matching(_POLICY))
    return {
        "boilerplate_paragraphs": np.where(pc.match_substring_regex(texts, _FILLER), 1.0, policies),
        **paragraphs.duplicates("paragraph"),
    }
