import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.filtered.samples import ARTICLE, run_filtered

QUESTION = "A baker sells 14 loaves on Monday, and twice as many on Tuesday. How many loaves does she sell in all?"
ITEMS = [
    {"id": "q1", "question": "A train leaves at noon, and covers 300 km in two hours. What is its mean speed in km/h?"},
    {"id": "q2", "question": QUESTION},
]
JSON_LINES = "".join(json.dumps(item) + "\n" for item in ITEMS)
PERSONAL = {
    "text": f"{ARTICLE} Write to ada@example.com or bob@example.org, or call +44 20 7946 0958.",
    "title": "Outage at 203.0.113.7",
    "carried": json.dumps({"author": {"emails": ["ada@example.com"], "phone_number": "467 3395"}, "views": 10**20}),
}


def table(delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([["My quiz"], [], ITEMS[0], *(item.values() for item in ITEMS)])
    return out.getvalue()


def parquet():
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(ITEMS), out)
    return out.getvalue()


def test_text_title_and_carried_columns_are_redacted_and_the_ledger_has_only_counts(store):
    result = run_filtered(store, [PERSONAL, ARTICLE])
    document, untouched = result.documents
    assert document["text"] == f"{ARTICLE} Write to [EMAIL] or [EMAIL], or call [PHONE]."
    assert document["title"] == "Outage at [IP_ADDRESS]"
    assert json.loads(document["carried"]) == {
        "author": {"emails": ["[EMAIL]"], "phone_number": "[PHONE]"},
        "views": 10**20,
    }
    assert (untouched["title"], untouched["carried"]) == (None, None)
    assert [row["edits"] for row in result.ledger] == [
        {"redacted_email": 3, "redacted_phone": 2, "redacted_ip_address": 1},
        {},
    ]
    assert "example" not in json.dumps(result.ledger)


def test_redaction_can_be_turned_off_in_whole_or_by_kind(store):
    assert run_filtered(store, [PERSONAL], redact=False).documents[0].items() >= PERSONAL.items()
    result = run_filtered(store, [PERSONAL], redact_except=["email", "ip_address"])
    assert result.ledger[0]["edits"] == {"redacted_phone": 2}


def test_abuse_is_dropped_and_the_language_of_computing_is_not(store):
    abuse = (
        "You are a stupid, worthless idiot and everybody hates you. Shut up, you pathetic moron, nobody wants to read "
        "your garbage. People like you are disgusting scum and should be ashamed to show their ugly faces. What a dumb "
        "loser you are, you brainless piece of trash. Go to hell and take your idiot friends with you."
    )
    computing = (
        "If the worker hangs, kill the child process and let the parent reap the zombie. In a master/slave pair, the "
        "slave aborts its transaction when the master dies. You can execute the script again to terminate any orphans "
        "that are left, and then destroy the volume so that the garbage collector can free it."
    )
    first, second = run_filtered(store, [abuse, computing]).ledger
    assert (first["reasons"], second["reasons"]) == (["toxic"], [])
    assert first["signals"]["toxicity"] > second["signals"]["toxicity"]


@pytest.mark.parametrize(
    ("name", "content", "item"),
    [
        ("quiz.jsonl", JSON_LINES.encode(), "line 2 (q2)"),
        ("quiz.jsonl", ("\n" + JSON_LINES).replace("\n", "\r\n").encode("utf-8-sig"), "line 3 (q2)"),
        ("quiz.jsonl", json.dumps(ITEMS[1]).encode(), "item 1 (q2)"),
        ("QUIZ.JSONL.GZ", gzip.compress(JSON_LINES.encode()), "line 2 (q2)"),
        ("quiz.json", json.dumps(ITEMS, indent=1).encode(), "item 2 (q2)"),
        ("quiz.json", json.dumps({"version": 1, "examples": ITEMS}).encode(), "item 2 (q2)"),
        ("quiz.json", json.dumps([{"turns": [{"content": QUESTION}]}]).encode(), "item 1"),
        ("quiz.csv", table(",").encode(), "row 5"),
        ("quiz.csv", table(";").encode("utf-8-sig"), "row 5"),
        ("quiz.tsv", table("\t").encode("utf-16"), "row 5"),
        ("quiz.txt", f"Quiz\n{QUESTION}\n".encode(), "line 2"),
        ("quiz.parquet", parquet(), "row 2 (q2)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_quoted_item_is_named_in_the_ledger(store, tmp_path, name, content, item):
    (tmp_path / name).write_bytes(content)
    quoted = QUESTION.upper().replace(" ", "  \n", 3)
    clean, copied = run_filtered(store, [ARTICLE, f"{ARTICLE}\n{quoted}"], benchmarks=[str(tmp_path / name)]).ledger
    assert (clean["reasons"], clean["detail"], clean["signals"]["benchmark_matches"]) == ([], None, 0)
    assert (copied["reasons"], copied["detail"]) == (["contaminated"], f"quotes {name}, {item}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("quiz.jsonl", None, "does not exist"),
        ("quiz.jsonl", b"", "is empty"),
        ("quiz.jsonl", b"\xef\xbb\xbf\n\n", "is empty"),
        ("quiz.json", b"[]", "is empty"),
        ("quiz.jsonl.gz", gzip.compress(b""), "is empty"),
        ("quiz.jsonl", b'{"answer": "yes"}', "no text field long enough"),
        ("quiz.jsonl", JSON_LINES.encode() + b"{oops", "line 3 is not valid JSON"),
        ("quiz.jsonl.gz", b"not gzip", "cannot read the benchmark"),
        ("quiz.parquet", b"not parquet", "cannot read the benchmark"),
        ("quiz.txt", b"caf\xe9 au lait", "can't decode"),
        ("quiz.xlsx", b"PK", "must end in .jsonl"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_benchmark_stops_the_run_even_beside_a_good_one(store, tmp_path, name, content, message):
    (tmp_path / "good.jsonl").write_text(JSON_LINES)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        run_filtered(store, [], benchmarks=[str(tmp_path / "good.jsonl"), str(tmp_path / name)])


def test_editing_a_benchmark_makes_a_new_version(store, tmp_path):
    file = tmp_path / "quiz.txt"
    outcomes = []
    for item in ITEMS:
        file.write_text(item["question"])
        outcomes += [row["outcome"] for row in run_filtered(store, [ARTICLE + QUESTION], benchmarks=[str(file)]).ledger]
    assert outcomes == ["kept", "dropped"]
