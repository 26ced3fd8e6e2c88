"""From the user's inputs to a list of files, each with a name of its own."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from techpulse_curation.errors import UserError
from techpulse_curation.sources.dataset_folders import refuse_pointers
from techpulse_curation.sources.files import File, Source
from techpulse_curation.sources.local import local_sources
from techpulse_curation.sources.locations import scheme, without_secrets


def list_sources(inputs: Sequence[str], store: str, media: Collection[str] = ()) -> list[Source]:
    """In the order of their names, which does not depend on the order of the inputs. `store` is no input.

    A dataset's files with one of the suffixes `media` count as its data.
    """
    if not inputs or not all(inputs):
        raise UserError("a crawl needs inputs: name a file, folder, glob, URI or public crawl")
    by_file: dict[File, Source] = {}
    commits: dict[object, str] = {}
    for location in sorted(inputs):
        sources = _sources(location, store, commits, media)
        if scheme(location) in ("", "file", "s3"):
            refuse_pointers(sources, media)
        for source in sources:
            by_file.setdefault(source.file, source)
    return sorted(_distinctly_named(list(by_file.values())), key=lambda source: source.name)


def moved_input(inputs: Sequence[str], checksums: Collection[str]) -> str | None:
    """Says so if a branch on the Hub is at another commit than these files were read at. No other server is asked."""
    for location in inputs:
        if scheme(location) == "hf":
            from techpulse_curation.sources.hub import moved_branch

            if news := moved_branch(location, checksums):
                return news
    return None


def _sources(location: str, store: str, commits: dict[object, str], media: Collection[str]) -> list[Source]:
    # The clients are slow to import, and most runs need none.
    match scheme(location):
        case "":
            return local_sources(location, store, media)
        case "file":
            from urllib.request import url2pathname

            return local_sources(url2pathname(urlsplit(location).path), store, media)
        case "s3":
            from techpulse_curation.sources.s3 import s3_sources

            return s3_sources(location, store, media)
        case "http" | "https":
            from techpulse_curation.sources.web import web_source

            return [web_source(location)]
        case "commoncrawl":
            from techpulse_curation.sources.common_crawl import common_crawl

            return common_crawl(location)
        case "wikipedia":
            from techpulse_curation.sources.wikipedia import wikipedia

            return wikipedia(location)
        case "hf":
            from techpulse_curation.sources.hub import hub_sources

            return hub_sources(location, commits, media)
    raise UserError(
        f"cannot read {without_secrets(location)}: an input is a path, or begins with "
        "s3://, https://, hf://datasets/, commoncrawl:// or wikipedia://"
    )


def _distinctly_named(sources: list[Source]) -> list[Source]:
    """Files that share a name get as much of their location as tells them apart."""
    while True:
        by_name = defaultdict(list)
        for source in sources:
            by_name[source.name].append(source)
        if len(by_name) == len(sources):
            return sources
        sources = [each for group in by_name.values() for each in (_renamed(group) if len(group) > 1 else group)]


def _renamed(group: list[Source]) -> list[Source]:
    name = group[0].name
    length = name.count("/") + 2
    parts = [source.file.location.replace("\\", "/").split("/") for source in group]
    # No folder tells apart URLs that differ only in their secrets.
    if all(each == parts[0] for each in parts) or max(map(len, parts)) < length:
        return [replace(source, name=f"{number}/{name}") for number, source in enumerate(group, start=1)]
    return [replace(source, name="/".join(each[-length:])) for source, each in zip(group, parts, strict=True)]
