"""What a template shows, if it stands for words or numbers. A dump's articles come without their templates' code."""

import re
from collections.abc import Callable

from langcodes.data_dicts import TERRITORY_REPLACEMENTS

from techpulse_curation.text.raw.formats import wiki_numbers as numbers
from techpulse_curation.text.raw.formats.wiki_calls import TemplateCall
from techpulse_curation.text.raw.formats.wiki_notation import formula, inline_code, lowered, raised

Wording = Callable[[TemplateCall], str]

UNKNOWN_NUMBER = "\x12"
"""Stands for what only the wiki's own data could tell. No page holds this character."""

_FIXED = {
    **dict.fromkeys(("nbsp", "spaces", "space", "thinsp", "hsp", "sp", "em space", "en space", "break", "br"), " "),
    **dict.fromkeys(("snd", "snds", "spnd", "spaced ndash", "spaced en dash", "dash"), " – "),
    **dict.fromkeys(("ndash", "en dash", "endash", "--"), "–"),
    **dict.fromkeys(("mdash", "mdashb", "em dash", "emdash"), "—"),
    **dict.fromkeys(("dot", "·", "middot", "bull", "•"), " · "),
    **{"'": "'", "`": "'", "'s": "'s", "' \"": "'\"", "\" '": "\"'", '-"': '"', "-'": "'", "=": "=", "!": "|"},
    **{"pipe": "|", "colon": ":", "nbhyph": "-", "minus": "−", "times": "×", "pi": "π", "tau": "τ", "eqm": "⇌"},
    **{"deg": "°", "degree": "°", "okina": "ʻ", "dagger": "†", "co2": "CO₂", "h2o": "H₂O", "o2": "O₂"},
    **{"tex": "TeX", "latex": "LaTeX", "c sharp": "C#", "ellipsis": "…", "...": " … "},
}
_CURRENCIES = {
    **{"us$": "US$", "usd": "US$", "us dollar": "US$", "a$": "A$", "aud": "A$", "au$": "A$", "cad": "CA$"},
    **{"ca$": "CA$", "c$": "CA$", "nz$": "NZ$", "nzd": "NZ$", "hk$": "HK$", "hkd": "HK$", "sgd": "S$", "brl": "R$"},
    **{"gbp": "£", "£": "£", "eur": "€", "euro": "€", "€": "€", "jpy": "¥", "yen": "¥", "¥": "¥", "cny": "CN¥"},
    **{"inr": "₹", "inrconvert": "₹", "krw": "₩", "rub": "₽", "chf": "CHF ", "sek": "SEK ", "nok": "NOK "},
}
_PREFIXES = {
    **dict.fromkeys(("circa", "c.", "ca."), "c. "),
    **{"floruit": "fl. ", "fl.": "fl. ", "died-in": "d. ", "born-in": "b. ", "us patent": "U.S. patent "},
    **{name.lower(): f"{name} " for name in ("ISBN", "ISSN", "OCLC", "RFC", "AD")},
    **{"ietf rfc": "RFC ", "cve": "CVE-", "u+": "U+"},
}
_SHIPS = "hms uss hmas hmcs hmnzs hmt usns uscgc uscs ss rms ms mv sms ins ps rv rfa"
_SIGNS = {"flat": "♭", "b": "♭", "sharp": "♯", "#": "♯", "natural": "♮", "doubleflat": "𝄫", "doublesharp": "𝄪"}

# A citation or a maintenance tag follows a whole statement, and so never one of these words.
_WANTS_A_WORD = re.compile(
    r"\b(?:an?|the|of|in|by|to|for|from|with|at|as|than|about|between|is|are|was|were|called|named|pronounced) \Z"
)
_NEVER_WORDS = re.compile(
    r"cit|ref|note|harv|sfn|efn|box|nav|bar\b|stub|icon|anchor|inline|needed|span|source|verif|clarif|dubious|disput"
    r"|vague|weasel|updat|explain|defin|specif|quantif|fix|dead|link|image|file|map|page|\bwh|\bby\b|[?:]|-$"
    r"|\A(?:r|rp|cn|fact|or|pov|fn|huh|tag|main|see.*|further|color sample)\Z"
)
_PRONUNCIATION = re.compile(r"ipac?-.+|respell")
_WORDS_OR_NUMBER = re.compile(r"(?!.*://)[^\n]{1,100}")


def wording(call: TemplateCall) -> str:
    if call.name in _FIXED:
        return _FIXED[call.name]
    if known := _WORDINGS.get(call.name):
        return known(call)
    if call.name.startswith(("lang-", "script/")):
        return call.first("text", 1, 2)
    if _PRONUNCIATION.fullmatch(call.name):
        return _pronunciation(call)
    if len(call.name) == 3 and call.written.isupper() and call.name in TERRITORY_REPLACEMENTS:
        return call.written  # A flag, with its country's name.
    is_needed = _WANTS_A_WORD.search(call.before) and call.names == ["1"] and not _NEVER_WORDS.search(call.name)
    return call[1] if is_needed and _WORDS_OR_NUMBER.fullmatch(call[1]) else ""


def _pronunciation(call: TemplateCall) -> str:
    """Mostly an aside in brackets, which the sentence does not need."""
    if not _WANTS_A_WORD.search(call.before):
        return ""
    if call.name.startswith("ipac"):
        sounds = (each for each in call.values if each not in ("lang", "pron", "local", "also", "US", "UK", "icon"))
        return f"/{''.join(sounds).replace('_', ' ')}/"
    return call.joined("-") if call.name == "respell" else f"[{call[2 if call.name == 'ipa' else 1]}]"


def _ship(call: TemplateCall, prefix: str, at: int) -> str:
    """After the name come its number or year, and a code for the parts that are shown."""
    name, number, shown = call[at], call[at + 1], call[at + 2]
    parts = (prefix * (shown not in ("2", "3")), name, f"({number})" * bool(number and shown not in ("2", "6")))
    return " ".join(filter(None, parts))


def _chemical(call: TemplateCall) -> str:
    """Symbols and their counts take turns, and a charge is raised."""
    parts = enumerate(call.values)
    return "".join(raised(part) if part[-1:] in "+-−" else lowered(part) if at % 2 else part for at, part in parts)


def _interlanguage(call: TemplateCall) -> str:
    """The language's code used to come first."""
    return call["lt"] or call[2 if re.fullmatch("[a-z]{2,3}", call[1]) and call[2] else 1]


def _switch(call: TemplateCall) -> str:
    if call.count > 1:  # Cases fall through, which takes the order of the arguments to follow.
        return ""
    return call[call[0]] if call[0] in call.names and call[0] != "0" else call.first("#default", 1)


def _tag(call: TemplateCall) -> str:
    tags: dict[str, Callable[[str], str]] = {"math": formula, "code": inline_code, "nowiki": str}
    return tags[call[0]](call[1]) if call[0] in tags else ""


def _authors(call: TemplateCall) -> str:
    *names, year = call.values or [""]
    return f"{' & '.join(names) if len(names) < 3 else names[0] + ' et al.'} ({year})" if names else year


def _today(part: Callable[..., object]) -> Wording:
    return lambda call: str(part(call.page.saved)) if call.page.saved else ""


def _each(names: str, shown: Wording) -> dict[str, Wording]:
    return dict.fromkeys(map(str.strip, names.split(",")), shown)


_WORDINGS: dict[str, Wording] = {
    # Words with a style, a link or a note.
    **_each(
        """nowrap, nobr, nobreak, no wrap, small, smaller, midsize, big, larger, large, em, strong, bold, nobold,
        noitalic, italic, u, underline, sc1, smallcaps, small caps, var, varserif, dfn, math, mvar, serif,
        abbr, abbrlink, tooltip, nihongo2, nq, nastaliq, unicode, polytonic, not a typo,
        as written, typo, vanchor, visible anchor, flag, flagcountry, flagu, flag+link, ipalink, ipa link,
        ipaslink, ipablink, quote, blockquote, cquote, quotation, bquote, center, centre, overline, mathcal, nts,
        railgauge, track gauge, citation needed span, cn span, clarify span, proper name""",
        lambda call: call.first("text", "quote", 1),
    ),
    **_each(
        "yes, no, partial, maybe, depends, unknown, n/a, free, nonfree, proprietary, won",  # A table's cells.
        lambda call: call[1] or call.name.capitalize().replace("/a", "/A"),
    ),
    **_each(
        "lang, langx, rtl-lang, script, color, colour, sort, w, wikt, wikt-lang, glossary link, resize",
        lambda call: call.first("text", 2, 1),
    ),
    **_each("transl, transliteration, tlit, font color", lambda call: call[call.count]),
    **_each("ipa", lambda call: call[1] if call.count < 2 else _pronunciation(call)),
    **_each("nihongo, nihongo3, nihongo krt", lambda call: call.first(1, 3, 2)),
    **_each("zh, lang-zh, korean", lambda call: call.first("c", "s", "t", "hangul", 1, "p")),
    **_each("ill, illm, interlanguage link, interlanguage link multi", _interlanguage),
    **_each("hlist, ubl, unbulleted list, enum, plainlist, flatlist", lambda call: call.joined(", ")),
    **_each("linktext, sic, chem name", lambda call: call.joined("")),
    **_each("sortname, bibleref, bibleverse", lambda call: f"{call[1]} {call[2]}".strip()),
    **_each("angbr, angle bracket, vr, grapheme", lambda call: f"⟨{call[1]}⟩"),
    **_each("section link, slink", lambda call: f"{call[1]} § {call[2]}".strip(" ")),
    **_each("harvtxt, harvard citation text", _authors),
    **_each("lit, lit., literal translation", lambda call: f"lit. '{call[1]}'"),
    **_each("sc", lambda call: call[call.count].upper()),
    **_each("gloss", lambda call: f"'{call[1]}'"),
    **_each("music", lambda call: f"{call[2]}/{call[3]}" if call[1] == "time" else _SIGNS.get(call[1], "")),
    **_each(", ".join(_PREFIXES), lambda call: (_PREFIXES[call.name] + "–".join(call.values[:2])).strip()),
    **_each(_SHIPS.replace(" ", ","), lambda call: _ship(call, call.name.upper(), 1)),
    **_each("ship", lambda call: _ship(call, call[1], 2)),
    **_each("sclass, sclass2", lambda call: f"{call[1]}-class {call[2]}"),
    # Code.
    **_each("code, mono, tt, kbd, samp, codett, pre2", lambda call: inline_code(call.first("code", 1))),
    **_each("c-lang, cpp, java, python", lambda call: inline_code(call[1])),
    **_each("keypress, key press, key, button, key top", lambda call: call.joined("+")),
    **_each("tag", lambda call: inline_code(f"<{call[1]}>")),
    **_each("man", lambda call: f"{call[2]}({call[1]})"),
    **_each("url", lambda call: call.first(2, 1)),
    **_each("unichar", lambda call: f"U+{call[1]} {call[2].upper()}".strip()),
    # Science.
    **_each("sup, superscript", lambda call: raised(call[1])),
    **_each("sub, subscript", lambda call: lowered(call[1])),
    **_each("su", lambda call: lowered(call["b"]) + raised(call["p"])),
    **_each("tmath", lambda call: formula(call[1])),
    **_each("sqrt, radic", lambda call: f"{raised(call[2])}√{call[1] if call[1].isalnum() else f'({call[1]})'}"),
    **_each("solar mass", lambda call: f"{call[1]} M☉".strip()),
    **_each("abs", lambda call: f"|{call[1]}|"),
    **_each("chem", _chemical),
    **_each("chem2", lambda call: re.sub(r"(?<=[A-Za-z)\]])\d+", lambda count: lowered(count[0]), call.joined(""))),
    **_each("nuclide, nuclide2, simplenuclide", lambda call: f"{call[1]}-{call[2]}"),
    # Numbers and dates.
    **_each("formatnum:", lambda call: numbers.grouped(call, call[0])),
    **_each("format price, formatprice, number, nb", lambda call: numbers.grouped(call, call[1])),
    **_each("nombre, unité, num", lambda call: call.joined()),
    **_each("convert, cvt", numbers.quantity),
    **_each("val", numbers.measurement),
    **_each("frac, sfrac, fraction", numbers.fraction),
    **_each("e, x10^", lambda call: f"×10{raised(call[1])}"),
    **_each("10^", lambda call: f"10{raised(call[1])}"),
    **_each("gaps", lambda call: f"{call.joined()}{call['e'] and '×10'}{raised(call['e'])} {call['u']}".strip()),
    **_each("±, plusminus", lambda call: f"±{call[1]}"),
    **_each("bc, bce, ce", lambda call: f"{call[1]} {call.name.upper()}".strip()),
    **_each(", ".join(_CURRENCIES), lambda call: _CURRENCIES[call.name] + numbers.grouped(call, call[1])),
    **_each("currency", lambda call: f"{numbers.grouped(call, call.first(1, 'amount'))} {call.first(2, 'code')}"),
    **_each("inflation", lambda _: UNKNOWN_NUMBER),
    **_each("pop density", numbers.density),
    **_each("coord", numbers.coordinates),
    **_each(
        """birth date, death date, birth date and age, death date and age, start date, end date, start date and age,
        birth year and age, dts, film date, release date""",
        numbers.day,
    ),
    **_each("date, birth-date, death-date, start-date, end-date", lambda call: call[1]),
    **_each("oldstyledate", lambda call: f"{call[1]} [O.S. {call[3]}] {call[2]}"),
    **_each("reign, r.", lambda call: f"r. {call[1]}–{call[2]}"),
    **_each("as of, asof", numbers.as_of),
    **_each("age, age in years", numbers.age),
    **_each("currentyear", _today(lambda day: day.year)),
    **_each("currentmonthname", _today(lambda day: numbers.MONTHS[day.month - 1])),
    **_each("currentday", _today(lambda day: day.day)),
    # MediaWiki's own.
    **_each("pagename, fullpagename, basepagename", lambda call: call.page.title),
    "lc:": lambda call: call[0].lower(),
    "uc:": lambda call: call[0].upper(),
    "lcfirst:": lambda call: call[0][:1].lower() + call[0][1:],
    "ucfirst:": lambda call: call[0][:1].upper() + call[0][1:],
    "plural:": lambda call: call[1 if call[0] == "1" else call.count],
    **_each("#formatdate:, #dateformat:", lambda call: call[0]),
    "#if:": lambda call: call[1 if call[0] else 2],
    "#ifeq:": lambda call: call[2 if call[0] == call[1] else 3],
    "#switch:": _switch,
    "#expr:": numbers.arithmetic,
    "#tag:": _tag,
}
