import csv
import random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.text.classified.teaching import files
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import job, seed
from techpulse_curation_tests.text.classified.samples import (
    about,
    by_name,
    classify,
    documents,
    labels_for,
    on_topic,
    write_rows,
)

ELSEWHERE = range(100, 112)
"""Seeds of texts that are in no crawl."""


@pytest.fixture
def taught(store, tmp_path):
    def run(labels, rows=None, **keys):
        return classify(store, rows or documents(), labels=write_rows(tmp_path / "labels.jsonl", labels), **keys)

    return run


def remarks(result):
    return " ".join(each.text for each in result.manifest.remarks)


def test_labels_widen_the_default_model_and_do_not_replace_it(store, taught):
    assert on_topic(classify(store, documents())) == {"security": 10, "hardware": 10}
    result = taught(labels_for(ELSEWHERE, cooking="yes", football="no"))
    assert on_topic(result) == {"security": 10, "hardware": 10, "cooking": 10}
    assert (
        "Labels for on_topic: 12 yes, 12 no. Cross-validated precision 1.00 and recall 1.00, against 0.00"
        in remarks(result)
    )


def test_labels_narrow_a_described_topic(store, taught):
    topic = {"topic": "computers, their hardware and their security", "min_topic_score": 0.2}
    assert on_topic(classify(store, documents(), **topic)) == {"security": 10, "hardware": 10}
    assert on_topic(taught(labels_for(ELSEWHERE, security=1, hardware=0), **topic)) == {"security": 10}


def test_labels_for_quality_adjust_the_grade_and_not_the_topic(store, taught):
    before = classify(store, documents())
    after = taught(labels_for(ELSEWHERE, "quality", security=True, hardware=False))
    assert {"security", "hardware"} == {row["source_id"].split("-")[0] for row in before.documents}
    assert {"security"} == {row["source_id"].split("-")[0] for row in after.documents}
    assert on_topic(after) == on_topic(before)


def test_a_few_labels_that_agree_with_the_default_model_move_no_other_score(store, taught):
    before = classify(store, documents()).ledger
    after = taught(labels_for(ELSEWHERE[:6], security="yes", hardware="yes", cooking="no", football="no"))
    assert [row["signals"]["topic_score"] for row in after.ledger] == [row["signals"]["topic_score"] for row in before]
    assert "too few to improve the model" in remarks(after)


def test_many_labels_that_agree_refine_it(store, taught):
    before = classify(store, documents())
    after = taught(labels_for(range(100, 115), security="yes", hardware="yes", cooking="no", football="no"))
    assert on_topic(after) == on_topic(before)
    assert [row["signals"]["topic_score"] for row in after.ledger] != [
        row["signals"]["topic_score"] for row in before.ledger
    ]


@pytest.mark.parametrize("thresholds", [{}, {"min_topic_score": 0, "min_quality": "Low"}, {"min_topic_score": 1}])
def test_a_labelled_document_gets_its_labels_verdict_whatever_the_thresholds(taught, thresholds):
    labels = [
        *labels_for([0], cooking="yes", security="no"),
        {"text": about("hardware", 0), "on_topic": "yes", "quality": "no"},
    ]
    rows = by_name(taught(labels, **thresholds))
    assert [
        (rows[f"{name}-0"]["reasons"], rows[f"{name}-0"]["detail"]) for name in ("cooking", "security", "hardware")
    ] == [
        ([], "decided by a label: on topic"),
        (["off_topic"], "decided by a label: off topic"),
        (["low_quality"], "decided by a label: on topic; decided by a label: Low quality"),
    ]
    assert rows["cooking-1"]["detail"] is None


def test_a_label_finds_its_document_though_the_text_has_changed_a_little(taught):
    texts = [" ".join(article(10 * n + each) for each in range(2)) for n in range(5)]
    labels = [
        {"text": texts[0].upper().replace(" ", "\r\n ")},
        {"text": f"{texts[1]} Write to ada@example.com."},
        {"text": f"Home | News | Sport | About us. {texts[2][:-300]}", "id": "2"},
        {"text": about("cooking", 0), "id": "3"},
    ]
    ledger = taught([row | {"on_topic": "no"} for row in labels], texts).ledger
    assert [row["signals"]["topic_label"] for row in ledger] == ["no", "no", "no", None, None]


def test_a_persons_label_wins_over_a_models(taught):
    by_model = [row | {"model_labelled": True} for row in labels_for([0, 1], security="no")]
    result = taught([*by_model, *labels_for([0], security="yes")])
    assert [by_name(result)[f"security-{n}"]["detail"] for n in (0, 1)] == [
        "decided by a label: on topic",
        "decided by a model's label: off topic",
    ]
    assert "1 yes, 1 no (1 model-labelled). Too few labels to tell precision and recall" in remarks(result)


def test_it_settles_a_text_on_which_two_models_disagree(taught):
    by_models = [row | {"model_labelled": True} for each in ("yes", "no") for row in labels_for([0], security=each)]
    assert by_name(taught([*by_models, *labels_for([0], security="no")]))["security-0"]["reasons"] == ["off_topic"]


def test_labels_that_all_begin_and_end_alike_find_their_own_documents(taught):
    texts = [
        f"Welcome to the daily news of our town. {about('cooking', n)} Thanks for reading, and do come back soon."
        for n in range(70)
    ]
    result = taught([{"text": text, "on_topic": "yes"} for text in [*texts[:60], "Not in the crawl."]], texts)
    assert [row["signals"]["topic_label"] for row in result.ledger] == ["yes"] * 60 + [None] * 10
    assert "Labelled texts: 61. Documents of this crawl that they decided: 60." in remarks(result)


def test_labels_that_cannot_be_read_do_not_loosen_the_model(store, taught):
    before = classify(store, documents()).ledger
    french = labels_for(range(8), informatique="yes", cuisine="no")
    after = taught([*french, *labels_for(ELSEWHERE[:3], security="yes", cooking="no")]).ledger
    assert [row["signals"]["topic_score"] for row in after] == [row["signals"]["topic_score"] for row in before]


def test_a_workbook_may_have_a_sheet_of_notes_and_a_csv_in_another_encoding_is_named(store, tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "on_topic"], [about("cooking", 0), True]):
        book.active.append(row)
    book.create_sheet("notes").append(["Checked", "on Monday"])
    book.save(tmp_path / "a.xlsx")
    assert on_topic(classify(store, documents(1), labels=str(tmp_path / "a.xlsx")))["cooking"] == 1
    with pytest.raises(UserError, match=r"^classified\.labels: .*save it as UTF-8"):
        job("classified", store, labels=as_csv(tmp_path / "a.csv", [("Café", "no")], ";", "cp1252")).rehearse()


def test_labels_of_one_class_decide_their_documents_with_a_warning(taught):
    result = taught(labels_for(range(3), cooking="yes"))
    assert on_topic(result) == {"security": 10, "hardware": 10, "cooking": 3}
    assert ["one class only" in each.text for each in result.manifest.remarks if each.warns] == [True]


def as_csv(path, rows, delimiter, encoding, header=("text", "on_topic")):
    with path.open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, delimiter=delimiter).writerows([["My labels"], [], header, *rows])
    return str(path)


def test_any_table_order_and_spelling_is_the_same_labels(store, tmp_path):
    clean = labels_for(range(4), cooking="yes", security="no")
    spellings = {"yes": ["YES", " True", "1", "y"], "no": ["No", "FALSE", "0", "0.0"]}
    typed = [(row["text"], spellings[row["on_topic"]][n % 4]) for n, row in enumerate(clean)]
    pq.write_table(
        pa.Table.from_pylist([row | {"on_topic": row["on_topic"] == "yes"} for row in clean]), tmp_path / "a.parquet"
    )
    write_rows(tmp_path / "rounds" / "1.jsonl", [*clean[:5], {"text": "Not yet labelled.", "on_topic": None}])
    write_rows(tmp_path / "rounds" / "2.jsonl", clean[3:])
    files = [
        write_rows(tmp_path / "clean.jsonl", clean),
        as_csv(tmp_path / "a.csv", random.Random(0).sample(typed, 8), ";", "utf-8-sig", ("Text", "On Topic")),
        as_csv(tmp_path / "a.tsv", typed, "\t", "utf-16"),
        str(tmp_path / "a.parquet"),
        str(tmp_path / "rounds"),
        str(tmp_path / "rounds" / "*.jsonl"),
    ]
    assert len({job("classified", store, labels=each).gathered("files")["classified.labels"] for each in files}) == 1


def test_another_label_is_another_version(taught):
    first, second = (taught(labels_for([0], cooking=verdict), documents(1)).manifest for verdict in ("yes", "no"))
    assert first.version != second.version


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (
            [{"text": "One text.", "on_topic": 1}, {"text": "one  TEXT.", "on_topic": "no"}],
            "contradict each other: .* yes at labels.jsonl, line 1 and no at labels.jsonl, line 2",
        ),
        ([{"text": "A", "on_topic": "maybe"}], "line 1: on_topic is 'maybe'; write yes, no"),
        ([{"text": "A", "quality": 7}], "quality is '7'; .* or High, Medium or Low"),
        ([{"text": "A", "on_topic": None}], "has no label yet"),
        ([{"text": "A", "relevant": "yes"}], "needs a column on_topic or quality; .* relevant"),
        ([{"id": "a", "text": "", "on_topic": "yes"}], "line 1 has no text"),
        ([{"url": "https://a.example/", "on_topic": "yes"}], "a column text"),
        ([], "needs a column on_topic"),
    ],
)
def test_bad_labels_are_refused_before_the_run(store, tmp_path, labels, message):
    with pytest.raises(UserError, match=message):
        job("classified", store, labels=write_rows(tmp_path / "labels.jsonl", labels)).rehearse()


def test_labels_for_a_topic_need_one(taught):
    with pytest.raises(UserError, match="keep_domains is empty"):
        taught(labels_for([0], cooking="yes"), keep_domains=[])


def test_too_many_labels_are_refused(taught, monkeypatch):
    monkeypatch.setattr(files, "MOST_ROWS", 3)
    with pytest.raises(UserError, match=r"too many rows: the limit is 3"):
        taught(labels_for(range(4), cooking="yes"))


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the built-in model is given."""
    from techpulse_curation.text.classified import features

    describe, seen = features.describe, []
    monkeypatch.setattr(features, "describe", lambda texts: seen.extend(texts.to_pylist()) or describe(texts))
    return seen


def test_new_labels_topics_and_rules_embed_no_document_again(store, tmp_path, taught, embedded):
    labels, top = labels_for(ELSEWHERE, cooking="yes", football="no"), {"quality_score": {"top": 0.5}}
    classify(store, documents(), shard_rows=7, rules=top)
    embedded.clear()
    classify(store, documents(), shard_rows=7, min_topic_score=0.5)
    again = taught(labels, shard_rows=7, topic="recipes")
    assert sorted(embedded) == sorted(row["text"] for row in labels)
    afresh = classify(
        type(store).at(tmp_path / "other"), documents(), topic="recipes", labels=str(tmp_path / "labels.jsonl")
    )
    assert again.ledger == afresh.ledger


def test_only_new_or_damaged_results_are_computed(store, embedded):
    rows = documents(2)
    first = classify(store, rows[:-1])
    embedded.clear()
    second = classify(store, rows[1:])
    assert embedded == [rows[-1]["text"]]
    store.files.write(second.manifest.shards[0].attachments[0].path, b"half a file")
    assert (
        by_name(classify(store, rows[1:], min_topic_score=0.36))["hardware-0"]["signals"]
        == by_name(first)["hardware-0"]["signals"]
    )


@pytest.mark.slow
def test_workers_change_nothing(store, tmp_path):
    labels = write_rows(tmp_path / "labels.jsonl", labels_for(range(8), cooking="yes", football="no"))
    keys = {"topic": "food and sport", "labels": labels}
    spread = classify(store, documents(), workers=2, shard_rows=6, **keys)
    assert spread.ledger == classify(type(store).at(tmp_path / "other"), documents(), **keys).ledger


def test_an_empty_crawl_takes_labels(store, tmp_path):
    seed(store, "filtered", [])
    labels = write_rows(tmp_path / "labels.jsonl", labels_for([0], cooking="yes", football="no"))
    assert classify(store, [], topic="food", labels=labels).ledger == []
