"""Finds the datasets among a folder's files: clones of the Hub's repositories, and what `save_to_disk` wrote."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import orjson

from techpulse_curation.errors import MissingInput, UserError
from techpulse_curation.sources import dataset_layout as layout
from techpulse_curation.sources.dataset_layout import CARD, DATA_SUFFIXES, PAGE_SUFFIXES, TABLE_SUFFIXES, Files
from techpulse_curation.sources.files import File, Source
from techpulse_curation.sources.notices import warn_once

Find = Callable[[str], File | None]
"""Gives a file by its name below the input, even a hidden one."""

_STATE, _INFO, _DICT = "state.json", "dataset_info.json", "dataset_dict.json"
_ATTRIBUTES, _OLD_INFO = ".gitattributes", "dataset_infos.json"
# What `map` and `filter` leave beside the data.
_CACHE = re.compile(r"(.*/)?cache-[0-9a-f]+(_\d+_of_\d+)?\.arrow")
# A page of documentation has none of the first, but may have the second.
_CARD_KEYS = frozenset(
    """annotations_creators configs dataset_info language_creators multilinguality pretty_name size_categories
    source_datasets task_categories task_ids""".split()  # noqa: SIM905
)
_COMMON_KEYS = frozenset(("language", "license", "tags"))

_POINTER = b"version https://git-lfs.github.com/spec/"
_POINTER_BYTES = range(120, 160)


def without_metadata(sources: Iterable[Source], find: Find) -> list[Source]:
    """Of each dataset, only the files that hold rows. All other files stay."""
    kept = {source.name: source for source in sources if not _CACHE.fullmatch(source.name)}
    folders = {name[: -len(base)] for name in kept if (base := name.rpartition("/")[2]) in (CARD, _INFO, _DICT)}
    contents: dict[str, Files] = defaultdict(dict)
    for name, source in kept.items():
        for start in (0, *(slash.end() for slash in re.finditer("/", name))) if folders else ():
            if name[:start] in folders:
                contents[name[:start]][name[start:]] = source
    # The deepest first, so that a card does not take for data what a saved dataset below it has disowned.
    for folder in sorted(folders, key=len, reverse=True):
        files = {path: source for path, source in contents[folder].items() if source.name in kept}
        rows = _saved(files) if files.keys() & {_INFO, _DICT} else None
        if CARD in files:
            cloned = _cloned(files if rows is None else rows | {CARD: files[CARD]}, folder, find)
            rows = rows if cloned is None else cloned
        if rows is not None:
            for source in files.values():
                del kept[source.name]
            kept |= {source.name: source for source in rows.values()}
    return list(kept.values())


def refuse_pointers(sources: Iterable[Source]) -> None:
    """A clone that was made without Git LFS has a few lines in place of each large file."""
    for source in sources:
        if source.file.size in _POINTER_BYTES and (source.named or source.suffix in DATA_SUFFIXES):
            with source.file.open() as stream:
                if stream.read(len(_POINTER)) == _POINTER:
                    raise UserError(
                        f"{source.file.location} is a Git LFS pointer, and not the file itself; "
                        "run `git lfs pull` in the clone"
                    )


def _saved(files: Files) -> Files | None:
    """`state.json` names a saved dataset's files. Any others are left from an earlier save."""
    if _STATE not in files:
        others = {path: source for path, source in files.items() if path not in (_INFO, _DICT)}
        return others if layout.of_kind(["arrow"], files) else None
    state = files[_STATE].file
    try:
        names = [str(each["filename"]) for each in orjson.loads(layout.read_text(state))["_data_files"]]
    except (ValueError, LookupError, TypeError) as error:
        raise UserError(f"{state.location} does not list a saved dataset's files") from error
    if missing := set(names) - files.keys():
        raise MissingInput(f"{state.location} names the file {min(missing)}, which is missing")
    return {name: files[name] for name in names}


def _cloned(files: Files, folder: str, find: Find) -> Files | None:
    """The files of all configs and splits, if the folder's README.md is a dataset's card."""
    data, card = layout.data_files(files), files[CARD].file
    if folder and not layout.of_kind(DATA_SUFFIXES, data):  # Spares reading each README.md of a large site.
        return None
    try:
        metadata = layout.front_matter(card)
    except UserError:
        metadata = {}
    if not (_CARD_KEYS & metadata.keys() or _is_bare_clone(files, data, metadata, find(folder + _ATTRIBUTES))):
        return None
    configs = layout.declared_configs(metadata, card.location).values()
    rows = layout.as_rows(split for config in configs for split in config.splits(files).values())
    found = {source.name.removeprefix(folder): source for source in rows or layout.as_rows([data])}
    others = layout.of_kind({*DATA_SUFFIXES, *PAGE_SUFFIXES}, files).keys() - found.keys()
    if left_out := sorted(path for path in others if not layout.is_metadata(path)):
        more = f" and {len(left_out) - 1:,} more" if left_out[1:] else ""
        warn_once(f"the dataset of {card.location} leaves out {left_out[0]}{more}; to read a file anyway, name it")
    return found


def _is_bare_clone(files: Files, data: Files, metadata: dict[str, Any], attributes: File | None) -> bool:
    """Whether tables, with no page but the README.md, bear some other mark of the Hub."""
    pages = (path for path in layout.of_kind(PAGE_SUFFIXES, files) if not layout.is_metadata(path))
    if any(pages) or not layout.of_kind(TABLE_SUFFIXES, data):
        return False
    return bool(
        (_COMMON_KEYS & metadata.keys() and "title" not in metadata)
        or _OLD_INFO in files
        or any(map(layout.SHARD.fullmatch, data))
        or (attributes and "filter=lfs" in layout.read_text(attributes))
    )
