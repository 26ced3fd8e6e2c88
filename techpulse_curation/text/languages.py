"""Which languages a model reads, and what the ledger and the run say of a text in any other."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BeforeValidator

from techpulse_curation.core import Batch, Check, Finding, Subject
from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.store import Mask
from techpulse_curation.text.language_codes import parse_language, parse_languages

ENGLISH = ("en",)
ALL = "mul"
"""ISO 639's code for many languages."""

_NOTE = "not judged for {}, since no model for that reads {}"
_NOTED = re.compile(_NOTE.format("([^;]+?)", r"([\w-]+)"))
_LANGUAGES_NAMED = 3


def _codes(typed: Any) -> Any:
    return parse_languages(typed if isinstance(typed, list | tuple) else [typed])


Languages = Annotated[tuple[str, ...], BeforeValidator(_codes)]


def languages_of(checkpoint: Checkpoint, stated: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Those that the recipe states, or else the model's card. A model that says nothing is taken for English."""
    if stated:
        return stated
    listed, codes = checkpoint.card_languages(), set()
    for each in listed:
        with suppress(ValueError):
            codes.add(parse_language(each))
    return tuple(sorted(codes)) or ((ALL,) if "multilingual" in listed else ENGLISH)


def readable(documents: pa.Table, languages: Sequence[str]) -> Mask:
    """A text with too little prose to have a language, such as code, is left to every model."""
    if ALL in languages:
        return np.ones(documents.num_rows, dtype=bool)
    return np.asarray(pc.is_in(documents["language"].cast(pa.string()), pa.array([*languages, None], pa.string())))


def noting_unread(batch: Batch, unread: Mapping[str, Mask]) -> Batch:
    """`unread` has the documents that a model passed over, by what it would have judged, such as "toxicity"."""
    rows = np.flatnonzero(np.any([*unread.values()], axis=0)).tolist()
    languages = batch.documents["language"].take(pa.array(rows, pa.int64())).to_pylist()
    matters = (" or ".join(name for name, mask in unread.items() if mask[row]) for row in rows)
    return batch.noting({row: _NOTE.format(*each) for row, *each in zip(rows, matters, languages, strict=True)})


def _unread(subject: Subject) -> Finding:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    unread = 0
    for ledger in subject.job.store.ledgers(subject.manifest, ["detail"]):
        for detail in ledger["detail"].drop_null().to_pylist():
            noted = _NOTED.findall(detail)
            unread += bool(noted)
            for matter, language in noted:
                counts[matter][language] += 1
    faults = [
        f"no model for {matter} reads {_named(languages)}, so {languages.total():,} "
        f"{'document was' if languages.total() == 1 else 'documents were'} not judged for that"
        for matter, languages in counts.items()
    ]
    return Finding(faults, {"unread_documents": unread, "unread_documents_at_most": 0})


def _named(languages: Counter[str]) -> str:
    named = ", ".join(code for code, _ in languages.most_common(_LANGUAGES_NAMED))
    return f"{named} and {more} more" if (more := len(languages) - _LANGUAGES_NAMED) > 0 else named


LANGUAGES_READ = Check("languages_read", "Its models can read every document's language.", _unread, once=True)
