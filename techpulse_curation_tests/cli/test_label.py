"""From `techpulse label` to a corpus, and back out through `forget`."""

import csv
import json
import re
import shutil

import numpy as np
import pytest

import techpulse_curation as tp
from techpulse_curation_tests.lineage.crawls import curate, page
from techpulse_curation_tests.loopback import serving
from techpulse_curation_tests.shell import Shell
from techpulse_curation_tests.text.classified.samples import about, documents, write_rows
from techpulse_curation_tests.text.synthetic.model import completion

FORMULA = f"=HYPERLINK(A1) {about('security', 50)}"
PAGES = [page(row["source_id"], row["text"], f"{row['source_id']}.example") for row in documents(8)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    shell = Shell(tmp_path_factory.mktemp("label") / "store")
    pages = [*PAGES, page("formula", FORMULA), page("short", "Too short to stay.")]
    return curate(shell, "a", pages, classified={"topic": "computer security"}, extracted={"remove_templates": False})


@pytest.fixture
def shell(original, tmp_path):
    return Shell(shutil.copytree(original.location, tmp_path / "store"))


def label(shell, out, *arguments):
    shell("label", "--crawl", "a", "--out", out, *arguments)
    return [json.loads(line) for line in out.read_text().splitlines()]


def names(rows):
    return [row["source_id"] for row in rows]


def test_it_writes_the_documents_nearest_the_boundary(shell, tmp_path):
    rows = label(shell, tmp_path / "next.jsonl", "--limit", 4)
    stored = {row["id"]: row for row in shell.rows("cat", "filtered")}
    assert rows == [
        {"on_topic": None} | {key: stored[row["id"]][key] for key in ("id", "source_id", "url", "text")} for row in rows
    ]
    scores = {row["id"]: row["signals"]["topic_score"] for row in shell.rows("ledger", "--asset", "classified")}
    distances = {
        id_: abs(np.log(score / (1 - score) / (0.35 / 0.65))) for id_, score in scores.items() if 0 < score < 1
    }
    assert rows[0]["id"] == min(distances, key=distances.get)
    assert max(distances[row["id"]] for row in rows) < np.median(list(distances.values()))
    assert label(shell, tmp_path / "next.jsonl", "--limit", 4) == rows


def test_it_prefers_a_new_subject_to_more_of_the_same():
    from techpulse_curation.text.classified.teaching.selection import _varied

    placed = np.array([[1, 0], [1, 0], [0, 1]], np.float32)
    assert _varied(np.array([0, 0.1, 0.5]), placed, placed[:0], 2) == [0, 2]
    assert _varied(np.array([0, 0.1, 0.5]), placed, placed[:1], 1) == [2]


@pytest.mark.slow
def test_rounds_never_repeat_a_document_and_explain_names_the_label(shell, tmp_path):
    first = label(shell, tmp_path / "next.jsonl", "--limit", 6)
    write_rows(tmp_path / "labels" / "1.jsonl", [row | {"on_topic": n % 2} for n, row in enumerate(first)])
    output = shell("refresh", "--set", f"classified.labels={tmp_path / 'labels'}")
    assert "Labels for on_topic: 3 yes, 3 no. Too few labels to tell precision and recall" in output.out
    assert "decided by a label: off topic" in shell("explain", first[0]["id"]).out

    second = label(shell, tmp_path / "next.jsonl", "--limit", 6)
    write_rows(tmp_path / "labels" / "2.jsonl", [row | {"on_topic": "no"} for row in second])
    assert shell.stale() == ["classified/a", "exported/a"]
    rest = label(shell, tmp_path / "next.jsonl", "--limit", 1000)
    assert sorted(names(first + second + rest)) == sorted(names(shell.rows("cat", "filtered")))
    assert "stale (classified.labels changed)" in shell("label", "--crawl", "a", "--out", tmp_path / "b.jsonl").err


@pytest.mark.slow
def test_a_wrong_verdict_is_corrected_by_its_url_in_a_spreadsheet(shell, tmp_path):
    out = tmp_path / "fix.csv"
    shell("label", "https://cooking-1.example/cooking-1", "formula", "--crawl", "a", "--out", out, "--about", "quality")
    with out.open(encoding="utf-8-sig", newline="") as stream:
        soup, formula = csv.DictReader(stream)
    assert formula["text"] == f"'{FORMULA}"
    with out.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, soup)
        writer.writeheader()
        writer.writerows([soup | {"on_topic": "Yes"}, formula | {"quality": "No"}])
    assert "one class only" in shell("refresh", "--set", f"classified.labels={out}").err
    exported = names(shell.rows("cat", "exported"))
    assert ("cooking-1" in exported, "formula" in exported) == (True, False)


def test_it_overwrites_nobodys_work(shell, tmp_path):
    for rows in ([{"text": "A", "on_topic": "no"}], [{"text": "A crawl."}], [{"notes": "mine"}]):
        before = (file := tmp_path / "out.jsonl", write_rows(file, rows))[0].read_text()
        assert "would be lost" in shell.refusal("label", "--crawl", "a", "--out", file)
        assert file.read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--crawl", "b"], "crawl b"),
        (["short"], "was dropped by filtered"),
        (["formula", "--limit", 3], "either name the documents"),
        (["--ask", "Is it news?"], "--ask needs a server"),
        (["--ask", " "], "the question is empty"),
        (["--set", "synthetic.model=m"], "has no effect here"),
        (["--ask", "Is it news?", "--set", "classified.topic=cars"], "has no effect here"),
        (["--out", "a.xlsx"], "JSON Lines, .csv or .tsv"),
        (["--out", "s3://bucket/a.jsonl"], "a local file"),
    ],
)
def test_mistakes_are_named(original, tmp_path, arguments, message):
    assert message in original.refusal("label", "--crawl", "a", "--out", tmp_path / "a.jsonl", *arguments)
    assert not (tmp_path / "a.jsonl").exists()


class Cook:
    """A stand-in for a language model, which says yes to what has an oven, a pan or a sauce."""

    def __init__(self, reply=lambda yes: {"answer": "yes" if yes else "no"}):
        self.reply, self.prompts = reply, []

    def __call__(self, method, path, headers, body):
        self.prompts.append(prompt := json.loads(body)["messages"][0]["content"])
        return completion(self.reply(bool(re.search("oven|pan |sauce|rice|soup|salad|dough|cake|eggs", prompt))))


def asking(address, *more):
    settings = [f"synthetic.endpoint={address}/v1", "synthetic.model=cook", *more]
    return ["--ask", "Is it about $title cooking?", *(part for each in settings for part in ("--set", each))]


@pytest.mark.slow
def test_a_language_model_labels_a_sample_and_the_small_model_judges_the_rest(shell, tmp_path):
    sample = [f"{subject}-{n}" for subject in ("cooking", "security", "football") for n in range(6)]
    with serving(cook := Cook()) as address:
        rows = label(shell, tmp_path / "asked.jsonl", *sample, *asking(address))
        assert label(shell, tmp_path / "again.jsonl", *sample, *asking(address)) == rows
    assert len(cook.prompts) == len(sample)
    assert "Is it about $title cooking?" in cook.prompts[0]
    assert [(row["on_topic"], row["model_labelled"], row["model"]) for row in rows[5:7]] == [
        ("yes", True, "cook"),
        ("no", True, "cook"),
    ]
    output = shell(
        "refresh", "--set", f"classified.labels={tmp_path / 'asked.jsonl'}", "--set", "classified.topic=food"
    )
    assert "(18 model-labelled)" in output.out
    assert sorted(names(shell.rows("cat", "exported"))) == [f"cooking-{n}" for n in range(8)]
    assert "decided by a model's label: on topic" in shell("explain", "cooking-0").out
    assert "synthetic" not in shell.json("status")["a"]


def test_the_budget_holds_and_unanswered_rows_stay_blank(shell, tmp_path):
    with serving(cook := Cook(lambda yes: "Yes." if yes else "<think>yes?</think> NO")) as address:
        output = shell(
            "label",
            "--crawl",
            "a",
            "--out",
            tmp_path / "a.jsonl",
            "--limit",
            5,
            *asking(address, "synthetic.max_requests=3"),
        )
    rows = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert [(row["on_topic"] is None, row["model_labelled"]) for row in rows] == [(False, True)] * 3 + [
        (True, False)
    ] * 2
    assert (len(cook.prompts), "2 over_budget" in output.err) == (3, True)


def test_a_model_that_labels_nothing_is_a_failure(shell, tmp_path):
    with serving(Cook(lambda yes: "It depends.")) as address:
        refusal = shell.refusal("label", "--crawl", "a", "--out", tmp_path / "a.jsonl", "--limit", 2, *asking(address))
    assert "labelled no document: 2 malformed_reply" in refusal


@pytest.mark.slow
def test_forget_takes_a_document_out_of_labels_embeddings_and_replies(shell, tmp_path):
    def stored_results():
        return [np.load(file) for file in shell.store.files.root.rglob("*.npy")]

    with serving(Cook()) as address:
        gone, *others = label(
            shell, tmp_path / "labels.jsonl", "cooking-0", "cooking-1", "security-0", *asking(address)
        )
    shell("refresh", "--set", f"classified.labels={tmp_path / 'labels.jsonl'}")
    before = {each for results in stored_results() for each in results["input_hash"]}

    output = shell("forget", gone["url"])
    assert "labels.jsonl, line 1 (classified.labels)" in output.out
    assert "Labels for on_topic: 1 yes, 1 no" in output.out
    assert len(before - {each for results in stored_results() for each in results["input_hash"]}) == 1
    assert sorted(shell.store.files.names("label-replies/a")) == sorted(row["id"] for row in others)
    assert shell.stale() == []

    scores = shell.rows("ledger", "--asset", "classified")
    shell("refresh", "--set", f"classified.labels={write_rows(tmp_path / 'without.jsonl', others)}")
    assert shell.rows("ledger", "--asset", "classified") == scores
    shell("remove", "a")
    assert (stored_results(), shell.store.files.names("label-replies/a")) == ([], [])


def test_the_library_returns_the_rows(shell, tmp_path):
    result = tp.Store(shell.location).label("a", limit=2, out=tmp_path / "a.jsonl")
    assert (len(result.rows), repr(result)) == (2, f"Wrote 2 documents to {tmp_path / 'a.jsonl'}.")
