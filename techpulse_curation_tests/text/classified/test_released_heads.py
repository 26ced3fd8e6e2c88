"""Heads that users trained with an earlier release give the scores that they gave then."""

import json
import random

import pyarrow as pa
import pytest

from techpulse_curation.text.classified.builtin import BuiltinClassifier
from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation_tests.text.classified.samples import SPAM, TECHNOLOGY

FEATURES, ROW, TOKENS = "18672e287047", 284, 30_522
LABELS = {
    "domain": {"Computers_and_Electronics": 0, "Health": 0, "Sports": 0},
    "technology": {"no": 0, "yes": 0},
    "quality": {"High": 2, "Low": 0},
    "spam": {"no": 3, "yes": 0},
}
"""With their biases."""
TEXTS = [TECHNOLOGY[2], SPAM[0], TECHNOLOGY[0] + "\nThanks to our contributors:\n" + "- Arlo Grimsby\n" * 40]


def scores_with_seeded_heads(file):
    chance = random.Random(0)
    heads = {
        name: {
            "weights": {label: [(chance.random() - 0.5) / 5 for _ in range(ROW)] + [labels[label]] for label in labels},
            "token_weights": [int(chance.random() * 40) - 20 for _ in range(TOKENS * (name in ("technology", "spam")))],
        }
        for name, labels in LABELS.items()
    }
    file.write_text(json.dumps({"format_version": 1, "features": FEATURES, "heads": heads}))
    found = BuiltinClassifier(load_heads(str(file))).predict(pa.table({"text": TEXTS, "language": ["en"] * 3}))
    return [*found.topic_score(["Computers_and_Electronics"]), *found.quality_score, *found.evidence["spam_score"]]


def test_they_load_and_score_as_at_commit_5008f63(tmp_path):
    recorded = [0.4737, 0.4597, 0.4946, 0.9276, 0.9323, 0.9105, 0.0647, 0.0549, 0.0665]
    assert scores_with_seeded_heads(tmp_path / "heads.json") == pytest.approx(recorded, abs=2e-4)
