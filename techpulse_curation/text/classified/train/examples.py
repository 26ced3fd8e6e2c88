"""Labelled rows, as people write them, in the form that fitting needs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from unicodedata import normalize

from techpulse_curation.errors import UserError
from techpulse_curation.hosts import host_of
from techpulse_curation.text.classified.heads import LABELS
from techpulse_curation.text.classified.labels import NO, UNLABELLED, YES, known_label
from techpulse_curation.text.raw.table_rows import TableRow

_SPELLINGS = {
    "domain": {},
    "quality": dict.fromkeys((*YES, "good"), "High") | dict.fromkeys((*NO, "bad"), "Low"),
    "spam": dict.fromkeys((*YES, "spam"), "yes") | dict.fromkeys((*NO, "ham"), "no"),
}


@dataclass(frozen=True)
class Example:
    text: str
    labels: Mapping[str, str]
    """By head. It has at least one."""
    host: str | None = None
    weight: float = 1.0


def read_examples(rows: Iterable[TableRow], renames: Mapping[str, str]) -> tuple[list[Example], int]:
    """The examples, and how many rows had no label or no text."""
    renames = {old.strip().lower(): new for old, new in renames.items()}
    examples, skipped, names = [], 0, set[str]()
    for row in rows:
        columns = {name.strip().lower(): normalize("NFKC", str(value)).strip() for name, value in row.columns.items()}
        names |= columns.keys()
        labels = _labels(row.place, columns, renames)
        if labels and row.text.strip():
            examples.append(Example(row.text, labels, host_of(row.url), _weight(row.place, columns.get("weight", ""))))
        else:
            skipped += 1
    if not examples:
        found = ", ".join(sorted(names)[:20]) or "none"
        raise UserError(f"no row has a text and a domain, quality, spam or label; the other columns are: {found}")
    return examples, skipped


def _labels(place: str, columns: dict[str, str], renames: dict[str, str]) -> dict[str, str]:
    given = {
        name: renames.get(value.lower(), value)
        for name in (*_SPELLINGS, "label")
        if (value := columns.get(name, "")).lower() not in UNLABELLED
    }
    if (label := given.pop("label", None)) and columns.keys().isdisjoint(_SPELLINGS):
        is_grade = label.lower() in _SPELLINGS["quality"] or label.title() in LABELS["quality"]
        given["quality" if is_grade else "domain"] = label
    return {head: _label(place, head, value) for head, value in given.items()}


def _label(place: str, head: str, value: str) -> str:
    try:
        return _SPELLINGS[head].get(value.lower()) or known_label(value, LABELS[head])
    except ValueError as error:
        raise UserError(f"{place}: {value[:40]!r} is no {head} label (--map OLD=NEW renames one); {error}") from None


def _weight(place: str, value: str) -> float:
    try:
        weight = 1.0 if value.lower() in UNLABELLED else float(value)
    except ValueError:
        weight = math.nan
    if not 0 < weight <= 1000:
        raise UserError(f"{place}: the weight must be a number above 0 and up to 1000, such as 0.5, not {value[:40]!r}")
    return weight
