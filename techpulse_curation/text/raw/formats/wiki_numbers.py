"""The templates that stand for numbers, quantities and dates."""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any

from techpulse_curation.text.raw.formats.wiki_calls import TemplateCall
from techpulse_curation.text.raw.formats.wiki_notation import raised

# Not `calendar`'s, which follow the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_LONG_NUMBER = re.compile(r"([-−+]?)([1-9][0-9]{3,30})(\.[0-9]*)?")
_NUMBER = re.compile(r"[-−+]?\.?\d[\d,./+e-]*")
_RANGES = {
    **{word: f" {word} " for word in ("to", "and", "or", "by", "×", "±", "+")},
    **{"-": "–", "–": "–", "to(-)": " to ", "and(-)": " and ", "x": " × ", "xx": " × ", "*": "×", "+/-": " ± "},
    ",": ", ",
}
_UNITS = {
    **{"C": "°C", "F": "°F", "C-change": "°C", "F-change": "°F", "sqmi": "sq mi", "sqft": "sq ft", "sqkm": "km²"},
    **{"cuft": "cu ft", "cuin": "cu in", "cumi": "cu mi", "acre": "acres", "oilbbl": "barrels", "kmh": "km/h"},
    **{"USgal": "US gal", "impgal": "imp gal", "LT": "long tons", "ST": "short tons", "um": "μm"},
    **{"PD/sqmi": "per sq mi", "PD/km2": "per km²", "PD/sqkm": "per km²"},
    **{"oilbbl/d": "barrels per day", "koilbbl/d": "thousand barrels per day", "Moilbbl/d": "million barrels per day"},
    **{"Moilbbl": "million barrels", "Goilbbl": "billion barrels", "Tcuft": "trillion cu ft"},
}
_SCALES = {"e3": "thousand ", "e6": "million ", "e9": "billion ", "e12": "trillion "}
_POWER = re.compile(r"(?<=[a-z])\^?(-?[23])\b")
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}
_ARITHMETIC = re.compile(r"([-+*/(). 0-9]{1,200})(?:round *(-?[0-9]{1,2}))?")


def grouped(call: TemplateCall, number: str) -> str:
    """Other languages set thousands apart in other ways, so there a number stays as it was typed."""
    found = call.page.is_english and _LONG_NUMBER.fullmatch(number)
    return f"{found[1]}{int(found[2]):,}{found[3] or ''}" if found else number


def quantity(call: TemplateCall) -> str:
    """As the author gave it, such as `3 to 5 km` or `6 ft 2 in`, without its conversion."""
    parts, at = [grouped(call, call[1])], 2
    while call[at] in _RANGES:
        parts += _RANGES[call[at]], grouped(call, call[at + 1])
        at += 2
    parts += " ", _unit(call[at])
    while _NUMBER.fullmatch(call[at + 1]) and call[at + 2].isalpha():
        parts += " ", call[at + 1], " ", _unit(call[at + 2])
        at += 2
    return "".join(parts).strip()


def _unit(code: str) -> str:
    scale = next((each for each in _SCALES if code.startswith(each)), "")
    code = code.removeprefix(scale)
    return _SCALES.get(scale, "") + (_UNITS.get(code) or _POWER.sub(lambda power: raised(power[1]), code))


def measurement(call: TemplateCall) -> str:
    if call[2] in _RANGES:
        error = _RANGES[call[2]] + call[3]
    elif call[3]:
        error = f" +{call[2].lstrip('+')} −{call[3].lstrip('-−')}"
    else:
        error = f" ± {call[2]}" if _NUMBER.fullmatch(call[2]) else call[2]
    power = call["e"] and f"{'×' * bool(call[1])}10{raised(call['e'])}"
    unit, per = _unit(call.first("u", "ul")), _unit(call.first("up", "upl"))
    return f"{call['p']}{call[1]}{error}{power}{call['s']} {unit}{per and '/'}{per}".strip()


def fraction(call: TemplateCall) -> str:
    *whole, above, below = ["1", call[1]] if call.count < 2 else call.values[:3]
    above, below = (f"({part})" if re.search(r"[\s+−-]", part[1:]) else part for part in (above, below))
    gap = " " * call.before[-1:].isdigit()  # Or one and a half would read as eleven halves.
    return gap + " ".join([*whole, f"{above}/{below}"]) if below else "/"


def arithmetic(call: TemplateCall) -> str:
    if found := _ARITHMETIC.fullmatch(call[0]):
        with suppress(SyntaxError, KeyError, ArithmeticError):
            value = _evaluated(ast.parse(found[1].strip(), mode="eval").body)
            return f"{round(value, int(found[2])) if found[2] else value:.14g}"
    return ""


def _evaluated(node: Any) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    function = _OPERATORS[type(getattr(node, "op", None))]
    return function(*map(_evaluated, (node.left, node.right) if isinstance(node, ast.BinOp) else (node.operand,)))


def density(call: TemplateCall) -> str:
    with suppress(ValueError, ArithmeticError):
        return f"{float(call[1]) / float(call[2]):.1f}/{_unit(call[3])}"
    return ""


def coordinates(call: TemplateCall) -> str:
    if call["display"] in ("title", "t"):
        return ""
    parts = [part for part in call.values[:8] if ":" not in part]
    ends = [at for at, part in enumerate(parts) if part in ("N", "S", "E", "W")]
    if len(ends) != 2:
        return ", ".join(parts[:2])
    halves = parts[: ends[0] + 1], parts[ends[0] + 1 : ends[1] + 1]
    return " ".join("".join(map(operator.add, half[:-1], "°′″")) + half[-1] for half in halves)


def day(call: TemplateCall) -> str:
    """From a year, a month and a day, of which the last ones may be missing."""
    year, month, number = call[1], call[2], call[3].lstrip("0")
    if re.fullmatch("0?[1-9]|1[0-2]", month):
        month = MONTHS[int(month) - 1]
    if number and (call["df"].lower() == "us" or call["mf"]):
        return f"{month} {number}, {year}"
    return " ".join(filter(None, (number, month, year)))


def as_of(call: TemplateCall) -> str:
    words = "" if call["bare"] else "Since" if call["since"] else "As of"
    parts = (words.lower() if call["lc"] else words, call["pre"], day(call))
    return call["alt"] or " ".join(filter(None, parts)) + call["post"]


def age(call: TemplateCall) -> str:
    start, end = _date(call, 1), _date(call, 4) if call[4] else call.page.saved
    return str(end.year - start.year - ((end.month, end.day) < (start.month, start.day))) if start and end else ""


def _date(call: TemplateCall, at: int) -> date | None:
    with suppress(ValueError, OverflowError):
        return date(int(call[at]), int(call[at + 1] or 1), int(call[at + 2] or 1))
    return None
