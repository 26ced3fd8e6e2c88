"""A model never judges a language that it cannot read."""

import json

import pytest

from techpulse_curation.models.checkpoints import Checkpoint
from techpulse_curation.text.languages import languages_of
from techpulse_curation_tests.shell import write_crawl
from techpulse_curation_tests.text.classified.samples import about, by_name, classify, documents, labels_for, write_rows

MIXED = documents(2, ["hardware", "cooking", "informatique", "cuisine"])


@pytest.mark.parametrize(
    "keys", [{}, {"topic": "computers"}, {"min_quality": "High", "rules": {"spam_score": {"at_most": 0}}}]
)
def test_french_stays_unjudged_and_the_ledger_says_so(store, keys):
    result = classify(store, MIXED, **keys)
    french = by_name(result)["cuisine-0"]
    assert (french["reasons"], set(french["signals"].values())) == ([], {None})
    assert french["detail"] == "not judged for topic or quality, since no model for that reads fr"
    assert "off_topic" in by_name(result)["cooking-0"]["reasons"]
    assert {(row["domain"], row["quality"]) for row in result.documents if row["language"] == "fr"} == {(None, None)}


def test_a_shard_of_french_alone_has_the_same_columns(store):
    result = classify(store, MIXED, shard_rows=1)
    assert len({ledger.schema for ledger in store.ledgers(result.manifest)}) == 1


def test_a_text_without_a_language_is_judged(store):
    (row,) = classify(store, [{"text": "", "language": None}], topic="computers").ledger
    assert "off_topic" in row["reasons"]


def test_a_label_in_french_decides_its_own_document(store, tmp_path):
    labels = write_rows(tmp_path / "labels.jsonl", labels_for([0], informatique="yes", cuisine="no"))
    result = classify(store, MIXED, labels=labels)
    assert [by_name(result)[name]["reasons"] for name in ("cuisine-0", "cuisine-1")] == [["off_topic"], []]
    assert ["cannot read" in each.text for each in result.manifest.remarks if each.warns] == [True]


@pytest.mark.slow
def test_a_run_warns_once_and_everything_after_it_takes_unjudged_documents(shell, tmp_path):
    crawl = write_crawl(tmp_path / "a.jsonl", [0, 1, about("informatique", 0) + " " + about("cuisine", 0)])
    output = shell("run", crawl, "--crawl", "a", "--set", "extracted.languages=[en, fr]")
    assert [line for line in output.err.splitlines() if line.startswith("warning")] == [
        "warning: no model for toxicity reads fr, so 1 document was not judged for that; "
        "no model for topic or quality reads fr, so 1 document was not judged for that"
    ]
    story = shell("explain", "a-2").out
    assert "In the export." in story
    assert "not judged for toxicity" in story
    assert "None" not in story
    shell("blend", "r", "--set", "blended.validation=0", "--set", "blended.quality_shares={High: 0.5}")
    assert None in [row["quality"] for row in shell.rows("cat", "blended")]
    shell("report", "--crawl", "a", "--out", tmp_path / "report.html")
    assert "None" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("card", "languages"),
    [
        ("---\nlanguage: de\n---\nText", ("de",)),
        (
            "\ufeff---\r\nlanguage:\r\n- multilingual\r\n- no\r\n- FR\r\nlanguage_bcp47: [zh-cn]\r\n---\r\n",
            ("fr", "no", "zh"),
        ),
        ("---\nlanguage: multilingual\n---\n", ("mul",)),
        ("---\nlicense: mit\n---\n", ("en",)),
        ("---\n[broken\n---\n", ("en",)),
        ("A rule\n---\nlanguage: de\n", ("en",)),
    ],
)
def test_a_models_languages_are_those_on_its_card(tmp_path, card, languages):
    (tmp_path / "config.json").write_text(json.dumps({}))
    (tmp_path / "README.md").write_text(card)
    assert languages_of(Checkpoint.at(str(tmp_path))) == languages
    assert languages_of(Checkpoint.at(str(tmp_path)), stated=("ja",)) == ("ja",)
