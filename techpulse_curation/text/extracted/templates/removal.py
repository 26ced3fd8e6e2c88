"""Cuts a host's template out of its pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.store import Storage, StoredFile
from techpulse_curation.text.extracted.templates.phrases import Phrases
from techpulse_curation.text.extracted.templates.sampling import host_keys
from techpulse_curation.text.markup import one_without_markup

LONG_RUN_WORDS = 16
"""No figure of speech is this long."""
COMMON_SHARE = 0.3
ARTICLE_WORDS = 100
MAX_PROSE_CAPITALS = 0.3
"""The share of words that start with a capital. Menus have more."""

_SENTENCE_ENDS = tuple(mark.encode() for mark in '.!?"”。')
_BATCH_BYTES = 2**21
_LINE_END = re.compile(rb"[ \t\r]*+(?:\n|\Z)")
_EMPTY_QUOTED, _QUOTED_WORDS = re.compile(rb" *+>[ >]*+\n"), re.compile(rb"\n *+>[ >]*+[^\n]")

Cut = tuple[int, int]


@dataclass(frozen=True)
class Templates:
    fingerprints: NDArray[np.uint64]
    shares: NDArray[np.float32]
    present: NDArray[np.bool_]
    """By a fingerprint's top bits. It spares nearly every word a search."""
    shift: int


class Run(NamedTuple):
    """Consecutive words of one text that are all in recurring phrases."""

    text: int
    start: int
    end: int
    """In bytes from the start of the text."""
    first_line: int
    last_line: int
    """Where its first and last lines start, after their marks."""
    words: int
    share: float
    """Of the host's pages, for its commonest phrase."""


@lru_cache(maxsize=1)
def load_templates(store: Storage, file: StoredFile) -> Templates:
    table = store.read_table(file)
    fingerprints = np.asarray(table["fingerprint"])
    bits = min(len(fingerprints).bit_length() + 5, 26)
    present = np.zeros(2**bits, dtype=bool)
    present[fingerprints >> (64 - bits)] = True
    return Templates(fingerprints, np.asarray(table["share"]), present, 64 - bits)


def remove_templates(documents: pa.Table, templates: Templates) -> tuple[pa.Array, NDArray[np.int64]]:
    """The texts, and how many words each has lost."""
    texts, hosts = documents["text"].cast(pa.binary()).to_pylist(), host_keys(documents)
    removed = np.zeros(len(texts), dtype=np.int64)
    # Small batches keep the arrays of words in the processor's cache.
    _, firsts = np.unique(np.cumsum([len(text) for text in texts]) // _BATCH_BYTES, return_index=True)
    for first, last in pairwise([*firsts.tolist(), len(texts)]):
        phrases = Phrases.of(documents["text"][first:last], hosts[first:last])
        word_counts = np.diff(phrases.first_words)
        for number, found in groupby(_recurring_runs(phrases, templates), attrgetter("text")):
            text, runs = texts[first + number], list(found)
            own_words = word_counts[number] - sum(run.words for run in runs)
            cuts = [run for run in runs if _is_template(run, text, own_words)]
            texts[first + number] = _without([cut for run in cuts for cut in _with_marks(run, text)], text)
            removed[first + number] = sum(run.words for run in cuts)
    return pa.array(texts, pa.string()), removed


def _recurring_runs(phrases: Phrases, templates: Templates) -> Iterator[Run]:
    words = np.flatnonzero(templates.present.take((phrases.fingerprints >> templates.shift).view(np.int64)))
    # A few phrases make up nearly all of these, and a hash table finds each of them at one go.
    distinct = pa.array(phrases.fingerprints[words]).dictionary_encode()
    places = templates.fingerprints.searchsorted(distinct.dictionary)[distinct.indices] % len(templates.fingerprints)
    found = (templates.fingerprints[places] == phrases.fingerprints[words]) & (phrases.spans[words] > 0)
    words, shares = words[found], templates.shares[places[found]]
    if not len(words):
        return iter(())

    reach = words + phrases.spans[words]
    texts = phrases.first_words.searchsorted(words, side="right") - 1
    opens = np.flatnonzero(np.append(True, (words[1:] > reach[:-1]) | (texts[1:] != texts[:-1])))
    firsts, stops, texts = words[opens], np.maximum.reduceat(reach, opens), texts[opens]
    starts, ends, lines = phrases.starts[firsts], phrases.ends[stops - 1], phrases.lines.starts
    places = np.array([starts, ends, *lines[lines.searchsorted([starts, ends - 1], "right") - 1]])
    columns = (texts, *(places - phrases.offsets[texts]), stops - firsts, np.maximum.reduceat(shares, opens))
    return map(Run, *(column.tolist() for column in columns))


def _is_template(run: Run, text: bytes, own_words: int) -> bool:
    """A stock phrase inside a sentence stays, and so does an article that many pages quote or comment on."""
    if run.words >= LONG_RUN_WORDS:
        return run.words < max(ARTICLE_WORDS, own_words) or not _is_prose(text[run.start : run.end])

    start = _line_start(text, run.start) if _opens_line(run, text) else run.start
    before, after = text[max(start - 40, 0) : start].rstrip(b" "), text[run.end : run.end + 40].lstrip(b" ")
    opens_sentence = not before or before.endswith((b"\n", *_SENTENCE_ENDS))
    closes_sentence = not after or after.startswith(b"\n") or text.endswith(_SENTENCE_ENDS, 0, run.end)
    if opens_sentence and closes_sentence:
        return True
    at_an_end = not before.strip() or not after.strip()
    return run.share >= COMMON_SHARE and (at_an_end or not _is_prose(text[run.start : run.end]))


def _is_prose(passage: bytes) -> bool:
    words = one_without_markup(passage.decode()).split() or [""]
    return sum(word[:1].isupper() for word in words) <= MAX_PROSE_CAPITALS * len(words)


def _opens_line(run: Run, text: bytes) -> bool:
    return run.start - run.first_line < 40 and not text[run.first_line : run.start].strip()


def _line_start(text: bytes, at: int) -> int:
    return text.rfind(b"\n", 0, at) + 1


def _with_marks(run: Run, text: bytes) -> list[Cut]:
    """A line that loses all its words loses its marks too, and a quotation an empty line that then parts nothing."""
    if not _opens_line(run, text):
        return [(run.start, run.end)]
    start, end = _line_start(text, run.start), run.end
    if not _LINE_END.match(text, end):
        lines_above = [(start, _line_start(text, end) - 1)] if run.last_line > run.start else []
        return [*lines_above, (max(run.start, run.last_line), end)]

    above = _line_start(text, max(start - 1, 0))
    if _EMPTY_QUOTED.fullmatch(text, above, start) and not _QUOTED_WORDS.match(text, end):
        start = above
    elif not text[above:start].strip() and (below := _EMPTY_QUOTED.match(text, end + 1)):
        end = below.end() - 1
    return [(start, end)]


def _without(cuts: list[Cut], text: bytes) -> bytes:
    """Where a cut is closed, the wider of its two breaks remains, with the indentation of what follows."""
    if not cuts:
        return text
    bounds = [0, *(edge for cut in cuts for edge in cut), len(text)]
    kept: list[bytes] = []
    breaks, margin = 0, b""
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        piece = text[start:end]
        content = piece.strip()
        if not content:
            continue
        gap, trail = piece[: len(piece) - len(piece.lstrip())], piece[len(piece.rstrip()) :]
        indentation = gap.rpartition(b"\n")[2] if b"\n" in gap or start == 0 else margin
        separator = (b"\n" * max(breaks, gap.count(b"\n")) or b" ") if kept else b""
        kept += [separator, indentation, content]
        breaks, margin = trail.count(b"\n"), trail.rpartition(b"\n")[2] if b"\n" in trail else b""
    return b"".join(kept)
