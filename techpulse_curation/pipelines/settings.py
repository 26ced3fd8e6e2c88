"""Settings are the parts of a recipe that a user states: in a file, a preset, `--set` or the Launchpad."""

import re
import reprlib
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any, get_origin

import yaml
from pydantic import ValidationError

from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.places import expanded
from techpulse_curation.stages.recipe import SECTIONS, Recipe

Settings = dict[str, Any]
"""Values by their full key, such as `filtered.min_words`. Later settings go over earlier ones with `|`."""

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.yaml"))}
MAX_RECIPE_BYTES = 2**20

_MAY_HOLD_A_SECRET = re.compile("[:=@]")
_FIELDS = {f"{name}.{key}": field for name, section in SECTIONS.items() for key, field in section.model_fields.items()}


def build_recipe(settings: Settings, folder: Path | None = None) -> Recipe:
    """The defaults under these settings. Relative paths are looked for in `folder`, or else the working one."""
    sections: dict[str, dict[str, Any]] = {}
    for full_key, value in settings.items():
        if full_key not in _FIELDS:
            raise UserError(f"unknown recipe key {full_key}; {_nearest_key(full_key)}")
        lone_item = get_origin(_FIELDS[full_key].annotation) is tuple and isinstance(value, str | int | date | dict)
        section, key = full_key.split(".")
        sections.setdefault(section, {})[key] = [value] if lone_item else value
    try:
        return Recipe.model_validate(sections, context={"folder": folder or Path.cwd()})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = ".".join(str(part) for part in error["loc"] if isinstance(part, str))
        what = error["msg"].removeprefix("Value error, ")
        value = reprlib.repr(error["input"])
        shown = "that" if _MAY_HOLD_A_SECRET.search(value) or "..." in value else value
        raise UserError(f"{where} cannot be {shown}: {what[0].lower()}{what[1:]}") from None


def settings_of(recipe: Recipe) -> Settings:
    return flatten(recipe.model_dump(mode="json"))


def flatten(sections: dict[Any, Any]) -> Settings:
    """Takes `{filtered: {min_words: 80}}` as well as `{filtered.min_words: 80}`."""
    return _without_repeats(_full_keys(sections))


def read_settings(file_or_preset: str) -> Settings:
    path = expanded(file_or_preset)
    if not path.is_file():
        if file_or_preset.lower() not in PRESETS:
            raise UserError(f"the recipe {file_or_preset} is no file and no preset; {suggestion(path.name, PRESETS)}")
        path = PRESETS[file_or_preset.lower()]
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise UserError(f"{path} is too large for a recipe: the limit is {MAX_RECIPE_BYTES:,} bytes")
    try:
        sections = _load_yaml(path.read_bytes()) or {}
        if not isinstance(sections, dict):
            raise UserError("a recipe maps assets to their keys, as in `filtered: {min_words: 80}`")
        stated = flatten(sections)
        anchored = settings_of(build_recipe(stated, path.parent))
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return {key: anchored[key] for key in stated}


def parse_assignments(assignments: Iterable[str]) -> Settings:
    settings = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"--set takes ASSET.KEY=VALUE, as in filtered.min_words=80, not {assignment}")
        try:
            settings[key.strip()] = _load_yaml(value)
        except UserError as error:
            raise UserError(f"--set {key}: {error}") from None
    return settings


def _full_keys(sections: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    for name, section in sections.items():
        if "." in str(name):
            yield str(name), section
        elif name not in SECTIONS:
            raise UserError(f"unknown recipe section {name}; {_nearest_key(str(name))}")
        elif isinstance(section, dict):
            yield from ((f"{name}.{key}", value) for key, value in section.items())
        elif section is not None:
            raise UserError(f"{name} must hold `key: value` pairs, not {reprlib.repr(section)}")


def _nearest_key(unknown: str) -> str:
    section, _, key = unknown.rpartition(".")
    if elsewhere := [full_key for full_key in _FIELDS if full_key.endswith(f".{key}")]:
        return suggestion(unknown, elsewhere)
    if not section:
        return suggestion(unknown, SECTIONS)
    return suggestion(unknown, [each for each in _FIELDS if each.startswith(f"{section}.")] or _FIELDS)


def _without_repeats(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    unique = {}
    for key, value in pairs:
        if key in unique:
            raise UserError(f"{key} is given twice")
        unique[key] = value
    return unique


class _StrictLoader(yaml.SafeLoader):
    """PyYAML lets a repeated key replace the first without a word, which would lose a whole section."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _without_repeats((key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return super().construct_mapping(node, deep)


def _load_yaml(source: str | bytes) -> Any:
    try:
        return yaml.load(source, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"not valid YAML{line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise UserError(f"not valid YAML: {error.reason} at byte {error.position}; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"not valid YAML: {error}") from None
