"""Runs NeMo Curator's filters and modifiers in a child process, without Ray."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from numbers import Real
from typing import Any
from zlib import crc32

import numpy as np

from techpulse_curation.core.own.modules import SourceCode
from techpulse_curation.engine.isolation import STALLED, Isolated, StepFailure
from techpulse_curation.errors import UserError, first_line
from techpulse_curation.text.filtered.curator_calls import CuratorCall, parse_steps
from techpulse_curation.text.redaction import redact

_BASES = {
    "DocumentFilter": "nemo_curator.stages.text.filters.doc_filter",
    "DocumentModifier": "nemo_curator.stages.text.modifiers.doc_modifier",
}
_SET_UP = ("model_check_or_download", "load_model", "load_tokenizer")
_TRIAL = "This is a plain sentence, which any filter or modifier should be able to read."
_LONGEST_SCORE = 80


@dataclass(frozen=True)
class _Loader:
    """Unpickles as the step itself, so that only the child imports Curator, and no document's time is spent on it."""

    call: str
    base: str
    source: SourceCode | None

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.call, self.base, self.source)

    def __call__(self, text: str) -> Any:
        return _load(self.call, self.base, self.source)(text)


def run(
    call: CuratorCall, base: str, source: SourceCode | None, texts: list[str]
) -> tuple[dict[int, Any], dict[int, tuple[str, str]]]:
    """By row: the results, and the faults of the documents that made it raise or stall. One odd page stops no crawl."""
    # A step's model may need more memory than a parser is allowed.
    isolated = Isolated(call.name, _Loader(call.call, base, source), limits_memory=False)
    results = dict(enumerate(isolated.map([(text,) for text in texts])))
    failures = {row: results.pop(row) for row in list(results) if isinstance(results[row], StepFailure)}
    return results, {
        row: (STALLED if each.reason == STALLED else "curator_error", each.detail) for row, each in failures.items()
    }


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
def _load(call: str, base: str, source: SourceCode | None) -> Callable[[str], Any]:
    """Builds a step once in each process, and tries it, so that a mistake stops the run and drops no documents."""
    (step,) = parse_steps([call])
    imported = source.imported if source else lambda: nullcontext(import_module(step.module))

    def function(text: str) -> Any:
        with imported():
            return (_judged if base == "DocumentFilter" else _modified)(instance, text)

    try:
        with imported() as module:
            found = getattr(module, step.class_name)
            if not (isinstance(found, type) and issubclass(found, getattr(import_module(_BASES[base]), base))):
                raise TypeError(f"it is not a {base}")
            instance = found(**step.arguments)
            for method in _SET_UP:
                if hasattr(instance, method):
                    getattr(instance, method)()
        function(_TRIAL)
    except Exception as error:
        raise UserError(f"cannot use {step.module}.{step.class_name}: {first_line(error)}") from error
    return function
