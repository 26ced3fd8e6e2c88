"""The step that applies `classified.topic`."""

from functools import partial

import numpy as np

from techpulse_curation.core import Batch, Work
from techpulse_curation.engine.model_cache import ModelCache
from techpulse_curation.errors import UserError
from techpulse_curation.store import fingerprint
from techpulse_curation.store.screen import TakedownScreen
from techpulse_curation.text.classified import space
from techpulse_curation.text.classified.columns import embedded, vectors_of, with_signals
from techpulse_curation.text.classified.described import Topic
from techpulse_curation.text.classified.space import space_of
from techpulse_curation.text.classified.step import Classification, Judge
from techpulse_curation.text.classified.teaching.files import as_documents, read_files
from techpulse_curation.text.languages import ENGLISH, readable

MOST_EXAMPLES = 1000
_EXAMPLES = "classified.topic_examples"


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
        return {_EXAMPLES: fingerprint(self._examples())} if self.settings.topic_examples else {}

    def outside_places(self, screen: TakedownScreen) -> list[str]:
        return read_files(_EXAMPLES, self.settings.topic_examples, screen).forgotten_places

    def judge(self, work: Work) -> Judge:
        settings, model = self.settings, self.embedding_model()
        examples, languages = self._examples(), model.languages if model else ENGLISH
        words = as_documents([str(settings.topic), *settings.topic_excludes])
        if foreign := words["language"].filter(~readable(words, languages)).to_pylist():
            work.remark(f"the topic seems to be described in {foreign[0]}, which its model cannot read", warns=True)
        read = readable(as_documents(examples), languages)
        if unread := np.sum(~read):
            work.remark(f"the topic's model cannot read the language of {unread:,} of its examples", warns=True)
        examples = [text for text, is_read in zip(examples, read, strict=True) if is_read]
        return partial(_with_topic, Topic.described(model, str(settings.topic), examples, [*settings.topic_excludes]))

    def _examples(self) -> list[str]:
        files = read_files(_EXAMPLES, self.settings.topic_examples, TakedownScreen.of(self.store))
        texts = sorted({row.text for row in files.rows if row.text})
        if self.settings.topic_examples and not (texts or files.forgotten):
            raise UserError(f"{_EXAMPLES} holds no text")
        if len(texts) > MOST_EXAMPLES:
            raise UserError(f"{_EXAMPLES} takes up to {MOST_EXAMPLES:,} documents, and has {len(texts):,}")
        return texts


def _with_topic(topic: Topic, cache: ModelCache, batch: Batch) -> Batch:
    """A domain is not the topic, so a document without an embedding loses the score that it had."""
    scores = topic.scores(space_of(topic.model).place(vectors_of(batch, "embedding")))
    return with_signals(batch, np.ones(len(batch), dtype=bool), topic_score=np.where(embedded(batch), scores, np.nan))
