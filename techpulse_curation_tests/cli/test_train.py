import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.text.classified.heads import load_heads
from techpulse_curation_tests.text.classified.samples import BY_DOMAIN, TECHNOLOGY, classify

OTHERS = [text for domain, text in BY_DOMAIN.items() if "Computers" not in domain and "Internet" not in domain]
# The opposite of what the shipped heads say, so that only new ones can agree.
ROWS = [{"text": text, "domain": "Sports"} for text in TECHNOLOGY] + [
    {"text": text, "domain": "Internet_and_Telecom"} for text in OTHERS
]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def train(shell, tmp_path):
    def run(file, *options):
        report = json.loads(shell("train", file, "--out", tmp_path / "heads.json", "--json", *options).out)
        return report, load_heads(str(tmp_path / "heads.json")).heads

    return run


@pytest.mark.slow
def test_new_heads_decide_and_the_others_stay_as_shipped(train, store, tmp_path):
    report, heads = train(write_lines(tmp_path / "in.jsonl", ROWS))
    assert report["domain"]["examples"] == {"Internet_and_Telecom": 24, "Sports": 12}
    assert report["domain"]["accuracy"] > 0.7
    assert heads["quality"] == load_heads().heads["quality"]

    texts = [TECHNOLOGY[0], OTHERS[1]]
    shipped, own = classify(store, texts), classify(store, texts, heads=str(tmp_path / "heads.json"))
    assert [["off_topic" in row["reasons"] for row in result.ledger] for result in (shipped, own)] == [
        [False, True],
        [True, False],
    ]


@pytest.mark.slow
def test_scores_are_held_out(train, tmp_path):
    rows = [{"text": row["text"], "spam": index % 2, "weight": 100} for index, row in enumerate(ROWS)]
    report, _ = train(write_lines(tmp_path / "in.jsonl", rows))
    assert report["spam"]["auc"] < 0.75  # Labels that mean nothing, which the head learns by heart.


@pytest.mark.slow
def test_a_spreadsheet_and_parquet_give_the_same_heads(train, tmp_path):
    rows = [{"text": row["text"].strip(), "quality": int(row["domain"] == "Sports")} for row in ROWS]
    expected = train(write_lines(tmp_path / "in.jsonl", rows))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8-sig") as stream:
        lines = [["Text", "Label"], *([row["text"], " GOOD" if row["quality"] else "meh"] for row in rows)]
        csv.writer(stream, delimiter=";").writerows(
            [["My labels"], [], *lines, [], ["Not labelled yet", ""], ["", "good"]]
        )
    assert train(tmp_path / "in.parquet") == train(tmp_path / "in.csv", "--map", "Meh=low") == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS, {"text": "a", "domain": "sport"}], "in.jsonl, line 37: 'sport' is no domain label"),
        ([*ROWS, {"text": "a", "quality": 7}], "'7' is no quality label"),
        ([*ROWS, {"text": "a", "domain": "Sports", "weight": -1}], "line 37: the weight must be"),
        ([*ROWS, [1, 2]], "line 37: valid JSON, but not an object"),
        ([{"text": "a", "category": "Sports"}], "the other columns are: category"),
        (ROWS[:14], "needs two labels with 5 examples each, and has 12 Sports, 2 Internet"),
        (
            [row | {"domain": "Computers_and_Electronics"} for row in ROWS[:12]] + ROWS[12:],
            "needs 5 examples from outside technology, and has 0",
        ),
        (
            [*ROWS[:5], *(row | {"domain": "Computers_and_Electronics"} for row in ROWS[12:] * 3)],
            "needs 7 examples from outside technology, and has 5",
        ),
        ([ROWS[0], ROWS[-1]] * 5, "copies of 2 texts"),
    ],
)
def test_a_mistake_in_the_file_is_named(shell, tmp_path, rows, message):
    assert message in shell.refusal("train", write_lines(tmp_path / "in.jsonl", rows), "--out", tmp_path / "heads.json")
    assert not (tmp_path / "heads.json").exists()


def test_heads_that_know_few_other_topics_come_with_a_warning(shell, tmp_path):
    output = shell("train", write_lines(tmp_path / "in.jsonl", ROWS), "--out", tmp_path / "heads.json")
    assert "know only Sports outside technology" in output.err


def test_it_does_not_learn_from_its_own_labels(shell):
    classify(shell.store, TECHNOLOGY)
    assert "run it with `--recipe gpu` first" in shell.refusal("train", "--crawl", "2026-01")
    assert "either labelled files or --crawl" in shell.refusal("train")


@pytest.mark.parametrize("named", ["labels", "labels/*.jsonl", "labels/a.jsonl", "link.jsonl"])
def test_the_heads_never_replace_their_labels(shell, tmp_path, named):
    (tmp_path / "labels").mkdir()
    labels = write_lines(tmp_path / "labels/a.jsonl", ROWS)
    (tmp_path / "link.jsonl").symlink_to(labels)
    before = labels.read_bytes()
    assert "would replace" in shell.refusal("train", tmp_path / named, "--out", labels)
    assert labels.read_bytes() == before
