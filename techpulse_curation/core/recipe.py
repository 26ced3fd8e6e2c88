"""Between settings, which users state by their full keys, and a pipeline's validated sections."""

import re
import reprlib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from techpulse_curation.core.pipeline import Pipeline
from techpulse_curation.core.section import Section
from techpulse_curation.errors import UserError

Settings = dict[str, Any]
"""Values by their full key, such as `filtered.min_words`. Later settings go over earlier ones with `|`."""

_MAY_HOLD_A_SECRET = re.compile("[:=@]")


def build_recipe(pipeline: Pipeline, settings: Settings, folder: Path | None = None) -> dict[str, Section]:
    """The defaults under those of the settings that are the pipeline's. Relative paths are looked for in `folder`."""
    return {
        name: _validated(section, f"{pipeline.key_prefix}{name}.", settings, folder or Path.cwd())
        for name, section in pipeline.sections.items()
    }


def settings_of(pipeline: Pipeline, recipe: Mapping[str, Section]) -> Settings:
    dumped = ((name, section.model_dump(mode="json")) for name, section in recipe.items())
    return {f"{pipeline.key_prefix}{name}.{key}": value for name, keys in dumped for key, value in keys.items()}


def _validated(section: type[Section], prefix: str, settings: Settings, folder: Path) -> Section:
    values = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
    for key, field in section.model_fields.items():
        if get_origin(field.annotation) is tuple and isinstance(values.get(key), str | int | date | dict):
            values[key] = [values[key]]
    try:
        return section.model_validate(values, context={"folder": folder})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = ".".join([prefix[:-1], *(part for part in error["loc"] if isinstance(part, str))])
        what = error["msg"].removeprefix("Value error, ")
        if not error["loc"]:  # It is about several keys together.
            raise UserError(f"in {where}, {what}") from None
        value = reprlib.repr(error["input"])
        shown = "that" if _MAY_HOLD_A_SECRET.search(value) or "..." in value else value
        raise UserError(f"{where} cannot be {shown}: {what[0].lower()}{what[1:]}") from None
