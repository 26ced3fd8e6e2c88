"""Runs NeMo Curator's filters and modifiers in a child process, without Ray."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import STALLED, Isolated, StepFailure
from techpulse_curation.errors import UserError, first_line
from techpulse_curation.text.filtered.curator_steps import CuratorCall, parse_steps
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
    failures: dict[int, StepFailure] = field(default_factory=dict)
    """The documents on which a step raised or stalled. One odd page must not stop a crawl."""


@dataclass(frozen=True)
class _Loader:
    """Unpickles as the step itself, so that only the child imports Curator, and no document's time is spent on it."""

    call: str
    base: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.call, self.base)

    def __call__(self, text: str) -> Any:
        return _load(self.call, self.base)(text)


def run_steps(texts: list[str], modifiers: Sequence[str], filters: Sequence[str]) -> Findings:
    findings = Findings(texts)
    for step in parse_steps(modifiers):
        _modify(findings, step)
    for step in parse_steps(filters):
        _filter(findings, step)
    return findings


def _results(findings: Findings, step: CuratorCall, base: str) -> Iterator[tuple[int, Any]]:
    # A step's model may need more memory than a parser is allowed.
    isolated = Isolated(step.name, _Loader(step.call, base), limits_memory=False)
    for index, result in enumerate(isolated.map([(text,) for text in findings.texts])):
        if not isinstance(result, StepFailure):
            yield index, result
        elif index not in findings.failures:
            findings.failures[index] = StepFailure(
                STALLED if result.reason == STALLED else "curator_error", result.detail
            )


def _modify(findings: Findings, step: CuratorCall) -> None:
    changed = findings.edits[step.name] = np.zeros(len(findings.texts), dtype=np.int64)
    for index, text in _results(findings, step, "DocumentModifier"):
        changed[index], findings.texts[index] = text != findings.texts[index], text


def _filter(findings: Findings, step: CuratorCall) -> None:
    scores = findings.signals[step.name] = np.full(len(findings.texts), np.nan)
    passed = findings.signals[step.verdict_signal] = np.full(len(findings.texts), np.nan)
    for index, (score, verdict) in _results(findings, step, "DocumentFilter"):
        passed[index] = verdict
        if isinstance(score, str):
            findings.notes.append((index, f"{step.name} scored {score}"))
        else:
            scores[index] = score


def _modified(modifier: Any, text: str) -> str:
    modified = modifier.modify_document(text)
    if not isinstance(modified, str):
        raise TypeError(f"it returns {type(modified).__name__}, not text")
    return modified


def _judged(document_filter: Any, text: str) -> tuple[float | str, bool]:
    """A score that is no number comes as words for the ledger."""
    # FastTextQualityFilter draws its verdict from NumPy's global generator, which would tie it to the shard.
    np.random.seed(crc32(text.encode()))
    score = document_filter.score_document(text)
    passed = bool(document_filter.keep_document(score))
    return float(score) if isinstance(score, Real | np.bool_) else redact(str(score))[0][:_LONGEST_SCORE], passed


@cache
def _load(call: str, base: str) -> Callable[[str], Any]:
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
        function = partial(_judged if base == "DocumentFilter" else _modified, instance)
        function(_TRIAL)
    except Exception as error:
        raise UserError(f"cannot use {step.module}.{step.class_name}: {first_line(error)}") from error
    return function
