"""The words of a page, with their places. PDFium's own order of lines is that of the file, and is not used."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from ctypes import c_double, c_int, c_void_p, cast, create_string_buffer
from itertools import repeat
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as api

from techpulse_curation.text.raw.formats.pdf.lines import RIGHT_TO_LEFT, PlacedWord, Sheet, is_right_to_left

# PDFium gives a hyphen at the end of a line as U+0002, with no space after it. Other control codes may be letters.
_WORD = re.compile(r"(?:[^ \t\n\r\x02\xa0\u2000-\u200a\u3000]|\r(?!\n))++\x02?|\x02")
_MONOSPACED = re.compile(r"mono(?!type)|monl|courier|consol|menlo|monaco|typewriter|code(?!c)|tt\d|xtt|cursor", re.I)
_BOLD = re.compile(r"bold|black|demi|medi\b|bx|T?B$", re.I)
_FIXED_PITCH = 1
_NO_LETTER = re.compile("[\0\x01\x03-\x08\x10-\x1a\ue000-\uf8ff\ufffd]")

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# Where TeX's two encodings have them. Its bitmap fonts come with no map to Unicode.
_TEX_LIGATURES = {
    first + at: each for first in (0x0B, 0x1B) for at, each in enumerate(("ff", "fi", "fl", "ffi", "ffl"))
}
_SYMBOL_BULLETS = dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8), "•")
_INVISIBLE = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFE, 0xFFFF))
_PLAIN = _INVISIBLE | _LIGATURES | _SYMBOL_BULLETS | {0x02: "-", 0x2010: "-"}
_ACCENTS = dict(zip("`´¨ˆ˜ˇ˘˚¸", "\u0300\u0301\u0308\u0302\u0303\u030c\u0306\u030a\u0327", strict=True))
# Older TeX files draw an accent, and then its letter.
_ACCENT_FIRST = re.compile("([´¨ˆ˜ˇ˘˚¸]|(?<=[a-z-])`(?=[aeiou]))([aceinouyzıACEINOUYZ])")
_TWO_LETTERS = re.compile("[a-z]{2}")

# A stamp in the margin or a chart's label has fewer, and a table on its side has more.
_FEWEST_TURNED_WORDS = 60


class PageWords(NamedTuple):
    sheets: list[Sheet]
    """One for each direction in which there is much text, the main one first."""
    stamps: int
    """In how many other directions there was text."""
    unmapped: int
    """How many characters were left out, because their font does not say what they are."""


class _Typeface(NamedTuple):
    size: float
    degrees: int
    is_monospaced: bool
    is_bold: bool
    font: int | None


def page_words(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> PageWords:
    found = list(_words(text.raw))
    unmapped = _unmapped_fonts(found)
    by_direction, lost = defaultdict(list), 0
    for word, face, _ in found:
        if face.font in unmapped:
            lost += len(word.text)
        elif word.text.isascii() and word.text.isprintable() and "`" not in word.text:
            by_direction[face.degrees].append(word)
        elif spelt := _spelt(word.text):
            by_direction[face.degrees].append(word._replace(text=spelt))
    directions = sorted(by_direction.items(), key=lambda each: -len(each[1]))
    kept = directions[:1] + [each for each in directions[1:] if len(each[1]) >= _FEWEST_TURNED_WORDS]
    return PageWords([_sheet(page, *each) for each in kept], len(directions) - len(kept), lost)


def _words(text: object) -> Iterator[tuple[PlacedWord, _Typeface, bool]]:
    """The flag marks a word with no map to Unicode. Calls are slow, so only three of its letters are asked about."""
    count = api.FPDFText_CountChars(text)
    characters = "".join(map(chr, map(api.FPDFText_GetUnicode, repeat(text), range(count))))
    first, last, x, y = api.FS_RECTF(), api.FS_RECTF(), c_double(), c_double()
    faces: dict[bytes, _Typeface] = {}
    spans = [found.span() for found in _WORD.finditer(characters)][::-1]
    while spans:
        start, stop = spans.pop()
        middle = (start + stop - 1) // 2  # Either end may be a raised mark.
        run = api.FPDFText_GetTextObject(text, middle)
        if not (face := faces.get(key := bytes(run))):
            face = faces[key] = _typeface(text, middle, run)
        api.FPDFText_GetLooseCharBox(text, start, first)
        api.FPDFText_GetLooseCharBox(text, stop - 1, last)
        api.FPDFText_GetCharOrigin(text, middle, x, y)
        left, right, baseline = min(first.left, last.left), max(first.right, last.right), -y.value
        drift = abs(first.bottom - last.bottom)
        if face.degrees:
            corners = [(left, min(first.bottom, last.bottom)), (right, max(first.top, last.top))]
            left, right = sorted(_upright(*corner, face.degrees)[0] for corner in corners)
            baseline, drift = _upright(x.value, y.value, face.degrees)[1], 0
        if stop - start > 1 and (drift > face.size > 2 or right - left > 1.5 * face.size * (stop - start) > 30):
            spans += (middle + 1, stop), (start, middle + 1)  # PDFium left out the space between two places.
        elif math.isfinite(left + right + baseline + face.size) and face.size:
            letters = characters[start:stop]
            if not letters.isascii() and first.left < (x.value if middle > start else last.left):
                letters = RIGHT_TO_LEFT.sub(lambda run: run[0][::-1], letters)  # PDFium turns only some round.
            is_after_space = characters[start - 1 : start] == " "
            word = PlacedWord(
                left, right, baseline, face.size, letters, face.is_monospaced, face.is_bold, is_after_space
            )
            yield word, face, api.FPDFText_HasUnicodeMapError(text, middle) == 1


def _typeface(text: object, index: int, run: object) -> _Typeface:
    matrix, flags, buffer = api.FS_MATRIX(), c_int(), create_string_buffer(128)
    api.FPDFText_GetMatrix(text, index, matrix)
    api.FPDFText_GetFontInfo(text, index, buffer, len(buffer), flags)
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    size = api.FPDFText_GetFontSize(text, index)
    degrees = round(math.degrees(math.atan2(matrix.b * size, matrix.a * size)) / 10) * 10 % 360
    return _Typeface(
        round(abs(size) * math.hypot(matrix.c, matrix.d), 1),
        degrees,
        bool(flags.value & _FIXED_PITCH or _MONOSPACED.search(name)),
        bool(_BOLD.search(name)),
        cast(api.FPDFTextObj_GetFont(run), c_void_p).value,
    )


def _upright(x: float, y: float, degrees: int) -> tuple[float, float]:
    """How far along and how far down a point is, for text that runs in this direction."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cosine + y * sine, x * sine - y * cosine


def _unmapped_fonts(found: list[tuple[PlacedWord, _Typeface, bool]]) -> set[int | None]:
    """Without a map PDFium gives the font's own codes. Those of many older files are ASCII, and read well."""
    texts, doubts = defaultdict(list), Counter[int | None]()
    for word, face, is_unmapped in found:
        texts[face.font].append(word.text)
        doubts[face.font] += is_unmapped or _NO_LETTER.search(word.text) is not None
    doubtful = {font: "".join(texts[font]) for font, count in doubts.items() if 2 * count > len(texts[font])}
    return {font for font, text in doubtful.items() if len(text) > 20 + 5 * len(_TWO_LETTERS.findall(text))}


def _spelt(text: str) -> str:
    if _TWO_LETTERS.search(text):
        text = text.translate(_TEX_LIGATURES)
    text = text.translate(_PLAIN).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = _ACCENT_FIRST.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text)
    return unicodedata.normalize("NFC", text)


def _sheet(page: pdfium.PdfPage, degrees: int, words: list[PlacedWord]) -> Sheet:
    left, bottom, right, top = page.get_bbox()
    upper, lower = sorted((_upright(left, top, degrees)[1], _upright(right, bottom, degrees)[1]))
    if 2 * sum(is_right_to_left(word.text) for word in words) > len(words):  # Mirrored, it is laid out like any other.
        words = [word._replace(left=-word.right, right=-word.left, is_mirrored=True) for word in words]
    return Sheet(words, upper, lower)
