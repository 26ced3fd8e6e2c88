"""The embedding model that a recipe may name in place of the built-in one, which reads English alone."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import PositiveInt, model_validator

from techpulse_curation.core import NO_EFFECT, Location, Section
from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.models.sentence_encoder import SentenceEncoder
from techpulse_curation.store import Device, fingerprint
from techpulse_curation.store.buffers import Texts
from techpulse_curation.text.languages import Languages, languages_of

_TEXTS_AT_ONCE = 1000


class EmbeddingSettings(Section):
    embedding_model: Location | None = None
    """The hub id or folder of a sentence-transformers model, such as a [multilingual one](languages.md), to use in
    place of the built-in embeddings. It needs the `models` extra."""
    embedding_languages: Languages = ()
    """The languages that it reads, where `mul` stands for all. By default, those on its model card, or else English."""
    embedding_batch_size: Annotated[PositiveInt, NO_EFFECT] = 64
    """Passages in one pass through it. Lower it if the GPU runs out of memory."""

    @model_validator(mode="after")
    def _languages_have_a_model(self) -> Self:
        if self.embedding_languages and not self.embedding_model:
            raise ValueError("embedding_languages needs an embedding_model, since the built-in one reads English alone")
        return self


@dataclass(frozen=True)
class EmbeddingModel:
    encoder: SentenceEncoder
    languages: tuple[str, ...]

    @classmethod
    def named_in(cls, settings: EmbeddingSettings, device: Device) -> Self:
        checkpoint = Checkpoint.at(str(settings.embedding_model))
        encoder = SentenceEncoder(checkpoint, settings.embedding_batch_size, device)
        return cls(encoder, languages_of(checkpoint, settings.embedding_languages))

    def revisions(self) -> dict[str, str]:
        """A GPU works in half precision, and so gives other vectors."""
        revision, languages = self.encoder.checkpoint.revision, fingerprint(self.languages)
        return {"embedding_model": revision, "embedding_languages": languages, "device": self.encoder.device}

    def embed(self, texts: Texts) -> NDArray[np.float32]:
        """A unit vector for each of one or more texts."""
        from techpulse_curation.text.markup import Keep, without_markup  # Numba is slow to import.

        parts: list[pa.Array] = [texts.slice(start, _TEXTS_AT_ONCE) for start in range(0, len(texts), _TEXTS_AT_ONCE)]
        return np.concatenate([self.encoder.embed(without_markup(part, Keep.BLOCKS).to_pylist()) for part in parts])
