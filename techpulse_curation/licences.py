"""Short names for licences, which people spell in many ways."""

import re
from functools import lru_cache

LICENCE = "licence"
"""The column that holds a document's licence."""

_CREATIVE_COMMONS = re.compile(
    r"(?:creativecommons\.org/licenses/|\bcc[ -]|creative commons[ :-]+)(by|attribution)\b([a-z\d .,()/-]{0,80})"
)
_TERMS = {"nc": r"\bnc\b|non[ -]?commercial", "sa": r"\bsa\b|share[ -]?alike", "nd": r"\bnd\b|no[ -]?deriv"}
_OTHERS = {
    "cc0": r"publicdomain/zero|\bcc[ -]?0\b",
    "public-domain": r"creativecommons\.org/(?:licenses/)?publicdomain|^public domain$",
    "gfdl": r"\bg?fdl\b|gnu free documentation",
    "agpl": r"\bagpl|affero general public",
    "lgpl": r"\blgpl|(?:lesser|library) general public",
    "gpl": r"\bgpl|general public licen",
    "apache": r"apache\.org/licenses|\bapache[ -](?:2|licen)",
    "mit": r"licenses?/mit\b|^(?:the )?mit(?: licen[cs]e|$)",
    "bsd": r"licenses?/bsd|^bsd(?:[ -]\d| licen[cs]e|$)",
    "ogl": r"open.government.licen",
}


def short_name(stated: str) -> str | None:
    """From its address or its name, without the version: `cc-by-sa` for CC BY-SA 4.0."""
    stated = re.sub("[_‐-―−]", "-", " ".join(stated[:1000].lower().split()))
    if found := _CREATIVE_COMMONS.search(stated):
        return "-".join(["cc-by", *(term for term, pattern in _TERMS.items() if re.search(pattern, found[2]))])
    return next((name for name, pattern in _OTHERS.items() if re.search(pattern, stated)), None)


def is_licence_column(name: str) -> bool:
    """As `license` and `metadata.licence` are."""
    return name.rpartition(".")[2].lower() in (LICENCE, "license")


@lru_cache(maxsize=1024)
def short_names(stated: str) -> frozenset[str]:
    """Of each licence that one may choose. `MIT AND SSPL-1.0` has none, since no one name tells its terms."""
    if re.search(r"\sand\s|[;&]|\s\+\s|,(?!\s*(?:v|\d))", stated, re.IGNORECASE):
        return frozenset()
    return frozenset(filter(None, (short_name(each.strip("() ")) for each in re.split(r"(?i)\sor\s", stated))))
