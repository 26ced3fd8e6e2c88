"""Runs NeMo Curator's filters and modifiers in this process, without Ray."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.corpus.errors import UserError, first_line
from techpulse_curation.stages.filtered.curator_steps import Step, parse_steps
from techpulse_curation.text.redaction import redact

_BASES = {
    "DocumentFilter": "nemo_curator.stages.text.filters.doc_filter",
    "DocumentModifier": "nemo_curator.stages.text.modifiers.doc_modifier",
}
_SET_UP = ("model_check_or_download", "load_model", "load_tokenizer")
_TRIAL = "This is a plain sentence, which any filter or modifier should be able to read."
_LONGEST_SCORE = 80


@dataclass
class Findings:
    texts: list[str]
    signals: dict[str, NDArray[Any]] = field(default_factory=dict)
    edits: dict[str, NDArray[Any]] = field(default_factory=dict)
    notes: list[tuple[int, str]] = field(default_factory=list)
    failed: set[int] = field(default_factory=set)
    """The documents on which a step raised. One odd page must not stop a crawl."""

    def fail(self, index: int, step: Step, error: Exception) -> None:
        self.failed.add(index)
        # The message could quote the text.
        self.notes.append((index, f"{step.name} raised {type(error).__name__}"))


def run_steps(texts: list[str], modifiers: Sequence[str], filters: Sequence[str]) -> Findings:
    findings = Findings(texts)
    for step in parse_steps(modifiers):
        _modify(findings, step, _load(step.call, "DocumentModifier"))
    for step in parse_steps(filters):
        _filter(findings, step, _load(step.call, "DocumentFilter"))
    return findings


def _modify(findings: Findings, step: Step, modifier: Any) -> None:
    changed = findings.edits[step.name] = np.zeros(len(findings.texts), dtype=np.int64)
    for index, text in enumerate(findings.texts):
        try:
            findings.texts[index] = _modified(modifier, text)
        except Exception as error:
            findings.fail(index, step, error)
        changed[index] = findings.texts[index] != text


def _filter(findings: Findings, step: Step, document_filter: Any) -> None:
    scores = findings.signals[step.name] = np.full(len(findings.texts), np.nan)
    passed = findings.signals[step.verdict_signal] = np.full(len(findings.texts), np.nan)
    for index, text in enumerate(findings.texts):
        try:
            score, passed[index] = _judged(document_filter, text)
        except Exception as error:
            findings.fail(index, step, error)
            continue
        if isinstance(score, Real | np.bool_):
            scores[index] = score
        else:
            findings.notes.append((index, f"{step.name} scored {redact(str(score))[0][:_LONGEST_SCORE]}"))


def _modified(modifier: Any, text: str) -> str:
    modified = modifier.modify_document(text)
    if not isinstance(modified, str):
        raise TypeError(f"it returns {type(modified).__name__}, not text")
    return modified


def _judged(document_filter: Any, text: str) -> tuple[Any, bool]:
    # FastTextQualityFilter draws its verdict from NumPy's global generator, which would tie it to the shard.
    np.random.seed(crc32(text.encode()))
    score = document_filter.score_document(text)
    return score, bool(document_filter.keep_document(score))


@cache
def _load(call: str, base: str) -> Any:
    """Builds a step once in each process, and tries it, so that a mistake stops the run and drops no documents."""
    (step,) = parse_steps([call])
    try:
        found = getattr(importlib.import_module(step.module), step.class_name)
        if not (isinstance(found, type) and issubclass(found, getattr(importlib.import_module(_BASES[base]), base))):
            raise TypeError(f"it is not a {base}")
        instance = found(**step.arguments)
        for method in _SET_UP:
            if hasattr(instance, method):
                getattr(instance, method)()
        (_judged if base == "DocumentFilter" else _modified)(instance, _TRIAL)
    except Exception as error:
        raise UserError(f"cannot use {step.module}.{step.class_name}: {first_line(error)}") from error
    return instance
