"""Statistics of how a text is written, whatever it is about."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import starmap
from math import log
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from techpulse_curation.models.tokens import vocabulary
from techpulse_curation.text.classified.predictions import Scores
from techpulse_curation.text.prose import without_formulas

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FIRST_WORD = 1996
"""From here on, the vocabulary lists words by falling frequency."""

_TOKEN_KINDS: dict[str, Callable[[int, str], bool]] = {
    "common_words": lambda rank, token: 0 <= rank - FIRST_WORD < 100 and token.isalpha(),
    "rare_words": lambda rank, token: rank > 10_000 and token.isalpha(),
    "long_words": lambda _, token: len(token) >= 8 and token.isalpha(),
    "word_pieces": lambda _, token: token.startswith("##"),
    "articles": lambda _, token: token in {"the", "of", "a", "an"},
    "i": lambda _, token: token in {"i", "my", "me"},
    "we": lambda _, token: token in {"we", "our", "us"},
    "you": lambda _, token: token in {"you", "your"},
    "numbers": lambda _, token: token[0].isdigit(),
    "symbols": lambda _, token: not token[-1].isalnum() and token not in ".,'\"’“”`",
    "commas": lambda _, token: token == ",",
    "full_stops": lambda _, token: token == ".",
    "exclamations": lambda _, token: token == "!",
    "quotes": lambda _, token: token in '"“”',
    "brackets": lambda _, token: token == "(",
}
_LINES = ("length", "line_length", "paragraphs", "ended_lines", "in_ended_lines", "in_short_lines")
_SENTENCES = ("sentence_length", "capitals", "capitalised", "lower_case_starts", "ellipses")
STATISTICS = (*_LINES, *_SENTENCES, *_TOKEN_KINDS, "variety")

_WRAP = re.compile(r"\n(?=[a-z])(?<=[^\n]{50}[\w,]\n)")
_CODE_LINE = re.compile(r"(?:\t|  ).*?[=(){}\[\];_]|\[[^\]]*\]: ")
_CODE_MARKS = (("`", "```"), ("]", "]("), ("{", "{\n"), ("\t", "\n\t"), ("\n", "\n    "))
_CODE_ENDS = ("{", "}", ";", "{\r", "}\r", ";\r")
_LINK_ADDRESS = re.compile(r"\]\([^()\s\]]*\)")
_LEAST_PROSE = 200


def statistics(texts: Sequence[str], counts: "csr_array") -> Scores:
    """A row of `STATISTICS` for each text. Shares enter as square roots, so that no outlier swamps the rest."""
    tokens = counts.sum(axis=1)
    shares = counts @ _token_kinds() / tokens.clip(min=1)[:, None]
    variety = np.log(np.diff(counts.indptr) + 2) / np.log(tokens + 2)
    unwrapped = [_WRAP.sub(" ", text) for text in texts]
    lines = np.array([_lines(text) for text in unwrapped]).reshape(-1, len(_LINES))
    return np.column_stack([lines, *_sentences(unwrapped), np.sqrt(shares), variety])


def may_have_code(text: str) -> bool:
    # Looking for one character is many times quicker.
    return any(rarest in text and mark in text for rarest, mark in _CODE_MARKS) or without_formulas(text) != text


def without_code(text: str) -> str:
    """The prose around code, formulas and link addresses, by which a technical text is judged, if there is enough."""
    lines = without_formulas("".join(text.split("```")[::2])).split("\n")
    prose = "\n".join(line for line in lines if not (line.endswith(_CODE_ENDS) or _CODE_LINE.match(line)))
    if len(prose) < _LEAST_PROSE:
        return text
    return _LINK_ADDRESS.sub("", prose).encode().translate(None, b"[]`*").decode()


def _lines(text: str) -> tuple[float, ...]:
    lines = [stripped for line in text.split("\n") if (stripped := line.strip())] or [" "]
    lengths = [len(line) for line in lines]
    ended = [len(line) for line in lines if line[-1] in '.!?:"”']
    size = sum(lengths)
    return (
        log(size),
        log(min(size / len(lines), 600)),
        log(1 + sum(length > 200 for length in lengths)),
        len(ended) / len(lines),
        sum(ended) / size,
        sum(length for length in lengths if length < 60) / size,
    )


def _sentences(texts: Sequence[str]) -> tuple[Scores, ...]:
    from techpulse_curation.text.classified.sentences import count_sentences

    counts = count_sentences(pa.array(texts, pa.large_string()))
    words = counts.spaces + 1
    return (
        np.log(5 + counts.median_length),
        np.sqrt(counts.capitals / (counts.sizes + 1)),
        counts.capitalised_words / words,
        np.sqrt(counts.lower_case_starts / words),
        np.sqrt([text.count("...") + text.count("…") for text in texts] / words),
    )


@cache
def _token_kinds() -> Scores:
    return np.column_stack([list(starmap(test, enumerate(vocabulary()))) for test in _TOKEN_KINDS.values()]) * 1.0
