"""Settings are the parts of a recipe that a user states: in a file, a preset, `--set` or the Launchpad."""

import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from techpulse_curation.core import WORDS, Pipeline, Section
from techpulse_curation.core.recipe import Settings, build_recipe, settings_of
from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.pipelines import PIPELINES
from techpulse_curation.places import expanded

MAX_RECIPE_BYTES = 2**20


def sections() -> dict[str, type[Section]]:
    """The whole recipe, by names such as `filtered` and `images.filtered`."""
    return {each.key_prefix + name: section for each in PIPELINES.values() for name, section in each.sections.items()}


def presets() -> dict[str, Path]:
    return {name: path for pipeline in PIPELINES.values() for name, path in pipeline.presets.items()}


def owner(key: str) -> Pipeline:
    section = key.rpartition(".")[0]
    return next(each for each in PIPELINES.values() if section in (each.key_prefix + name for name in each.sections))


def flatten(stated: Mapping[Any, Any]) -> Settings:
    """Takes `{filtered: {min_words: 80}}` as well as `{filtered.min_words: 80}`, and refuses an unknown key."""
    return _without_repeats(_full_keys(stated, ""))


def read_settings(file_or_preset: str) -> Settings:
    path = expanded(file_or_preset)
    if not path.is_file():
        if file_or_preset.lower() not in presets():
            raise UserError(f"the recipe {file_or_preset} is no file and no preset; {suggestion(path.name, presets())}")
        path = presets()[file_or_preset.lower()]
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise UserError(f"{path} is too large for a recipe: the limit is {MAX_RECIPE_BYTES:,} bytes")
    try:
        written = _load_yaml(path.read_bytes()) or {}
        if not isinstance(written, dict):
            raise UserError("a recipe maps assets to their keys, as in `filtered: {min_words: 80}`")
        stated = flatten(written)
        recipes = (settings_of(each, build_recipe(each, stated, path.parent)) for each in PIPELINES.values())
        anchored = {key: value for recipe in recipes for key, value in recipe.items()}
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
            settings[key.strip()] = _sentence(value) if key.strip() in _keys_for_words() else _load_yaml(value)
        except UserError as error:
            raise UserError(f"--set {key}: {error}") from None
    return flatten(settings)


def _keys_for_words() -> list[str]:
    fields = ((name, *item) for name, section in sections().items() for item in section.model_fields.items())
    return [f"{name}.{key}" for name, key, field in fields if WORDS in field.metadata]


def _sentence(typed: str) -> str | None:
    """It may hold a colon or a hash sign."""
    return None if typed.strip() == "null" else re.sub(r"""^(["'])(.*)\1$""", r"\2", typed.strip())


def _full_keys(stated: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    keys = [f"{name}.{key}" for name, section in sections().items() for key in section.model_fields]
    for name, value in ((f"{prefix}{name}", value) for name, value in stated.items()):
        if name in keys:
            yield name, value
        elif not any(key.startswith(f"{name}.") for key in keys):
            raise UserError(f"unknown recipe {'key' if '.' in name else 'section'} {name}; {_nearest_key(name, keys)}")
        elif isinstance(value, Mapping):
            yield from _full_keys(value, f"{name}.")
        elif value is not None:
            raise UserError(f"{name} must hold `key: value` pairs, not {reprlib.repr(value)}")


def _nearest_key(unknown: str, keys: list[str]) -> str:
    section, _, key = unknown.rpartition(".")
    if whole := next((each for each in keys if unknown.startswith(f"{each}.")), None):
        return f"give all of {whole} as one value"
    if elsewhere := [each for each in keys if each.endswith(f".{key}")]:
        return suggestion(unknown, elsewhere)
    if not section:
        return suggestion(unknown, sections())
    return suggestion(unknown, [each for each in keys if each.startswith(f"{section}.")] or keys)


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
        for key, value in node.value:
            if value.value == "" and any(each.endswith(f".{key.value}") for each in _keys_for_words()):
                value.tag = self.DEFAULT_SCALAR_TAG  # A sentence that was left out is not the same as null.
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
