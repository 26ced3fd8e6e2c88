"""Imported by the workers' fork server alone. Takes one text through the stages' kernels, so that all are loaded."""

import gc
import signal
from contextlib import suppress

# The command answers Ctrl-C, and its workers end with it.
signal.signal(signal.SIGINT, signal.SIG_IGN)
gc.set_threshold(50_000)


def load_everything() -> None:
    import numpy as np
    import pyarrow as pa

    from techpulse_curation.core import Batch
    from techpulse_curation.core.crawl import Crawl
    from techpulse_curation.dedup.sketches import SketchLayer
    from techpulse_curation.store import Storage
    from techpulse_curation.text import pipeline
    from techpulse_curation.text.classified.features import describe
    from techpulse_curation.text.deduped.compared import compared
    from techpulse_curation.text.extracted.language import identify, language_model
    from techpulse_curation.text.extracted.templates.phrases import Phrases

    text = "This sentence is long enough to have a language and a shingle."
    documents = pa.Table.from_pylist([{"id": "", "crawl": "", "text": text}], pipeline.TEXT["filtered"].schema)
    identify(text, language_model(None))
    Phrases.of(documents["text"], np.zeros(1, np.uint64))
    compared(documents["text"])
    SketchLayer("cpu").build(documents)
    for step in Crawl(pipeline.TEXT, "").job("filtered", Storage.at(".")).steps:
        step.apply(Batch(documents))
    describe(documents["text"])


with suppress(Exception):  # The stage that meets the same fault will report it.
    load_everything()
# Or a worker's first search for garbage would copy every page that it shares with the others.
gc.freeze()
