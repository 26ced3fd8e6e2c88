"""Finds the datasets among a folder's files: clones of the Hub's repositories, and what `save_to_disk` wrote."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

import orjson

from techpulse_curation.errors import MissingInput, UserError
from techpulse_curation.sources import dataset_layout as layout
from techpulse_curation.sources.dataset_layout import CARD, DATA_SUFFIXES, PAGE_SUFFIXES, TABLE_SUFFIXES, Files
from techpulse_curation.sources.files import File, Source

Find = Callable[[str], File | None]
"""Gives a file by its name below the input, even a hidden one."""

_STATE, _INFO, _DICT = "state.json", "dataset_info.json", "dataset_dict.json"
_ATTRIBUTES, _OLD_INFO = ".gitattributes", "dataset_infos.json"
# A page of documentation has none of the first, but may have the second.
_CARD_KEYS = frozenset(
    """annotations_creators configs dataset_info language_creators multilinguality pretty_name size_categories
    source_datasets task_categories task_ids""".split()  # noqa: SIM905
)
_COMMON_KEYS = frozenset(("language", "license", "tags"))

LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_POINTER_BYTES = range(120, 160)


def without_metadata(sources: Iterable[Source], find: Find, media: Collection[str] = ()) -> list[Source]:
    """Of each dataset, only the files that hold rows. All other files stay."""
    kept = {source.name: source for source in sources if not layout.CACHE.fullmatch(source.name)}
    for files in _folders_with((_INFO, _DICT), kept).values():
        for path in _saved_metadata(files):
            kept.pop(files[path].name, None)
    # The outermost first, since its card speaks for all that lies below.
    for folder, files in sorted(_folders_with((CARD,), kept).items()):
        if files[CARD].name in kept and (rows := _cloned(files, folder, find, media)) is not None:
            for source in files.values():
                kept.pop(source.name, None)
            kept |= {source.name: source for source in rows}
    return list(kept.values())


def refuse_pointers(sources: Iterable[Source], media: Collection[str] = ()) -> None:
    """A clone that was made without Git LFS has a few lines in place of each large file."""
    for source in sources:
        if source.file.size in _POINTER_BYTES and (
            source.named or source.suffix in DATA_SUFFIXES or source.suffix in media
        ):
            with source.file.open() as stream:
                if stream.read(len(LFS_POINTER)) == LFS_POINTER:
                    raise UserError(
                        f"{source.file.location} is a Git LFS pointer, and not the file itself; "
                        "run `git lfs pull` in the clone"
                    )


def _folders_with(names: Collection[str], files: Files) -> dict[str, Files]:
    """All that lies below each folder that has such a file. A folder's name ends with a slash, or is empty."""
    places = (path.rpartition("/") for path in files)
    folders: dict[str, Files] = {folder + slash: {} for folder, slash, name in places if name in names}
    for path, source in files.items() if folders else ():
        for start in (0, *(slash.end() for slash in re.finditer("/", path))):
            if path[:start] in folders:
                folders[path[:start]][path[start:]] = source
    return folders


def _saved_metadata(files: Files) -> set[str]:
    """And the Arrow files that `state.json` does not name, which are left from an earlier save."""
    arrows = layout.of_kind(["arrow"], files).keys()
    if _STATE not in files:
        return files.keys() & {_INFO, _DICT} if arrows else set()
    state = files[_STATE].file
    if not arrows and '"_data_files"' not in layout.read_text(state):
        return set()
    try:
        named = {str(each["filename"]) for each in orjson.loads(layout.read_text(state))["_data_files"]}
    except (ValueError, LookupError, TypeError) as error:
        raise UserError(f"{state.location} does not list a saved dataset's files") from error
    if missing := named - files.keys():
        raise MissingInput(f"{state.location} names the file {min(missing)}, which is missing")
    return (files.keys() & {_STATE, _INFO, _DICT}) | {path for path in arrows - named if "/" not in path}


def _cloned(files: Files, folder: str, find: Find, media: Collection[str]) -> list[Source] | None:
    """The files of all configs and splits, if the folder's README.md is a dataset's card."""
    data, card = layout.data_files(files, media), files[CARD].file
    if folder and not layout.of_kind(DATA_SUFFIXES, data):  # Spares reading each README.md of a large site.
        return None
    try:
        metadata = layout.front_matter(card)
    except UserError:
        metadata = {}
    if not (_CARD_KEYS & metadata.keys() or _is_bare_clone(files, data, metadata, find(folder + _ATTRIBUTES))):
        return None
    configs = layout.declared_configs(metadata, card.location).values()
    rows = layout.as_rows(split for config in configs for split in config.splits(files, media).values())
    rows = rows or layout.as_rows([data])
    layout.warn_of_left_out(f"the dataset of {card.location}", files.values(), rows)
    return rows


def _is_bare_clone(files: Files, data: Files, metadata: dict[str, Any], attributes: File | None) -> bool:
    """Whether tables, with no page but the README.md, bear some other mark of the Hub."""
    pages = (path for path in layout.of_kind(PAGE_SUFFIXES, files) if not layout.is_metadata(path))
    if any(pages) or not layout.of_kind(TABLE_SUFFIXES, data):
        return False
    if _OLD_INFO in files or any(map(layout.SHARD.fullmatch, data)):
        return True
    # Any repository may bear the other marks, so they count only where a clone's rules would lose nothing.
    if any(not (path in data or layout.is_aside(path)) for path in files):
        return False
    is_card = _COMMON_KEYS & metadata.keys() and "title" not in metadata
    return bool(is_card or (attributes and "filter=lfs" in layout.read_text(attributes)))
