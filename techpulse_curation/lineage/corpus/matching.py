"""Whether texts have some words, before and after redaction."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus.redaction import Redaction
from techpulse_curation.lineage.redacted import INVISIBLE
from techpulse_curation.store import Mask
from techpulse_curation.store.buffers import Texts, utf8_buffers
from techpulse_curation.text.redaction.batches import may_change

_MOST_WORDS = 10
_WORD = re.compile(r'["“„]([^"“”]+)["“”]|([^\s"“”]+)')
_LINE_END = re.compile(b"\n")


def words_of(query: str) -> list[str]:
    """Quotation marks make a phrase."""
    words = [" ".join((phrase or word).split()) for phrase, word in _WORD.findall(query)]
    if not 1 <= len(words := [each for each in dict.fromkeys(words) if each]) <= _MOST_WORDS:
        raise UserError(f"a search takes 1 to {_MOST_WORDS} words or phrases")
    return words


def pattern_of(word: str) -> str:
    """In any letter case, for RE2 and for Python alike."""
    return r"\s+".join("".join(map(_any_case, part)) for part in word.split())


def _any_case(character: str) -> str:
    """RE2's own flag would also match a Kelvin sign for a k, which makes it several times slower."""
    if not character.isascii():
        return f"(?i:{character})"
    return f"[{character.upper()}{character.lower()}]" if character.isalpha() else f"\\x{ord(character):02x}"


def having(texts: Texts, words: Sequence[str]) -> Mask:
    each = [pc.match_substring_regex(texts, pattern_of(word)).fill_null(False) for word in words]
    return np.asarray(np.all(each, axis=0))


def still_having(redaction: Redaction, texts: pa.ChunkedArray, words: Sequence[str]) -> Mask:
    """Of texts that have the words, those that have them once they are redacted.

    What is redacted never begins before the line that gives it away, so the lines after the words do not matter. A
    common word comes early in a text, and a rare one is in few texts. Either way, few texts need to be redacted.
    """
    found = np.ones(len(texts), bool)
    if redaction.on and len(texts):
        openings = pa.array([each for chunk in texts.chunks for each in _openings(chunk, words)], pa.string())
        is_cut = ~having(openings, words)  # A phrase may go on in the next line.
        doubtful = is_cut | may_change(openings) | np.asarray(pc.match_substring_regex(openings, INVISIBLE))
        found[doubtful] = having(redaction.texts(texts.filter(doubtful)), words)
    return found


def _openings(texts: pa.Array, words: Sequence[str]) -> Iterator[bytes]:
    """Each as far as the end of the line in which the last of the words first begins."""
    data, offsets = utf8_buffers(texts)
    places = np.max([pc.find_substring_regex(texts, pattern_of(word)) for word in words], axis=0)
    content = data.data
    for start, place, end in np.stack([offsets[:-1], places, offsets[1:]], axis=1).tolist():
        line_end = _LINE_END.search(content, start + place, end)
        yield bytes(content[start : line_end.start() if line_end else end])
