"""The kinds of character. Every character is of one kind."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.text import characters

# The order matters: kernels test for groups of kinds by range. Numba compiles these into `words.py`.
LOWER, UPPER, CASELESS, HANGUL = range(4)
# Letters of scripts without spaces. Lao is `THAI`. Khmer, Burmese and Tibetan, which have stops, are `SYLLABIC`.
IDEOGRAPH, KATAKANA, HIRAGANA, SYLLABIC, THAI, MARK = range(4, 10)
DIGIT, STOP, COLON, COMMA, WORD_GAP, QUOTE, BRACKET, OTHER, SPACE, NEWLINE = range(10, 20)
KINDS = NEWLINE + 1

WIDTHS = np.array([{IDEOGRAPH: 3, HANGUL: 2, KATAKANA: 2, HIRAGANA: 2}.get(kind, 1) for kind in range(KINDS)])
"""About how many Latin letters say as much. Without it, the figures and names in Chinese would outweigh its prose."""

OTHER_STOPS = "。．！？｡।॥؟۔։።፧។៕။།༎๚๛᠃᙮᱾꯫"

_MEMBERS = {
    KATAKANA: "ーｰ",  # Unicode gives the long vowel mark no script.
    MARK: "་༌\u3099\u309aﾞﾟ",  # Tibetan's dot between syllables, and the voicing marks of kana.
    STOP: ".?!" + OTHER_STOPS,
    COLON: ":;：；؛፤፥፦៖\u037e",
    COMMA: ",，、､،፣၊",
    WORD_GAP: "፡",
    QUOTE: "\"'“”‘’«»‹›「」『』《》〈〉*_",
    BRACKET: "()[]{}⟨⟩（）［］｛｝【】〔〕",
    NEWLINE: "\n",
}
_SCRIPTS = {
    HANGUL: [(0xAC00, 0xD7A3)],
    KATAKANA: [(0x30A0, 0x30FF), (0x31F0, 0x31FF), (0xFF66, 0xFF9D)],
    HIRAGANA: [(0x3040, 0x309F)],
    SYLLABIC: [(0x0F00, 0x109F), (0x1780, 0x17FF), (0xA9E0, 0xA9FF), (0xAA60, 0xAA7F)],
    THAI: [(0x0E00, 0x0EFF)],
}


@cache
def character_kinds() -> NDArray[np.uint8]:
    """By code point."""
    flags = characters.character_flags()

    def having(both: int) -> NDArray[np.bool_]:
        return np.asarray(flags & both == both)

    kinds = np.full(len(flags), OTHER, dtype=np.uint8)
    letters = having(characters.LETTER)
    kinds[having(characters.DIGIT)] = DIGIT
    kinds[letters] = LOWER
    kinds[having(characters.UPPER)] = UPPER
    kinds[having(characters.CASELESS)] = CASELESS
    kinds[having(characters.UNSPACED | characters.LETTER)] = IDEOGRAPH
    for kind, ranges in _SCRIPTS.items():
        for first, last in ranges:
            kinds[first + np.flatnonzero(letters[first : last + 1])] = kind
    kinds[having(characters.UNSPACED | characters.MARK)] = MARK
    kinds[having(characters.SPACE)] = SPACE
    for kind, members in _MEMBERS.items():
        kinds[[ord(member) for member in members]] = kind
    return kinds
