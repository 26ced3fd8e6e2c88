"""Replaces personal data and secrets with placeholders, and counts them by kind."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import groupby, product
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.text.buffers import Texts, one_array, replaced
from techpulse_curation.text.redaction import addresses, numbers, phones, secrets
from techpulse_curation.text.redaction.detector import Detector
from techpulse_curation.text.redaction_kinds import Kind

# Where two find the same stretch, the first names it.
_DETECTORS = (*secrets.DETECTORS, *addresses.DETECTORS, *numbers.DETECTORS, *phones.DETECTORS)
_ANY_TRIGGER = "|".join(dict.fromkeys(each.trigger for each in _DETECTORS))


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind


def find_spans(text: str) -> list[Span]:
    return _merged(Span(*found, each.kind) for each in _DETECTORS for found in each.find(text, 0, len(text)))


def redact(text: str) -> tuple[str, Counter[Kind]]:
    return _replaced(text, find_spans(text))


def redact_all(texts: Texts, leave: Collection[Kind] = ()) -> tuple[pa.Array, dict[int, Counter[Kind]]]:
    """Like `redact` on each, and far quicker. The counts are by index, for the texts that changed."""
    column = one_array(texts)
    redacted, counts = {}, {}
    detectors = [each for each in _DETECTORS if each.kind not in leave]
    for index, searches in sorted(_searches(column, detectors).items()):
        text = column[index].as_py()
        spans = _merged(
            Span(*found, detector.kind)
            for detector, start, end in searches
            for found in detector.find(text, start, end)
        )
        if spans:
            redacted[index], counts[index] = _replaced(text, spans)
    changed = np.isin(np.arange(len(column)), list(redacted))
    return replaced(column, changed, list(redacted.values())), counts


def _searches(texts: pa.Array, detectors: list[Detector]) -> dict[int, list[tuple[Detector, int, int]]]:
    """For each text, which detectors must search which of its lines."""
    searches: dict[int, list[tuple[Detector, int, int]]] = defaultdict(list)
    split = pc.split_pattern(texts.fill_null(""), "\n")
    lines, first_lines = split.flatten(), np.asarray(split.offsets)
    suspects = np.flatnonzero(pc.match_substring_regex(lines, _ANY_TRIGGER))
    if not len(suspects):  # Arrow compiles a pattern at every call, which costs more than a small shard's search.
        return searches
    edges = np.concatenate([[0], np.cumsum(np.asarray(pc.utf8_length(lines)) + 1)])
    suspect_lines = lines.take(suspects)
    for trigger, sharing in groupby(detectors, attrgetter("trigger")):
        hits = suspects[np.asarray(pc.match_substring_regex(suspect_lines, trigger))]
        owners = np.searchsorted(first_lines, hits, side="right") - 1
        origins = edges[first_lines[owners]]
        stretches = np.stack([owners, edges[hits] - origins, edges[hits + 1] - origins - 1], axis=1).tolist()
        for detector, (owner, start, end) in product(sharing, stretches):
            searches[owner].append((detector, start, end))
    return searches


def _merged(spans: Iterable[Span]) -> list[Span]:
    """Overlapping finds become one, so that no part of either is left."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _replaced(text: str, spans: list[Span]) -> tuple[str, Counter[Kind]]:
    pieces, position = [], 0
    for span in spans:
        pieces += [text[position : span.start], f"[{span.kind.upper()}]"]
        position = span.end
    return "".join([*pieces, text[position:]]), Counter(span.kind for span in spans)
