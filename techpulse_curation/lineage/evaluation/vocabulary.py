"""One vocabulary for a whole comparison. It is learnt from the target, and so favours none of the corpora."""

import io
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sentencepiece

from techpulse_curation.models.ngram import Ids

_BYTES = 256
_MOST_MERGES = 3700
_CHARACTERS_FOR_A_MERGE = 50
"""Any fewer, and the vocabulary would learn the target's rare words by heart."""
_MOST_CHARACTERS = 8000
_LONGEST_WORD = 200


class SubwordVocabulary:
    """Byte-pair encoding. What it has no piece for is spelt in bytes, so no text is cheap for being unknown."""

    def __init__(self, texts: Sequence[str]) -> None:
        text, model = " ".join(texts), io.BytesIO()
        characters = [each for each, _ in Counter(text).most_common()]
        words = text.translate(dict.fromkeys(map(ord, characters[_MOST_CHARACTERS:]), " ")).split()
        merges = min(len(text) // _CHARACTERS_FOR_A_MERGE, _MOST_MERGES)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(part for word in words for part in _parts(word)),
            model_writer=model,
            model_type="bpe",
            vocab_size=_BYTES + min(len(characters), _MOST_CHARACTERS) + merges + 4,
            hard_vocab_limit=False,
            byte_fallback=True,
            character_coverage=1,
            normalization_rule_name="identity",
            num_threads=1,
            minloglevel=2,
        )
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())

    def __len__(self) -> int:
        return len(self._pieces)

    def encode(self, texts: pa.Array) -> list[Ids]:
        """No piece spans two words, so each distinct word is cut only once."""
        words = pc.split_pattern(texts, " ")
        coded = words.flatten().dictionary_encode()
        cut = pa.array(self._pieces.encode(coded.dictionary.to_pylist()), pa.large_list(pa.uint16()))
        tokens = cut.take(coded.indices)
        bounds = np.asarray(tokens.offsets)[np.asarray(words.offsets)]
        return np.split(np.asarray(tokens.values), bounds[1:])[:-1]


def _parts(word: str) -> list[str]:
    """The trainer would skip a long run of a script without spaces."""
    return [word[start : start + _LONGEST_WORD] for start in range(0, len(word), _LONGEST_WORD)]
