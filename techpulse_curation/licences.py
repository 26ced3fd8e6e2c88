"""Short names for licences, which people spell in many ways."""

import re
from functools import lru_cache

LICENCE = "licence"
"""The column that holds a document's licence."""

_CREATIVE_COMMONS = re.compile(
    r"(?:creativecommons\.org/licenses/|\bcc[ _-]|creative commons )(by|attribution)\b([a-z\d .,–-]{0,60})"
)
_TERMS = {"nc": r"\bnc\b|non-?commercial", "sa": r"\bsa\b|share[ -]?alike", "nd": r"\bnd\b|no[ -]?deriv"}
_OTHERS = {
    "cc0": r"publicdomain/zero|\bcc[ -]?0\b",
    "public-domain": r"creativecommons\.org/(?:licenses/)?publicdomain|^public domain$",
    "gfdl": r"\bg?fdl\b|gnu free documentation",
    "agpl": r"\bagpl",
    "lgpl": r"\blgpl",
    "gpl": r"\bgpl",
    "apache": r"apache\.org/licenses|\bapache[ -](?:2|licen)",
    "mit": r"licenses?/mit\b|^(?:the )?mit(?: licen[cs]e|$)",
    "bsd": r"licenses?/bsd|^bsd(?:[ -]\d| licen[cs]e|$)",
    "ogl": r"open.government.licen",
}


def short_name(stated: str) -> str | None:
    """From its address or its name, without the version: `cc-by-sa` for CC BY-SA 4.0."""
    stated = stated[:1000].lower().replace("_", "-")
    if found := _CREATIVE_COMMONS.search(stated):
        return "-".join(["cc-by", *(term for term, pattern in _TERMS.items() if re.search(pattern, found[2]))])
    return next((name for name, pattern in _OTHERS.items() if re.search(pattern, stated)), None)


def is_licence_column(name: str) -> bool:
    """As `license` and `metadata.licence` are."""
    return name.rpartition(".")[2].lower() in (LICENCE, "license")


@lru_cache(maxsize=1024)
def sole_short_name(stated: str) -> str | None:
    """None also for `MIT AND SSPL-1.0`, of which no one name tells the terms."""
    return None if re.search(r"\sand\s|[,;+&]\s", stated, re.IGNORECASE) else short_name(stated)
