"""Which files of a Hugging Face dataset hold its rows, by config and split. The rules are those of `datasets`."""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import yaml

from techpulse_curation.errors import UserError
from techpulse_curation.sources.files import TEXT_SUFFIXES, File, Source
from techpulse_curation.sources.notices import warn_once

CARD = "README.md"
DEFAULT_CONFIG = "default"
PAGE_SUFFIXES = ("md", "markdown", "mdx", "rst", "html", "htm", "xhtml")
TABLE_KINDS = (("parquet",), ("arrow",), ("jsonl", "json", "ndjson", "jsonlines"), ("csv", "tsv"))
# A dataset is of one kind: the most common, or in a draw the first.
DATA_KINDS = (*TABLE_KINDS, TEXT_SUFFIXES, ("warc", "wet"), ("zip",), ("tar", "tgz"), ("xlsx",), ("xml",), ("pdf",))
TABLE_SUFFIXES, DATA_SUFFIXES = frozenset(chain(*TABLE_KINDS)), frozenset(chain(*DATA_KINDS))
_PLAIN_TABLE_SUFFIXES = TABLE_SUFFIXES - {"parquet", "arrow"}

Files = dict[str, Source]
"""By path in the dataset."""
Splits = dict[str, Files]

_MOST_METADATA_BYTES = 2**24
_FRONT_MATTER = re.compile(r"\s*---[ \t]*([\r\n].*?)(?<=[\r\n])---", re.DOTALL)
_METADATA = re.compile(
    r"""
    ((readme|licen[cs]e)([._-][a-z]+)? | copying | notice | citation | changelog | contributing | datasheet)
        \.(md|rst|txt|cff|bib)
    | licen[cs]e | copying | notice | requirements\.txt | dummy_data\.zip | .*\.py
    | (config|croissant|dataset_dict|dataset_infos?|dataset-metadata|state|tokenizer)\.json
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|svg|webp)\Z", re.IGNORECASE)
# What `map` and `filter` leave beside the data.
CACHE = re.compile(r"(.*/)?cache-[0-9a-f]+(_\d+_of_\d+)?\.arrow")
# Where there are other files, this one labels them.
_LABELS = re.compile(r"(.*/)?metadata\.(csv|jsonl?|parquet)")
SHARD = re.compile(r"data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_SPLIT_WORDS = {
    "train": "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_GAP = "[-._ 0-9]"
_SPLIT_PLACES = (rf"(?:\A|/|{_GAP})(?:%s)(?:{_GAP}[^/]*)?/", rf"(?:\A|/|{_GAP})(?:%s){_GAP}[^/]*\Z")


@dataclass(frozen=True)
class DatasetConfig:
    folder: str = ""
    patterns: dict[str, list[str]] | None = None
    """By split. Without them, the files' names say which split they are in."""
    is_default: bool = False

    def splits(self, files: Files, media: Collection[str] = ()) -> Splits:
        files = under(self.folder, files)
        if self.patterns is None:
            return splits_by_name(data_files(files, media))
        splits = {split: matching(patterns, files) for split, patterns in self.patterns.items()}
        return {split: found | _described(found, files, media) for split, found in splits.items()}


def _described(chosen: Files, files: Files, media: Collection[str]) -> Files:
    """A card may name only the table that labels a folder's files."""
    tables = of_kind(_PLAIN_TABLE_SUFFIXES, chosen).keys() | set(filter(_LABELS.fullmatch, chosen))
    folders = tuple({path[: path.rfind("/") + 1] for path in tables})
    return {path: source for path, source in of_kind(media, files).items() if path.startswith(folders)}


def read_text(file: File) -> str:
    """Of a card or another small file."""
    with file.open() as stream:
        return stream.read(_MOST_METADATA_BYTES).decode("utf-8-sig", "replace")


def front_matter(card: File) -> dict[str, Any]:
    found = _FRONT_MATTER.match(read_text(card))
    try:
        metadata = yaml.safe_load(found[1]) if found else None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"the front matter of {card.location} is not valid YAML") from error
    return metadata if isinstance(metadata, dict) else {}


def declared_configs(metadata: dict[str, Any], card: str) -> dict[str, DatasetConfig]:
    """Old cards list names alone under `configs`, which say nothing about files."""
    try:
        entries = [each for each in metadata.get("configs") or () if not isinstance(each, str)]
        return {
            str(each.get("config_name", DEFAULT_CONFIG)): DatasetConfig(
                _tidy(each.get("data_dir") or ""), _patterns(each.get("data_files")), bool(each.get("default"))
            )
            for each in entries
        }
    except (LookupError, TypeError, AttributeError) as error:
        raise UserError(f"the configs in {card} are not a list of config_name and data_files") from error


def _patterns(declared: Any) -> dict[str, list[str]] | None:
    def listed(paths: Any) -> list[str]:
        return [_tidy(path) for path in ([paths] if isinstance(paths, str) else paths)]

    if declared is None:
        return None
    if isinstance(declared, dict):
        return {str(split): listed(paths) for split, paths in declared.items()}
    if any(isinstance(each, dict) for each in declared):
        return {str(each["split"]): listed(each["path"]) for each in declared}
    return {"train": listed(declared)}


def _tidy(path: str) -> str:
    return posixpath.normpath(f"/{path.strip()}").lstrip("/")


def under(folder: str, files: Files) -> Files:
    prefix = f"{folder}/" if folder else ""
    return {path.removeprefix(prefix): source for path, source in files.items() if path.startswith(prefix)}


def matching(patterns: Iterable[str], files: Files) -> Files:
    """A pattern that is a file's very name matches it even if it is called like metadata."""
    found: Files = {}
    for pattern in patterns:
        if pattern in files:
            found[pattern] = files[pattern]
        elif glob.has_magic(pattern):
            wanted = _compiled(pattern)
            found |= {path: source for path, source in files.items() if wanted.match(path) and not is_metadata(path)}
    return found


def _compiled(pattern: str) -> re.Pattern[str]:
    """Cards also have `**.csv` and `train**`, which fsspec refuses."""
    from fsspec.utils import glob_translate

    within_a_name = re.sub(r"(?<=[^/*])\*\*+", "*", re.sub(r"\*{3,}", "**", pattern))
    return re.compile(glob_translate(re.sub(r"\*\*(?=[^/])", "**/*", within_a_name)))


def is_metadata(path: str) -> bool:
    *folders, name = path.split("/")
    is_hidden = name.startswith(".") or any(folder.startswith((".", "__")) for folder in folders)
    return is_hidden or bool(_METADATA.fullmatch(name) or CACHE.fullmatch(name))


def is_aside(path: str) -> bool:
    """Metadata, or a picture such as a card shows, whose loss nobody need be told of."""
    return is_metadata(path) or bool(_PICTURE.search(path))


def warn_of_left_out(dataset: str, files: Iterable[Source], read: Iterable[Source]) -> None:
    taken = {each.name for each in read}
    # A WebDataset shard has a copy of its metadata beside it.
    taken |= {f"{name.removesuffix('.tar')}.parquet" for name in taken if name.endswith(".tar")}
    names = {each.name for each in files} - taken
    if left_out := sorted(name for name in names if not is_aside(name)):
        more = f" and {len(left_out) - 1:,} more" if left_out[1:] else ""
        warn_once(f"{dataset} leaves out {left_out[0]}{more}; to read a file anyway, name it")


def data_files(files: Files, media: Collection[str] = ()) -> Files:
    """Beside files with one of the suffixes `media`, any other may hold their captions."""
    files = {path: source for path, source in files.items() if not is_metadata(path)}
    if media and (of_kind(media, files) or any(map(_LABELS.fullmatch, files))):
        return files
    unlabelled = {path: source for path, source in files.items() if not _LABELS.fullmatch(path)}
    commonest = max((of_kind(kind, unlabelled) for kind in DATA_KINDS), key=len)
    return commonest or of_kind(PAGE_SUFFIXES, unlabelled) or {path: files[path] for path in files.keys() - unlabelled}


def of_kind(suffixes: Collection[str], files: Files) -> Files:
    return {path: source for path, source in files.items() if source.suffix in suffixes}


def splits_by_name(files: Files) -> Splits:
    shards: Splits = defaultdict(dict)
    for path, source in files.items():
        if shard := SHARD.fullmatch(path):
            shards[shard[1]][path] = source
    if shards:
        return dict(shards)
    for place in _SPLIT_PLACES:
        splits = {
            split: found
            for split, words in _SPLIT_WORDS.items()
            if (found := {path: source for path, source in files.items() if re.search(place % words, path)})
        }
        if splits:
            return splits
    return {"train": files} if files else {}


def as_rows(splits: Iterable[Files]) -> list[Source]:
    """Each file once. In a dataset, a text file has a row on each line, like one that is named as an input."""
    sources = {source.name: source for files in splits for source in files.values()}
    return [replace(source, named=source.suffix in TEXT_SUFFIXES) for source in sources.values()]
