"""Decides whether a stored partition is what its crawl's inputs and recipe would give today."""

from dataclasses import replace
from typing import Any

from techpulse_curation.engine.revision import REVISION, as_revised
from techpulse_curation.engine.stage import Stage
from techpulse_curation.errors import UserError
from techpulse_curation.store.lifts import LIFTED, lifts
from techpulse_curation.store.manifest import Manifest, Origin
from techpulse_curation.text.raw.stage import RawStage

ONLY_CODE_CHANGED = "its code changed"
_FILES_MISSING = "some of its files are missing"


def why_stale(stage: Stage[Any], stored: Manifest) -> str | None:
    """Looks at this asset alone, and makes no request to a remote source."""
    is_remote = isinstance(stage, RawStage) and any("://" in each for each in stage.inputs)
    if isinstance(stage, RawStage) and (is_remote or lost_source(stage, stored)):
        # The payloads are in the store, so a source that is out of sight stales nothing.
        if not same_recipe(stage, stored):
            return "its recipe changed"
        if is_remote and not stage.lost_secrets and stored.origin.lifts != lifts(stage.store, stage.name, stage.crawl):
            return LIFTED
        return _FILES_MISSING if stage.store.missing_files(stored) else None
    try:
        wanted = as_revised(replace(stage, device=stored.device).origin(stage.upstream_manifest()), stored)
    except UserError as error:
        return str(error)
    if wanted.version != stored.version:
        return _difference(stored.origin, wanted)
    return _FILES_MISSING if stage.store.missing_files(stored) else None


def lost_source(stage: RawStage, stored: Manifest) -> str | None:
    """Says why the stored version could not be read again in full, if that is so."""
    try:
        lost = stored.origin.inputs.keys() - stage.other_inputs().keys() - {REVISION}
    except UserError as error:
        return str(error)
    return f"{min(lost)} is gone" if lost else None


def same_recipe(stage: Stage[Any], stored: Manifest) -> bool:
    return bool(type(stage.recipe).model_validate(stored.origin.recipe) == stage.recipe)


def _difference(stored: Origin, wanted: Origin) -> str:
    changed = [
        *(f"{stored.asset}.{key}" for key in _changed_keys(stored.recipe, wanted.recipe)),
        *_changed_keys(stored.inputs, wanted.inputs),
        *(f"the model {name}" for name in _changed_keys(stored.models, wanted.models)),
    ]
    if not changed and stored.lifts != wanted.lifts:
        return LIFTED
    if not changed and stored.attempt != wanted.attempt:
        return "some of its requests got no answer"
    if not changed:
        return ONLY_CODE_CHANGED
    more = f" and {len(changed) - 3} more" if len(changed) > 3 else ""
    return f"{', '.join(changed[:3])}{more} changed"


def _changed_keys(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key))
