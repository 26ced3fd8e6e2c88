"""Labels as people, spreadsheets and models write them, with one verdict for each text and matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from xxhash import xxh3_64_hexdigest

from techpulse_curation.errors import UserError
from techpulse_curation.text.classified.labels import GRADES, NO, UNLABELLED, YES
from techpulse_curation.text.raw.table_rows import TableRow

Matter = Literal["topic", "quality"]

COLUMNS: dict[Matter, str] = {"topic": "on_topic", "quality": "quality"}
MODEL_LABELLED = "model_labelled"

_YES_OR_NO = dict.fromkeys(YES, "yes") | dict.fromkeys(NO, "no")
_GRADES = dict.fromkeys((*YES, "good"), "High") | dict.fromkeys((*NO, "bad"), "Low")
_SPELLINGS = {
    "on_topic": _YES_OR_NO,
    MODEL_LABELLED: _YES_OR_NO,
    "quality": _GRADES | {grade.lower(): grade for grade in GRADES},
}


@dataclass(frozen=True)
class Label:
    row: TableRow
    key: str
    """Of its text."""
    matter: Matter
    verdict: str
    """`yes` or `no` for the topic, and a grade for quality."""
    by_model: bool

    @property
    def names(self) -> list[str]:
        """Any of which may be its document's id, its input's own id or its URL."""
        return [str(each) for each in (self.row.id, self.row.columns.get("source_id"), self.row.url) if each]


def text_key(text: str) -> str:
    """The same whatever a text's case, spacing and Unicode form, and a quote that a spreadsheet put before it."""
    return xxh3_64_hexdigest(" ".join(normalize("NFC", text).lower().split()).lstrip("'").encode())


def read_labels(rows: Iterable[TableRow]) -> list[Label]:
    """In an order that does not depend on that of the rows. A person's label wins over a model's."""
    labels = [label for row in rows for label in _labels_in(row)]
    by_people = {(label.matter, label.key) for label in labels if not label.by_model}
    found: dict[tuple[Matter, str], Label] = {}
    for label in (each for each in labels if not (each.by_model and (each.matter, each.key) in by_people)):
        first = found.setdefault((label.matter, label.key), label)
        if first.verdict != label.verdict:
            raise UserError(
                f"the labels contradict each other: the same text has {COLUMNS[label.matter]} {first.verdict} at "
                f"{first.row.place} and {label.verdict} at {label.row.place}; keep one of them"
            )
    return [found[each] for each in sorted(found)]


def label_columns(row: TableRow) -> dict[str, str]:
    """Those that it has, filled in or not."""
    names = {
        "_".join(re.findall("[a-z0-9]+", name.lower())).replace("labeled", "labelled"): name for name in row.columns
    }
    return {name: normalize("NFKC", str(row.columns[names[name]])).strip() for name in _SPELLINGS if name in names}


def spelt(column: str, typed: object) -> str | None:
    """The verdict that a cell means, if it means one."""
    return _SPELLINGS[column].get(normalize("NFKC", str(typed)).strip().lower())


def has_label(row: TableRow) -> bool:
    return any(typed.lower() not in UNLABELLED for name, typed in label_columns(row).items() if name != MODEL_LABELLED)


def _labels_in(row: TableRow) -> Iterator[Label]:
    if not row.text and (row.id or row.url):
        raise UserError(f"{row.place} has no text, which a label needs; `techpulse label ID_OR_URL` writes such a row")
    given = {}
    for name, typed in label_columns(row).items():
        if verdict := spelt(name, typed):
            given[name] = verdict
        elif typed.lower() not in UNLABELLED:
            grades = ", or High, Medium or Low" if name == "quality" else ""
            raise UserError(f"{row.place}: {name} is {typed[:40]!r}; write yes, no, 1, 0, true or false{grades}")
    for matter, column in COLUMNS.items():
        if column in given:
            yield Label(row, text_key(row.text), matter, given[column], given.get(MODEL_LABELLED) == "yes")
