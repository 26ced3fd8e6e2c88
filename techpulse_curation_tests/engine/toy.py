"""A stage that is just big enough to exercise the runner."""

from pathlib import Path

import pyarrow.compute as pc

from techpulse_curation.core import Batch, Section, Step
from techpulse_curation.store import Rule
from techpulse_curation.text.schema import TEXT
from techpulse_curation_tests.support import stand_in


class LengthRecipe(Section):
    min_length: int = 2


class LengthStep(Step[LengthRecipe]):
    """Notes each shard that it judges, and fails on the text "boom" while the store holds a file of that name."""

    schema = TEXT

    def rules(self):
        return (Rule("too_short", "length", at_least=self.settings.min_length),)

    def apply(self, batch):
        return self.judge(batch.documents)

    def judge(self, documents):
        texts = documents["text"].to_pylist()
        if "boom" in texts and self.store.files.exists("boom"):
            raise ZeroDivisionError
        with Path(self.store.files.location("judged")).open("a") as log:
            print(texts[0], file=log)
        return Batch(documents, signals={"length": pc.utf8_length(documents["text"]).combine_chunks()})


def length_stage(store, kind=LengthStep, **recipe):
    return stand_in("filtered", kind, store, after="deduped", **recipe)


def judged(store):
    return store.files.read("judged").decode().split()
