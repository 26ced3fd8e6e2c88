"""What tools and operating systems leave in a folder, which is no document."""

import re

_FOLDER = re.compile(r"\..*|__MACOSX|__pycache__|_temporary|_delta_log|_spark_metadata", re.DOTALL)
_FILE = re.compile(
    r"""
    \..* | ~\$.* | .*~ | thumbs\.db | desktop\.ini | .*_\$folder\$
    | .*\.(crc|md5|sha1|sha256) | (md5|sha1|sha256)sums(\.txt)?
    | _[^.]* | _(success|manifest|metadata)\..*  # Markers. A site's _index.md is a page.
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def is_clutter_folder(name: str) -> bool:
    return _FOLDER.fullmatch(name) is not None


def is_clutter(relative_path: str) -> bool:
    *folders, name = relative_path.split("/")
    return _FILE.fullmatch(name) is not None or any(map(is_clutter_folder, folders))
