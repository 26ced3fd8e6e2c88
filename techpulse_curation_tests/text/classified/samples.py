import random
import re
from pathlib import Path

import pyarrow as pa
import yaml

from techpulse_curation.core import Batch
from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation.text.classified.predictions import judge
from techpulse_curation_tests.support import job, run_stage, seed

_ARTICLES = yaml.safe_load(Path(__file__).with_name("articles.yaml").read_bytes())
TECHNOLOGY, SPAM, BY_DOMAIN = _ARTICLES["technology"], _ARTICLES["spam"], _ARTICLES["domains"]
CLASSIFIER = BuiltinClassifier(load_heads())


def signals(texts):
    verdicts = judge(CLASSIFIER, ["Science"], Batch(pa.table({"text": texts, "language": ["en"] * len(texts)})))
    return pa.table(verdicts.signals).to_pylist()


def classify(store, rows, workers=1, shard_rows=1000, **recipe):
    seed(store, "filtered", rows, shard_rows=shard_rows)
    return run_stage(job("classified", store, "2026-01", **recipe), workers)


def salad(text):
    parts = re.split(r"(\s+)", text)
    places = [index for index, part in enumerate(parts) if part.islower()]
    for place, word in zip(places, random.Random(0).sample([parts[each] for each in places], len(places)), strict=True):
        parts[place] = word
    return "".join(parts)
