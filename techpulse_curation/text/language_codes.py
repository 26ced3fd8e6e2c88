"""One spelling for each language, whether it comes from a recipe, CLD2, lid.176 or GlotLID."""

from collections.abc import Iterable
from functools import cache

# The standard prefers the keys, but both default models say the values.
_USUAL = {"nb": "no", "fil": "tl"}
# Valid codes all the same: Allar, Anyin and "undetermined".
_NOT_MEANT = ("all", "any", "und")


def parse_languages(typed: Iterable[object]) -> list[str]:
    # YAML reads Norwegian's code, `no`, as false.
    return sorted({parse_language("no" if code is False else str(code)) for code in typed})


def parse_language(typed: str) -> str:
    """Accepts `en`, `EN`, `en-US`, `en_GB` and `eng_Latn` alike."""
    from langcodes import tag_is_valid

    if not tag_is_valid(typed.strip()) or typed.strip().lower() in _NOT_MEANT:
        raise ValueError(f"{typed!r} is not a language code; use ISO 639 codes such as en or de, or [] to keep all")
    return standard_code(typed.strip())


@cache
def standard_code(label: str) -> str:
    """The shortest ISO 639 code, without script or region. A label that is no language tag stays as it is."""
    from langcodes import Language, LanguageTagError

    try:
        code = Language.get(label).prefer_macrolanguage().language or label
    except LanguageTagError:
        return label
    return _USUAL.get(code, code)
