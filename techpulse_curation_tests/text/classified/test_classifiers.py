"""Hugging Face classifiers as signals. A stand-in takes the place of PyTorch, which test_hub_models.py runs."""

import json

import numpy as np
import pytest

from techpulse_curation.errors import MissingExtra, UserError
from techpulse_curation.models import pytorch
from techpulse_curation.models.pytorch import batches_by_length
from techpulse_curation.models.text_classifier import TextClassifier
from techpulse_curation.text.classified.labels import DOMAINS
from techpulse_curation_tests.support import job
from techpulse_curation_tests.text.classified.samples import by_name, classify, documents, labels_for, write_rows

CONFIG = {"architectures": ["BertForSequenceClassification"], "id2label": {"1": "Kitchen", "0": "Other"}}


def checkpoint(folder, **config):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    return str(folder)


@pytest.fixture
def model(tmp_path):
    return checkpoint(tmp_path / "model")


@pytest.fixture
def asked(monkeypatch):
    """The texts that reach the model. It gives 0.9 to those on cooking, and 0.2 to others."""
    seen, cooking = [], {row["text"] for row in documents(10, ["cooking", "cuisine"])}

    def scores(self, texts):
        seen.extend(texts)
        return np.array([[0.1, 0.9] if text in cooking else [0.8, 0.2] for text in texts], np.float32)

    monkeypatch.setattr(TextClassifier, "scores", scores)
    return seen


def test_a_labels_probability_or_the_top_label_is_a_signal_for_rules(store, model, asked):
    classifiers = {"food": {"model": model, "label": "kitchen"}, "room": model}
    result = classify(store, documents(1), classifiers=classifiers, rules={"food": {"at_most": 0.5}}, keep_domains=[])
    found = [(row["signals"]["food"], row["signals"]["room"], row["reasons"]) for row in result.ledger]
    assert found[1:3] == [(0.2, "Other", []), (0.9, "Kitchen", ["food"])]


def test_it_can_decide_only_where_the_cheap_model_is_unsure(store, tmp_path, model, asked):
    rows, keys = documents(), {"topic": "computers, their hardware and their security"}
    cheap = {name: row["signals"]["topic_score"] for name, row in by_name(classify(store, rows, **keys)).items()}
    low, high = np.quantile(list(cheap.values()), [0.3, 0.7]).tolist()
    unsure = {name for name, score in cheap.items() if low <= score <= high}
    named = {"model": model, "label": "Other", "replaces": "topic_score", "only_unsure": "topic_score"}
    result = by_name(classify(store, rows, **keys, classifiers={"big": named | {"unsure_between": [low, high]}}))
    assert sorted(asked) == sorted(row["text"] for row in rows if row["source_id"] in unsure)
    for name, row in result.items():
        said = (0.1 if name.startswith("cooking") else 0.8) if name in unsure else None
        assert (row["signals"]["big"], row["signals"]["topic_score"]) == (said, said or cheap[name])
        assert row["detail"] == (said and "its topic_score is from the classifier big")


def test_a_label_wins_over_it_and_new_labels_do_not_run_it_again(store, tmp_path, model, asked):
    classifiers = {"big": {"model": model, "label": "Kitchen", "replaces": "quality_score"}}
    assert [row["signals"]["quality"] for row in classify(store, documents(1), classifiers=classifiers).ledger] == [
        "Low",
        "Low",
        "High",
        "Low",
    ]
    labels = write_rows(tmp_path / "labels.jsonl", labels_for([0], "quality", security="Medium"))
    result = classify(store, documents(1), classifiers=classifiers, labels=labels)
    assert ([row["source_id"] for row in result.documents], len(asked)) == (["security-0"], 4)


def test_it_reads_only_its_own_languages(store, model, asked):
    rows = documents(1, ["cooking", "cuisine"])
    english, french = classify(store, rows, classifiers={"food": {"model": model, "label": "Kitchen"}}).ledger
    assert (english["signals"]["food"], french["signals"]["food"]) == (0.9, None)
    assert french["detail"].startswith("not judged for food, since no model for that reads fr")
    named = {
        "model": model,
        "label": "Other",
        "languages": "fr",
        "replaces": "topic_score",
        "only_unsure": "topic_score",
    }
    assert classify(store, rows, classifiers={"tech": named}).ledger[1]["reasons"] == ["off_topic"]


def test_its_content_is_in_the_version_and_its_folder_is_not(store, tmp_path, asked):
    def version(folder, **config):
        named = {"food": checkpoint(tmp_path / folder / "model", **config)}
        return classify(store, documents(1), classifiers=named).manifest.version

    for name in "ab":
        (tmp_path / name).mkdir()
    assert version("a") == version("b") != version("b", tuned=True)


@pytest.mark.parametrize(
    ("name", "keys", "config", "message"),
    [
        ("food", {"label": "Garden"}, {}, "has no label Garden; its labels are Other, Kitchen"),
        ("food", {"replaces": "topic_score"}, {}, "needs a label"),
        ("food", {}, {"problem_type": "multi_label_classification"}, "needs a label"),
        (
            "food",
            {"replaces": "quality_score"},
            {"problem_type": "regression", "id2label": {"0": "x"}},
            "no probability",
        ),
        ("food", {}, {"architectures": ["BertForMaskedLM"]}, "is no text classifier"),
        ("spam_score", {}, {}, "name of a built-in signal"),
    ],
)
def test_a_classifier_that_cannot_serve_is_refused_before_the_run(store, tmp_path, name, keys, config, message):
    named = {"model": checkpoint(tmp_path / "model", **config), **keys}
    with pytest.raises(UserError, match=message):
        job("classified", store, classifiers={name: named}).rehearse()


def test_without_the_extra_it_is_named(store, tmp_path, model, monkeypatch):
    monkeypatch.setattr(pytorch, "find_spec", lambda name: None)
    nvidia = {
        "nemo_domain_model": checkpoint(tmp_path / "a", id2label=dict(enumerate(DOMAINS))),
        "nemo_quality_model": checkpoint(tmp_path / "b", id2label=dict(enumerate(["High", "Medium", "Low"]))),
    }
    for keys in ({"classifiers": {"food": model}}, {"embedding_model": model}, {"model": "nemo", **nvidia}):
        with pytest.raises(MissingExtra, match=r"pip install .*\[models\]"):
            job("classified", store, **keys).rehearse()


def test_a_batch_has_one_length_and_the_longest_come_first():
    assert [rows.tolist() for rows in batches_by_length([32, 64, 32, 32, 64], 2)] == [[1, 4], [0, 2], [3]]
