"""Tells which texts are Markdown or reStructuredText. Any other text is left as it is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store import Mask

MARKDOWN, MDX, RST = "markdown", "mdx", "rst"
UNNAMED = "unnamed"
"""No name says what it is, but it may begin with front matter."""
UNNAMED_RST = "unnamed rst"
"""It stays as it is, but may be a copy of reStructuredText that was taken down."""

_SUFFIXES = {RST: "rst|rest", MDX: "mdx", MARKDOWN: "md|markdown|mdown|mkd|qmd|rmd"}
_PACKED = r"(?:\.txt)?(?:\.(?:gz|zstd?|bz2|xz))?"  # Sphinx publishes its sources as .rst.txt.
_NOT_A_HOST = r"^(?:[^:]*|[a-z]:.*|[^/]*(?:/[^/].*)?|.*://[^/]*/.*)"  # https://gov.md is a site.
_PATH_COLUMN = r'"(?:file_?|repo_?)?(?:path|file|file_?name)":"[^"]*'
_FRONT_MATTER = r"^\x{feff}?\s*(?:---|\+\+\+)[ \t]*[\r\n]"
_RST_MARKUP = r"(?m)^\s*\.\. [\w:-]+::|:\w+:`|^(?:={4,}|-{4,}|~{4,})\r?$"


def syntaxes(documents: pa.Table, among: Mask, for_takedowns: bool) -> dict[int, str]:
    """By row, in order. A name is a `source_id`, a URL, or a carried column such as `path`."""

    def matches(column: str, pattern: str) -> Mask:
        return np.asarray(pc.match_substring_regex(documents[column], pattern).fill_null(False))

    def named(suffixes: str) -> Mask:
        end = rf"\.(?:{suffixes}){_PACKED}"
        in_names = (matches(column, f"(?i){_NOT_A_HOST}{end}$") for column in ("source_id", "url"))
        return np.any([*in_names, matches("carried", f'(?i){_PATH_COLUMN}{end}"')], axis=0)

    if not among.any():
        return {}
    tests = {syntax: named(suffixes) for syntax, suffixes in _SUFFIXES.items()}
    tests[UNNAMED] = matches("text", _FRONT_MATTER)
    if for_takedowns:
        tests[UNNAMED_RST] = matches("text", _RST_MARKUP)
    chosen = np.select([*tests.values()], [*tests], "")
    return {row: str(chosen[row]) for row in np.flatnonzero(among & (chosen != "")).tolist()}
