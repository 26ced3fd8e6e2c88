"""Data goes to stdout; progress and warnings go to stderr."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import techpulse_curation as tp
from techpulse_curation.errors import printable

if TYPE_CHECKING:
    from techpulse_curation.lineage.results import Result


def open_store(location: str) -> "tp.Store":
    """One that tells the terminal what it does while it is at work."""

    class TerminalStore(tp.Store):
        def _tell(self, result: "Result") -> None:
            for warning in result.warnings:
                note(f"warning: {warning}")
            show_result(result)

    return TerminalStore(location)


def assigned(assignments: Iterable[str] | None) -> dict[str, Any]:
    from techpulse_curation.pipelines.settings import parse_assignments

    return parse_assignments(assignments or ())


def show_result(result: "Result", as_json: Any = None) -> None:
    """Its warnings have been told already. Given `as_json`, that is printed in place of its lines."""
    if as_json is None:
        show(*result.lines())
    else:
        print(json.dumps(as_json, indent=2))
    for advice in result.advice:
        note(advice)


def show(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)
