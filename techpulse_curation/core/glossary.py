"""What each reason, signal and edit means, and which recipe keys govern it."""

from collections.abc import Iterable
from typing import Any

from techpulse_curation.core.pipeline import Stage
from techpulse_curation.core.step import Reason, Step
from techpulse_curation.store import FORGOTTEN, Manifest
from techpulse_curation.store.ledger import SPLIT, reason_of_rule
from techpulse_curation.store.manifest import Meaning

_OF_THE_ENGINE = {
    FORGOTTEN: "A takedown removed it, or keeps it out.",
    SPLIT: "Its parts go on in its place.",
    "stalled": "A step did not finish with it in the time allowed.",
    "unreadable": "It is damaged, or it made a step fail.",
}


def meanings(stage: Stage, steps: Iterable[Step[Any] | type[Step[Any]]]) -> list[Meaning]:
    fields, found = stage.section.model_fields, []
    for step in steps:
        signals, edits = step.declared() if isinstance(step, Step) else (step.signals, step.edits)
        bounds = {name: [key for key in (f"min_{name}", f"max_{name}") if key in fields] for name in signals}
        terms = {
            "reason": step.reasons,
            "signal": {
                name: Reason(text, *bounds[name] or {"rules"} & fields.keys()) for name, text in signals.items()
            },
            "edit": {name: Reason(text, *filter(None, [step.switch])) for name, text in edits.items()},
        }
        found += [
            Meaning(kind, name, term.sentence, tuple(stage.key_prefix + key for key in term.keys))
            for kind, named in terms.items()
            for name, term in named.items()
        ]
    return found


def glossary(stage: Stage, manifest: Manifest | None = None) -> dict[tuple[str, str], Meaning]:
    """By kind and name. A manifest knows the terms of its own steps and rules, so no user's code has to run."""
    keys = (f"{stage.key_prefix}rules",)
    ruled = manifest.origin.recipe.get("rules", ()) if manifest else ()
    terms = [
        *(Meaning("reason", name, sentence, ()) for name, sentence in _OF_THE_ENGINE.items()),
        *(Meaning("reason", reason_of_rule(name), f"It breaks your rule on {name}.", keys) for name in ruled),
        *(Meaning("signal", name, f"The column {name}.", keys) for name in ruled),
        *meanings(stage, stage.steps),
        *(manifest.meanings if manifest else ()),
    ]
    return {(each.kind, each.name): each for each in terms}
