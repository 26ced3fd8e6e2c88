"""Named sources: parts of a crawl with their own way of being read, their own licence and their own accounts.

Only a crawl that names its sources has the column `source`, and then every document has a value in it.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from techpulse_curation.core import Section
from techpulse_curation.errors import UserError, suggestion
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import has_secret
from techpulse_curation.text.raw.settings import RawSettings

OTHER = "other"
"""The source of the files that no pattern matches."""

# In `blended.source_shares`, a name with a dot is a host.
_NAME = re.compile(r"(?!synthetic\Z)\w[\w-]{0,63}", re.IGNORECASE | re.ASCII)
_OneLine = Annotated[
    str,
    Field(min_length=1, max_length=1000),
    BeforeValidator(lambda typed: " ".join(typed.split()) if isinstance(typed, str) else typed),
]


class NamedSource(Section):
    """Any further keys are those of `raw`, for this source alone."""

    model_config = ConfigDict(extra="allow")

    files: tuple[str, ...] = ()
    """Patterns for a part of a file's path. By default, the source's name."""
    licence: _OneLine | None = None
    credit: _OneLine | None = None
    optional: bool = False
    """Whether a crawl may have no file of it."""

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, typed: Any) -> Any:
        stated = {"files": typed} if isinstance(typed, str | list | tuple) else {} if typed is None else typed
        if not isinstance(stated, dict):
            return stated
        stated = {"licence" if key == "license" else key: value for key, value in stated.items()}
        known = [*cls.model_fields, *RawSettings.model_fields]
        if unknown := [str(key) for key in stated if key not in known]:
            raise ValueError(f"a source has no key {unknown[0]}; {suggestion(unknown[0], known)}")
        reading = {key: value for key, value in stated.items() if key not in cls.model_fields}
        try:
            return stated | RawSettings.model_validate(reading).model_dump(include=set(reading))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise ValueError(f"for {error['loc'][0]}, {error['msg'].removeprefix('Value error, ')}") from None

    @field_validator("files", mode="before")
    @classmethod
    def _patterns(cls, typed: Any) -> list[str]:
        patterns = [str(each) for each in (typed if isinstance(typed, list | tuple) else [typed])]
        if any(has_secret(each) or not _parts(each) for each in patterns):
            raise ValueError("give a part of a path, such as docs or *.pdf, without any password or token")
        return patterns


class SourcesSettings(RawSettings):
    sources: dict[Annotated[str, BeforeValidator(str)], NamedSource] = {}  # noqa: RUF012 (pydantic copies defaults)
    """[Names](sources.md) for parts of the crawl, as in `{docs: {files: flask-docs, licence: BSD-3-Clause}}`.
    Each takes `files`, `licence`, `credit`, `optional` and any other key of `raw`."""

    @field_validator("sources")
    @classmethod
    def _plain_names(cls, sources: dict[str, NamedSource]) -> dict[str, NamedSource]:
        if unfit := [name for name in sources if not _NAME.fullmatch(name)]:
            raise ValueError(f"a name has letters, digits, - and _, and is not synthetic; {unfit[0]!r} will not do")
        if len({name.lower() for name in sources}) < len(sources):
            raise ValueError("two names differ only in their letter case")
        return sources

    def reading(self, name: str | None) -> RawSettings:
        """How the files of this source are read."""
        own = self.sources[name].model_extra if name in self.sources else None
        return RawSettings.model_validate(self.model_dump(exclude={"sources"}) | (own or {}))


def by_source(files: Sequence[Source], sources: dict[str, NamedSource]) -> dict[str | None, list[Source]]:
    """In the order of the names. A crawl that names no source has the one group None."""
    if not sources:
        return {None: list(files)}
    patterns = {(name, each): _parts(each) for name, source in sources.items() for each in source.files or [name]}
    unused = {key for key in patterns if not sources[key[0]].optional}
    groups: dict[str, list[Source]] = {}
    for file in files:
        nearest = _nearest(file, patterns)
        unused -= nearest
        names = sorted({name for name, _ in nearest} or [OTHER])
        if len(names) > 1:
            raise UserError(f"{file.file.location} belongs to both raw.sources.{names[0]} and {names[1]}")
        groups.setdefault(names[0], []).append(file)
    for name, pattern in sorted(unused):
        if name not in groups or not any(_end_of_match(patterns[name, pattern], _path(each)) for each in files):
            raise UserError(
                f"no file belongs to raw.sources.{name} by the pattern {pattern}; give a part of a path such as "
                f"{groups.get(OTHER, files)[0].file.location}, or set its optional to true"
            )
    return {name: groups[name] for name in sorted(groups)}


def _nearest(file: Source, patterns: dict[tuple[str, str], list[str]]) -> set[tuple[str, str]]:
    """The match nearest to the file wins, so that the folders in which a crawl happens to sit do not."""
    path = _path(file)
    matches = {key: (end, len(parts)) for key, parts in patterns.items() if (end := _end_of_match(parts, path))}
    return {key for key, closeness in matches.items() if closeness == max(matches.values())}


def _path(file: Source) -> list[str]:
    return _parts(file.file.location)


def _end_of_match(pattern: list[str], path: list[str]) -> int:
    """Of the last one, or 0 if there is none."""
    for end in range(len(path), len(pattern) - 1, -1):
        pairs = zip(path[end - len(pattern) : end], pattern, strict=True)
        if all(part == wanted or fnmatchcase(part, wanted) for part, wanted in pairs):
            return end
    return 0


def _parts(path: str) -> list[str]:
    """A Hub address has its revision after an `@`."""
    return [part for part in re.split(r"[/\\@]", path.lower()) if part not in ("", ".", "..", "~")]
