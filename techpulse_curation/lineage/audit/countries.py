"""The country that a host's suffix names. That is where a name was registered, and not where anyone lives."""

from functools import cache
from pathlib import Path

# Sold to the whole world for how they read, as in `itch.io` and `bit.ly`.
_GENERIC = frozenset(
    "ac ad ai as bz cc cd cf co cx dj fm ga gg gl gq im io la ly me ml ms nu pw sc sh so sr st tk to tv vc ws".split()  # noqa: SIM905
)
_GENERIC_HOSTS = ("docs.rs", "lib.rs", "youtu.be")
# Under these, even such a suffix is used at home: `gov.ai`, `com.co`.
_NATIONAL = frozenset({"ac", "co", "com", "edu", "gob", "gouv", "gov", "mil", "net", "org"})
_IN_OTHER_SCRIPTS = {
    "рф": "ru",
    "укр": "ua",
    "срб": "rs",
    "中国": "cn",
    "台灣": "tw",
    "한국": "kr",
    "भारत": "in",
    "مصر": "eg",
}


def country_of(host: str) -> str | None:
    """As in `Nigeria (.ng)`."""
    *below, suffix = host.split(".")
    is_generic = suffix in _GENERIC and not (len(below) > 1 and below[-1] in _NATIONAL)
    return None if is_generic or not below or f"{below[-1]}.{suffix}" in _GENERIC_HOSTS else _countries().get(suffix)


@cache
def _countries() -> dict[str, str]:
    _, *lines = Path(__file__).with_name("countries.txt").read_text(encoding="utf-8").splitlines()
    named = {suffix: f"{name} (.{suffix})" for suffix, name in (line.split(" ", 1) for line in lines)}
    return named | {suffix.encode("idna").decode(): named[usual] for suffix, usual in _IN_OTHER_SCRIPTS.items()}
