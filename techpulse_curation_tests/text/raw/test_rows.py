"""JSON and Parquet, and the columns of all tables."""

import datetime
import decimal
import json

import orjson
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from techpulse_curation.errors import UserError
from techpulse_curation.text.schema import RAW
from techpulse_curation_tests.text.raw.samples import PACKERS, drops, jsonl, noise, parquet, payloads

TEXTS = ["größer", 'a "quoted" {brace} [and] \\ more', "line\u2028separator\x85 and \0"]
ROWS = [{"text": text} for text in TEXTS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "a.jsonl": LINES.encode(),
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "powershell.jsonl": LINES.replace("\n", "\r\n").encode("utf-16"),
    "mac.jsonl": LINES.replace("\n", "\r").encode(),
    "gaps.NDJSON": ("\n" + LINES.replace("\n", "\n \n").rstrip()).encode(),
    "lines.json": LINES.encode(),
    "no-suffix": LINES.encode(),
    "array.json": json.dumps(ROWS).encode(),
    "pretty.json": json.dumps(ROWS, indent=2).encode("utf-16"),
    "array.jsonl": ("[\r\n" + ",\r\n".join(map(json.dumps, ROWS)) + "\r\n]").encode(),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "a.parquet": parquet({"text": TEXTS}),
    "binary.parquet": parquet({"text": [text.encode() for text in TEXTS]}),
    "dictionary.parquet": parquet({"text": pa.array(TEXTS).dictionary_encode()}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_texts(read, name):
    result = read(name, FORMS[name])
    assert (payloads(result), drops(result)) == (TEXTS, [])


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("name", ["a.jsonl", "pretty.json", "a.parquet"])
def test_every_compression_is_read(read, name, suffix):
    assert payloads(read(name + suffix, PACKERS[suffix](FORMS[name]))) == TEXTS


@pytest.mark.parametrize(
    "bad",
    [
        b'{"text": "secret \xff"}',
        b'{"text": "secret',
        b"\xff",
        b'["secret"]',
        b'{"text": 5}',
        b'{"other": "secret"}',
        b'{"text": "a", "n": %s}' % (b"9" * 5000),
        b'{"text": "a", "deep": %s%s}' % (b"[" * 150, b"]" * 150),
        b"[" * 100_000,
    ],
    ids=lambda bad: repr(bad[:20]),
)
def test_a_bad_line_costs_only_itself(read, bad):
    result = read("a.jsonl", jsonl(["first"]) + bad + b"\n" + jsonl(["more"] * 998))
    assert (result.manifest.tally.documents_out, drops(result)) == (999, [("line 2", "unreadable")])
    assert result.ledger[1]["file"] == "a.jsonl"
    assert "secret" not in result.ledger[1]["detail"]


@pytest.mark.parametrize("bad", ['{"text": "a" "b"}', '{"text": "no brace"', "5", '"a string"', '{"text": tru}'])
def test_a_bad_item_costs_only_itself(read, bad):
    result = read("a.json", f'[{{"text": "a"}}, {bad}, {{"text": "b", "more": {{"c": [{{}}]}}}}]')
    assert (payloads(result), drops(result)) == (["a", "b"], [("item 2", "unreadable")])


@pytest.mark.parametrize("end", ['{"text": "c', ""])
def test_a_cut_array_is_reported(read, end):
    result = read("a.json", '[{"text": "a"}, {"text": "b"}, ' + end)
    assert (payloads(result), drops(result)) == (["a", "b"], [("item 3", "unreadable")])


@pytest.mark.parametrize("suffix", [".gz", ".zst", ".bz2", ".xz"])
def test_a_cut_stream_is_reported(read, suffix):
    texts = [noise(number) for number in range(100)]
    pack = PACKERS[suffix]
    result = read(f"a.jsonl{suffix}", (pack(jsonl(texts[:60])) + pack(jsonl(texts[60:])))[:-100])
    kept = payloads(result)
    assert kept == texts[: max(60, len(kept))]
    assert drops(result) == [(f"line {len(kept) + 1}", "unreadable")]


def test_lone_surrogates_are_replaced_and_counted(read):
    result = read("a.jsonl", rb'{"text": "a\ud800b \ud83d\ude00", "title": "\udc00", "k\ud800": ["\udfff"]}')
    (document,) = result.documents
    assert (document["text"], document["title"]) == ("a\ufffdb 😀", "\ufffd")
    assert orjson.loads(document["carried"]) == {"k\ufffd": ["\ufffd"]}
    assert result.ledger[0]["edits"] == {"lone_surrogates": 4}


def test_columns_that_change_and_ids_that_repeat_lose_nothing(read, store):
    rows = [
        {"text": "a", "note": None, "id": 1, "title": None},
        {"text": "b", "note": "late", "id": 1, "title": "T", "date": "2024-01-02", "canonical_url": "c"},
        {"text": "c", "note": {"n": [2**70, float("nan")]}, "date": 1700000000},
        {"html": "<p>d</p>", "text": None, "id": 2**70 + 1, "url": ""},
    ]
    result = read("a.jsonl", jsonl(rows), shard_bytes=1)
    assert [table.schema for table in store.documents(result.manifest)] == [RAW] * 4
    assert len({document["id"] for document in result.documents}) == 4
    assert [
        (each["source_id"], each["url"], each["title"], each["date"], each["carried"] and orjson.loads(each["carried"]))
        for each in result.documents
    ] == [
        ("1", None, None, None, {"note": None}),
        ("1", None, "T", "2024-01-02", {"note": "late"}),
        (None, None, None, "2023-11-14T22:13:20Z", {"note": {"n": [str(2**70), None]}}),
        (str(2**70 + 1), None, None, None, None),
    ]


@pytest.mark.parametrize(
    ("row", "recipe", "expected"),
    [
        ({"Text": "a", "ID": "i", "URL": "u"}, {}, {"text": "a", "source_id": "i", "url": "u", "carried": None}),
        ({"content": "a <b> c", "link": "u"}, {}, {"text": "a <b> c", "url": "u"}),
        ({"body": "<p>a</p>"}, {}, {"html": "<p>a</p>", "text": None}),
        ({"text": "<p>a</p>"}, {}, {"text": "<p>a</p>", "html": None}),
        ({"text": "", "Raw HTML": "a"}, {}, {"html": "a", "carried": None}),
        ({"body": "b", "text": "a"}, {}, {"text": "a", "carried": '{"body":"b"}'}),
        ({"h": "a", "u": "b", "text": "c"}, {"html_column": "h", "url_column": "U"}, {"html": "a", "url": "b"}),
        ({"t": "a", "n": 3}, {"text_column": "t", "id_column": "n"}, {"text": "a", "source_id": "3"}),
        ({"text": "a", "meta": {"url": "u"}}, {"url_column": "meta.url"}, {"url": "u"}),
    ],
)
def test_columns_are_found(read, row, recipe, expected):
    (document,) = read("a.jsonl", jsonl([row]), **recipe).documents
    assert {name: document[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl([{"id": "1", "story": "a"}])),
        ("a.json", '[{"id": "1", "story": "a"}]'),
        ("a.csv", "id;story\n1;a\n"),
        ("a.parquet", parquet({"id": ["1"], "story": ["a"]})),
    ],
    ids=["jsonl", "json", "csv", "parquet"],
)
def test_when_no_column_fits_the_error_lists_them(read, name, content):
    with pytest.raises(UserError, match=rf"{name}.*raw.text_column.*'id', 'story'"):
        read(name, content)
    with pytest.raises(UserError, match=r"no column 'stroy'.*'id', 'story'"):
        read(name, content, text_column="stroy")


def test_parquet_types_become_json(read):
    columns = {
        "text": ["a"],
        "date": [datetime.date(2024, 1, 2)],
        "seen": [datetime.datetime(2024, 1, 2, 3, 4)],
        "price": [decimal.Decimal("1.10")],
        "blob": [b"\xff"],
        "tags": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
    }
    (document,) = read("a.parquet", parquet(columns)).documents
    assert document["date"] == "2024-01-02"
    assert orjson.loads(document["carried"]) == {
        "seen": "2024-01-02T03:04:00",
        "price": "1.10",
        "blob": "/w==",
        "tags": [["k", 1]],
    }


def test_a_bad_parquet_value_costs_only_its_row(read):
    texts = pa.array([b"a", b"\xff", None, b"b"]).view(pa.string())
    result = read("a.parquet", parquet({"text": texts}))
    assert (payloads(result), drops(result)) == (["a", "b"], [("row 2", "unreadable"), ("row 3", "empty")])


def test_a_damaged_row_group_costs_only_its_rows(read):
    texts = [noise(number) for number in range(6)]
    whole = parquet({"text": texts}, row_group_size=2, compression="none", write_page_checksum=True)
    result = read("a.parquet", whole.replace(texts[2].encode(), texts[0].encode()))
    assert payloads(result) == texts[:2] + texts[4:]
    assert drops(result) == [("row 3", "unreadable"), ("row 4", "unreadable")]
    with pytest.raises(UserError, match=r"a.parquet is unreadable: its Parquet footer"):
        read("a.parquet", whole[:-100])


VALUES = st.recursive(
    st.none() | st.integers(-(2**63), 2**63) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.fixed_dictionaries({"text": st.text().filter(str.strip), "x": VALUES}), max_size=4), st.booleans())
def test_any_array_is_read_back(read, rows, pretty):
    result = read("a.json", json.dumps(rows, ensure_ascii=False, indent=1 if pretty else None))
    assert [{"text": each["text"], **orjson.loads(each["carried"])} for each in result.documents] == rows
    assert not drops(result)


def test_a_payload_that_is_passed_over_is_carried_as_the_string_that_it_was(read):
    rows = [{"text": "\ufeffé", "html": "<p>é</p>"}, {"text": "", "html": "<p>é</p>"}, {"text": "\u3000"}, {"text": 1}]
    result = read("a.jsonl", jsonl(rows))
    assert [(row["text"], row["html"], row["carried"]) for row in result.documents] == [
        ("\ufeffé", None, '{"html":"<p>é</p>"}'),
        (None, "<p>é</p>", None),
    ]
    assert drops(result) == [("line 3", "empty"), ("line 4", "unreadable")]
