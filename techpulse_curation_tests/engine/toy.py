"""A stage that is just big enough to exercise the runner."""

from pathlib import Path

import pyarrow.compute as pc

from techpulse_curation.core import Section
from techpulse_curation.engine.stage import Stage
from techpulse_curation.core import Batch
from techpulse_curation.store import Rule
from techpulse_curation.text.schema import TEXT


class LengthRecipe(Section):
    min_length: int = 2

    def rules(self):
        return (Rule("too_short", "length", at_least=self.min_length),)


class LengthStage(Stage):
    """Notes each shard that it judges, and fails on the text "boom" while the store holds a file of that name."""

    name, upstream, schema, code_version = "filtered", "deduped", TEXT, 1

    def plan(self, work):
        return work.each_shard(self.judge)

    def judge(self, documents):
        texts = documents["text"].to_pylist()
        if "boom" in texts and self.store.files.exists("boom"):
            raise ZeroDivisionError
        with Path(self.store.files.location("judged")).open("a") as log:
            print(texts[0], file=log)
        return Batch(documents, signals={"length": pc.utf8_length(documents["text"]).combine_chunks()})


def length_stage(store, kind=LengthStage, **recipe):
    return kind(store, "2026-01", LengthRecipe(**recipe))


def judged(store):
    return store.files.read("judged").decode().split()
