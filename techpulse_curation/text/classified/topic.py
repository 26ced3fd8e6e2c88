"""A topic from a description: a document is on it if that suits it better than any other subject does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from techpulse_curation.core import Batch, Work
from techpulse_curation.engine.model_cache import ModelCache
from techpulse_curation.errors import UserError
from techpulse_curation.store import Mask, fingerprint
from techpulse_curation.store.tombstones import Tombstone, tombstones
from techpulse_curation.text.classified import space
from techpulse_curation.text.classified.columns import embedded, vectors_of, with_signals
from techpulse_curation.text.classified.predictions import Scores
from techpulse_curation.text.classified.settings import MIN_TOPIC_SCORE
from techpulse_curation.text.classified.space import Space, space_of, unit
from techpulse_curation.text.classified.step import Classification, Judge
from techpulse_curation.text.classified.teaching.rows import as_documents, read_rows, split_by_takedowns
from techpulse_curation.text.embedding import EmbeddingModel
from techpulse_curation.text.languages import ENGLISH, readable

MOST_EXAMPLES = 1000


@dataclass(frozen=True)
class _Scale:
    """How cosines become a score. These were chosen on the topics of `benchmarks/topics.py`."""

    ally: float
    """A subject whose cosine with the description is above this lends the topic some of its direction."""
    pull: float
    rival: float
    """One whose cosine is below this competes with the topic."""
    rivalry: float
    boundary: float
    """The margin over the rivals that comes to the default `min_topic_score`."""
    slope: float


_BUILTIN = _Scale(ally=0.3, pull=0.8, rival=0.4, rivalry=0.8, boundary=-0.06, slope=17)
_OTHER_MODELS = _Scale(ally=0.1, pull=4, rival=0.25, rivalry=0.5, boundary=-0.05, slope=17)
_SHARPNESS = 20
_EXAMPLES_WORTH_THE_DESCRIPTION = 3


@dataclass(frozen=True)
class Topic:
    model: EmbeddingModel | None
    direction: Scores
    rivals: Mask
    excluded: Scores

    @classmethod
    def described(cls, own: Space, description: str, examples: list[str], excludes: list[str]) -> Self:
        scale = _OTHER_MODELS if own.model else _BUILTIN
        described = own.of_descriptions([description, *excludes])
        direction, excluded = described[0], described[1:]
        if examples:
            share = len(examples) / (len(examples) + _EXAMPLES_WORTH_THE_DESCRIPTION)
            direction = unit(direction + share * unit(own.of_documents(examples).sum(axis=0)))
        kinship = own.subjects @ direction
        direction = unit(direction + scale.pull * (kinship - scale.ally).clip(min=0) @ own.subjects)
        return cls(own.model, direction, kinship < scale.rival, excluded)

    def scores(self, placed: Scores) -> Scores:
        from scipy.special import expit, logit, logsumexp

        scale, own = _OTHER_MODELS if self.model else _BUILTIN, placed @ self.direction
        best_rival = logsumexp(_SHARPNESS * placed @ space_of(self.model).subjects[self.rivals].T, axis=1) / _SHARPNESS
        margin = own - scale.rivalry * best_rival - scale.boundary
        if len(self.excluded):
            margin = np.minimum(margin, own - (placed @ self.excluded.T).max(axis=1))
        return np.asarray(expit(scale.slope * margin + logit(MIN_TOPIC_SCORE)))


class YourTopic(Classification):
    """Can score a topic that you describe."""

    switch = "topic"

    def rehearse(self) -> None:
        self._examples()

    def models(self) -> dict[str, str]:
        return {"subjects": space.revision()}

    def shipped_models(self) -> list[str]:
        return list(self.models())

    def files(self) -> dict[str, str]:
        return {"classified.topic_examples": fingerprint(self._examples())} if self.settings.topic_examples else {}

    def outside_places(self, tombstones: Sequence[Tombstone]) -> list[str]:
        return [row.place for row in split_by_takedowns(read_rows(self.settings.topic_examples), tombstones)[1]]

    def judge(self, work: Work) -> Judge:
        settings, model = self.settings, self.embedding_model()
        examples, languages = self._examples(), model.languages if model else ENGLISH
        words = as_documents([str(settings.topic), *settings.topic_excludes])
        if foreign := words["language"].filter(~readable(words, languages)).to_pylist():
            work.remark(f"the topic seems to be described in {foreign[0]}, which its model cannot read", warns=True)
        read = readable(as_documents(examples), languages)
        if not read.all():
            work.remark(
                f"{np.sum(~read):,} of the topic's examples are in a language that its model cannot read", warns=True
            )
        examples = [text for text, is_read in zip(examples, read, strict=True) if is_read]
        return partial(
            _judge, Topic.described(space_of(model), str(settings.topic), examples, [*settings.topic_excludes])
        )

    def _examples(self) -> list[str]:
        rows = read_rows(self.settings.topic_examples)
        if self.settings.topic_examples and not any(row.text for row in rows):
            raise UserError("classified.topic_examples holds no text")
        if len(rows) > MOST_EXAMPLES:
            raise UserError(f"classified.topic_examples takes up to {MOST_EXAMPLES:,} documents, and has {len(rows):,}")
        return sorted({row.text for row in split_by_takedowns(rows, tombstones(self.store))[0] if row.text})


def _judge(topic: Topic, cache: ModelCache, batch: Batch) -> Batch:
    """A domain is not the topic, so a document without an embedding loses the score that it had."""
    scores = topic.scores(space_of(topic.model).place(vectors_of(batch, "embedding")))
    return with_signals(batch, np.ones(len(batch), dtype=bool), topic_score=np.where(embedded(batch), scores, np.nan))
