"""Quality and repetition signals: Gopher's, FineWeb's, NeMo Curator's, and a few that know technical text."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.engine.isolation import Isolated, OnFailure, StepFailure, raise_failure
from techpulse_curation.store.buffers import Texts, one_array, replaced
from techpulse_curation.text.markup import Keep, without_markup
from techpulse_curation.text.prose import MAY_HOLD_MORE, prose_of
from techpulse_curation.text.signals import words as kind
from techpulse_curation.text.signals.error_pages import error_messages
from techpulse_curation.text.signals.lines import line_signals, paragraph_signals
from techpulse_curation.text.signals.repetition import LONGEST_NGRAM, ngram_characters
from techpulse_curation.text.signals.shares import Signals, per_text, share
from techpulse_curation.text.signals.vocabulary import vocabulary_signals
from techpulse_curation.text.signals.words import Words, split_words

ENGLISH_ONLY = ("common_words", "function_words", "mean_word_length")
"""The signals whose usual bounds say nothing about other languages."""

_URL = r"https?://([A-Za-z0-9$\-_@.&+/:=?#~!*(),]|%[0-9A-Fa-f]{2})+"

# Arrow compiles a pattern at every call, so it wants large batches. Arrays of words should fit the processor's cache.
_TEXT_BATCH_BYTES = 2**24
_WORD_BATCH_BYTES = 2**18


def measure(texts: Texts, *, judge_code: bool = False, on_failure: OnFailure = raise_failure) -> Signals:
    """Every signal of every text. Unless `judge_code` is set, none sees markup, and only `words` sees code."""
    originals = one_array(texts).fill_null("")
    if judge_code:
        signals = _in_batches(partial(_prose_signals, stock=True), originals, _TEXT_BATCH_BYTES)
        return {"words": signals["prose_words"], **signals}

    whole = without_markup(originals, Keep.LANGUAGES)
    marked = np.asarray(pc.match_substring_regex(whole, MAY_HOLD_MORE))
    prose = Isolated("the search for prose", prose_of).map([(text,) for text in whole.filter(marked).to_pylist()])
    for place, index in enumerate(np.flatnonzero(marked).tolist()):
        if isinstance(prose[place], StepFailure):
            on_failure(index, prose[place])
            prose[place] = ""
    signals = _in_batches(_prose_signals, replaced(whole, marked, prose), _TEXT_BATCH_BYTES)
    words = signals["prose_words"].copy()
    words[marked] = split_words(without_markup(originals.filter(marked))).counts
    return {"words": words, **signals}


def _in_batches(signals_of: Callable[[pa.Array], Signals], texts: Texts, size: int) -> Signals:
    numbers = np.cumsum(np.asarray(pc.binary_length(texts).fill_null(0))) // size
    edges = [0, *np.flatnonzero(np.diff(numbers)) + 1, len(texts)]
    batches = [signals_of(texts[start:end]) for start, end in pairwise(edges)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def _prose_signals(prose: pa.Array, *, stock: bool = False) -> Signals:
    signals = _in_batches(_word_signals, prose, _WORD_BATCH_BYTES)
    return {
        **signals,
        "urls": share(_url_characters(prose), signals["prose_characters"]),
        "error_messages": error_messages(prose, np.rint(signals["sentence_share"] * signals["prose_words"])),
        **line_signals(prose, stock=stock),
        **paragraph_signals(prose),
    }


def _url_characters(texts: pa.Array) -> NDArray[np.int64]:
    linked = np.asarray(pc.match_substring_regex(texts, "://"))
    before = texts.filter(linked)
    characters = np.zeros(len(texts), dtype=np.int64)
    after = pc.replace_substring_regex(before, _URL, "")
    characters[linked] = pc.subtract(pc.binary_length(before), pc.binary_length(after))
    return characters


def _word_signals(texts: pa.Array) -> Signals:
    words = split_words(texts)
    counts = words.counts
    return {
        "prose_words": counts,
        "mean_word_length": share(words.kinds[:, : kind.SPACE].sum(axis=1), counts),
        "longest_word": per_text(words.length, words.bounds, np.maximum),
        "letter_words": share(per_text(words.has_letter, words.bounds), counts),
        "newlines_per_word": share(words.kinds[:, kind.NEWLINE], counts),
        **vocabulary_signals(words),
        **_character_signals(words.kinds),
        **_ngram_signals(words),
    }


def _character_signals(kinds: NDArray[np.int64]) -> Signals:
    characters = kinds.sum(axis=1)
    ordinary = kinds[:, : kind.DIGIT + 1].sum(axis=1) + kinds[:, [kind.STOP, kind.COMMA, kind.NEWLINE]].sum(axis=1)
    return {
        "prose_characters": characters,
        "non_alphanumeric": share(characters - ordinary, characters),
        "digits": share(kinds[:, kind.DIGIT], characters),
        "whitespace": share(kinds[:, kind.SPACE] + kinds[:, kind.NEWLINE], characters),
        "brackets": share(kinds[:, kind.BRACKET], characters),
    }


def _ngram_signals(words: Words) -> Signals:
    # Overlapping occurrences, as in "ha ha ha ha", would otherwise add up to more than the text.
    top, repeated = (
        np.minimum(share(each, words.kinds.sum(axis=1, keepdims=True)), 1) for each in ngram_characters(words)
    )
    return {f"top_{n}gram": top[:, n] for n in range(2, 5)} | {
        f"duplicate_{n}grams": repeated[:, n] for n in range(5, LONGEST_NGRAM + 1)
    }
