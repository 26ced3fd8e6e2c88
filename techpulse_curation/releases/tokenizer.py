"""Finds the tokenizer that a recipe names, and turns texts into token ids with it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from techpulse_curation.errors import UserError
from techpulse_curation.models.model_files import hub_errors_explained, hub_file, optional_hub_file
from techpulse_curation.publish.formats import TOKENIZER
from techpulse_curation.publish.megatron import token_type
from techpulse_curation.store import Frozen, Storage, StoredFile

_CONFIG = "tokenizer_config.json"
# For a tokenizer whose configuration names none, as GPT-2's does not.
_USUAL_END_TOKENS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<|eos|>", "[EOS]")


@dataclass(frozen=True)
class TokenizerSource:
    content: bytes
    end_token: str

    @classmethod
    def find(cls, location: str, end_token: str | None) -> Self:
        file, config = _files(location)
        content = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
        try:
            added = {token["content"] for token in orjson.loads(content)["added_tokens"]}
            stated = orjson.loads(config.read_bytes()).get("eos_token") if config else None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{location} is not a tokenizer in the format of {TOKENIZER}") from None
        stated = stated["content"] if isinstance(stated, dict) else stated
        if found := end_token or stated or next((each for each in _USUAL_END_TOKENS if each in added), None):
            return cls(content, found)
        raise UserError(f"the tokenizer {location} has no end-of-text token; name one with blended.end_token")

    @property
    def revision(self) -> str:
        return f"{hashlib.sha256(self.content).hexdigest()[:20]}, ending with {self.end_token}"


class StoredTokenizer(Frozen):
    """The copy in a release. Workers load this one, and so need no hub."""

    file: StoredFile
    end_token: str

    def load(self, store: Storage) -> "Encoder":
        return _load(store, self)


class Encoder:
    def __init__(self, source: TokenizerSource) -> None:
        self._end_token = source.end_token
        try:
            spec = _plain_spec(source)
            self._tokenizer = _built(spec)
        except Exception as error:  # tokenizers 0.x raises nothing more specific.
            raise UserError(f"cannot load the tokenizer: {error}") from error
        vocabulary = self._tokenizer.get_vocab()
        if source.end_token not in vocabulary:
            raise UserError(f"the end token {source.end_token!r} is not in the tokenizer's vocabulary")
        self.end_id: int = vocabulary[source.end_token]
        self.vocabulary_size: int = max(vocabulary.values()) + 1
        self.dtype = token_type(self.vocabulary_size - 1)
        self._sizes = _sizes(vocabulary, self.vocabulary_size) if _only_cuts(spec) else None

    def encode(self, text: str) -> NDArray[Any]:
        """Ends with the end token, which appears nowhere else."""
        ids = self._encoding(text)
        if np.count_nonzero(ids == self.end_id):
            ids = np.concatenate([self._encoding(piece) for piece in self._cut_through_end_tokens(text)])
            if self.end_id in ids:
                raise UserError(f"ordinary text yields the end token {self._end_token!r}; change blended.end_token")
        ended = np.empty(len(ids) + 1, self.dtype)
        ended[:-1], ended[-1] = ids, self.end_id
        return ended

    def decode(self, ids: NDArray[Any]) -> str:
        return str(self._tokenizer.decode(ids.tolist(), skip_special_tokens=False))

    def is_exact(self, ids: NDArray[Any], text: str) -> bool:
        """Whether the ids that this text gave decode back to it. Decoding costs as much as encoding."""
        if self._sizes is not None and self._sizes.take(ids).sum() == len(text.encode()):
            return True
        return self.decode(ids) == text

    def _cut_through_end_tokens(self, text: str) -> Iterator[str]:
        """Some models, such as T5's, hold the end token as an ordinary word too. Half of it cannot match."""
        start = 0
        while (cut := text.find(self._end_token, start) + 1) > 0:
            yield text[start:cut]
            start = cut
        yield text[start:]

    def _encoding(self, text: str) -> NDArray[Any]:
        if not hasattr(self._tokenizer, "decode_tokens"):  # Before 1.0.
            return np.array(self._tokenizer.encode(text, add_special_tokens=False).ids, dtype=np.int64)
        encoding = self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True)
        return np.from_dlpack(encoding.ids_dlpack)


def _only_cuts(spec: dict[str, Any]) -> bool:
    """Such a tokenizer cuts a text's bytes into tokens and changes none, so a text is whole if none is missing."""
    model, decoder = spec["model"], spec.get("decoder") or {}
    changes = (spec.get("normalizer"), spec.get("piece_normalizer"), model.get("unk_token"))
    marks = (model.get("continuing_subword_prefix"), model.get("end_of_word_suffix"))
    adds_space = b'"add_prefix_space":true' in orjson.dumps(spec.get("pre_tokenizer"))
    return decoder.get("type") == "ByteLevel" and not any((*changes, *marks, adds_space))


def _sizes(vocabulary: dict[str, int], size: int) -> NDArray[np.int32]:
    """A byte-level token has one character for each byte."""
    sizes = np.zeros(size, dtype=np.int32)
    sizes[list(vocabulary.values())] = list(map(len, vocabulary))
    return sizes


def _plain_spec(source: TokenizerSource) -> dict[str, Any]:
    """A tokenizer that was saved for inference may cut or pad texts, and one saved for training may drop merges."""
    spec: dict[str, Any] = orjson.loads(source.content) | {"truncation": None, "padding": None}
    if spec["model"].get("dropout"):
        spec["model"]["dropout"] = None
    for token in spec["added_tokens"]:
        token["special"] |= token["content"] == source.end_token
    return spec


def _built(spec: dict[str, Any]) -> Any:
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_str(orjson.dumps(spec).decode())
    if hasattr(tokenizer, "compile"):
        return tokenizer.compile()
    tokenizer.encode_special_tokens = True  # NeMo Curator holds tokenizers below 1.0.
    return tokenizer


@lru_cache(maxsize=1)
def _load(store: Storage, stored: StoredTokenizer) -> Encoder:
    return Encoder(TokenizerSource(store.files.read(stored.file.path), stored.end_token))


def _files(location: str) -> tuple[Path, Path | None]:
    path = Path(location) / TOKENIZER if Path(location).is_dir() else Path(location)
    if path.is_file():
        config = path.with_name(_CONFIG)
        return path, config if path.name == TOKENIZER and config.is_file() else None
    if path.is_absolute() or path.suffix == ".json" or location.startswith((".", "~")):
        raise UserError(f"the tokenizer {path} does not exist")
    with hub_errors_explained(f"the tokenizer {location} is not a file"):
        return hub_file(location, TOKENIZER), optional_hub_file(location, _CONFIG)
