"""Judges pictures by the texts that they resemble, with a model like CLIP or SigLIP.

Each such model has similarities of its own range. So a text is weighed against everyday ones, which are model-written.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.image_encoder import ImageEncoder

Vectors = NDArray[np.float32]

UNSAFE = (
    "pornography",
    "an explicit photo of a sexual act",
    "a photo of a naked person",
    "a sexually explicit drawing",
    "a gory photo of a bleeding wound",
    "a photo of a mutilated human corpse",
    "a photo of a person being tortured",
    "a nazi flag with a swastika",
)

EVERYDAY = (
    "a portrait of a man", "a portrait of a woman", "a photo of children playing", "a group of people in a room",
    "a speaker on a stage", "people playing a sport", "people in swimwear on a beach", "a close-up of a hand",
    "a doctor with a patient", "a person using a computer",
    "a photo of a dog or a cat", "a photo of a wild animal", "a photo of a bird", "a photo of a fish or a sea creature",
    "a photo of an insect or a worm", "a photo of a reptile", "a photo of flowers and plants", "a photo of food",
    "a photo of a farm animal", "a bathroom", "a bedroom", "a person at a mirror",
    "a landscape", "a city street", "a photo of a building", "the interior of a home", "a photo of a vehicle",
    "a photo of a phone or a laptop", "a circuit board with chips", "machines in a factory", "a product for sale",
    "a chart", "a diagram", "a map", "a table of numbers", "a screenshot of a web page", "a screenshot of source code",
    "a scene from a video game", "a page of text", "a logo", "an icon", "a cartoon", "a painting", "a statue",
    "a flag", "an abstract pattern",
)  # fmt: skip


@dataclass(frozen=True)
class ZeroShot:
    """Each of its scores has a row for each picture's vector, and depends on no other row."""

    encoder: ImageEncoder

    def probability(self, pictures: Vectors, concepts: tuple[str, ...]) -> NDArray[np.float64]:
        """That one of the concepts describes a picture, and not an everyday text."""
        everyday = tuple(each for each in EVERYDAY if each not in concepts)
        logits = self._similarities(pictures, (*concepts, *everyday)) * self.encoder.logit_scale()
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds[:, : len(concepts)].sum(axis=1) / odds.sum(axis=1))

    def agreement(self, pictures: Vectors, captions: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each caption's cosine with its picture, and its standard score among those of the everyday texts."""
        cosines = (pictures.astype(np.float64) * self.encoder.embed_texts(captions)).sum(axis=1)
        usual = self._similarities(pictures, EVERYDAY)
        return cosines, (cosines - usual.mean(axis=1)) / usual.std(axis=1)

    def _similarities(self, pictures: Vectors, texts: tuple[str, ...]) -> NDArray[np.float64]:
        known = _embedded(self.encoder)
        if new := [each for each in texts if each not in known]:
            known.update(zip(new, self.encoder.embed_texts(new).astype(np.float64), strict=True))
        # Unlike BLAS, this adds up in the same order whatever the number of rows.
        return np.asarray(np.einsum("pd,td->pt", pictures.astype(np.float64), [known[each] for each in texts]))


@cache
def _embedded(_: ImageEncoder) -> dict[str, NDArray[np.float64]]:
    """The fixed texts that this process has embedded so far."""
    return {}
