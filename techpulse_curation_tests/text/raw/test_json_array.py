"""An array of documents inside a JSON object."""

import json
import random

import pytest

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.raw.samples import jsonl, noise, scan

TEXTS = ["größer", 'a "quoted" ]} and \\ more']
ROWS = [{"text": text, "comments": [{"text": "a comment"}]} for text in TEXTS]
FOUND = [("item 1", TEXTS[0]), ("item 2", TEXTS[1])]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize(
    "whole",
    [
        {"data": ROWS},
        {"count": 2, "tags": ["a", [1]], "links": [{"href": "]"}], "content": ROWS, "next": None},
        {"meta": {"text": "fine", "more": {}}, "body": {"n": 1.5, "items": ROWS, "last": True}},
    ],
    ids=["alone", "beside keys", "nested"],
)
def test_the_array_is_found(tmp_path, whole, indent):
    assert scan(tmp_path, "a.json", json.dumps(whole, indent=indent)) == FOUND


@pytest.mark.parametrize(("name", "encoding"), [("a.jsonl", "utf-8-sig"), ("answer", "utf-8"), ("a.json", "utf-16")])
def test_any_name_and_encoding_will_do(tmp_path, name, encoding):
    assert scan(tmp_path, name, json.dumps({"data": ROWS}).encode(encoding)) == FOUND


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (jsonl([{"comments": ROWS, "text": "a"}]), ["a"]),
        (jsonl([{"comments": ROWS, "text": None}]), ["empty"]),
        (jsonl([{"comments": ROWS}, "a"]), ["unreadable", "a"]),
        (jsonl([{"comments": ROWS * 1000}, "a"]), ["unreadable", "a"]),
        (jsonl([{"post": ROWS[0]}]), ["unreadable"]),
        (b'{"comments": [{"text": "cut"}\n' + jsonl(["a"]), ["unreadable", "a"]),
    ],
    ids=["text last", "null", "first of several", "long first", "nested row", "cut first"],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_row_that_has_an_array_stays_a_row(tmp_path, name, content, found):
    assert scan(tmp_path, name, content) == [(f"line {number}", each) for number, each in enumerate(found, start=1)]


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_json_feed_is_read_as_a_feed(tmp_path, sort_keys):
    feed = {"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "content_text": noise(1, 70_000)}]}
    assert scan(tmp_path, "a.json", json.dumps(feed, sort_keys=sort_keys)) == [("entry 1", noise(1, 70_000))]


def test_a_comma_after_the_array_does_no_harm(tmp_path):
    assert scan(tmp_path, "a.json", f'{{"data": {json.dumps(ROWS)},\n}}') == FOUND


def test_several_arrays_need_a_choice(tmp_path):
    content = json.dumps({"train": [{"text": "a"}], "more": {"test": ROWS}})
    with pytest.raises(UserError, match=r"a.json has several arrays.*raw.json_array.*'train', 'more.test'"):
        scan(tmp_path, "a.json", content)
    with pytest.raises(UserError, match=r"has no array 'tset'.*'train', 'more.test'"):
        scan(tmp_path, "a.json", content, json_array="tset")
    assert scan(tmp_path, "a.json", content, json_array="more.test") == FOUND


def test_a_named_array_is_read_from_each_object(tmp_path):
    content = jsonl([{"data": ROWS[:1]}, {"data": ROWS[1:]}, {"error": 1}])
    assert scan(tmp_path, "a.jsonl", content, json_array="data") == [*FOUND, ("item 3", "unreadable")]


def test_the_array_may_be_larger_than_any_record(tmp_path):
    texts = [noise(number, 10_000) for number in range(120)]
    whole = {"data": [{"text": text} for text in texts]}
    assert [text for _, text in scan(tmp_path, "a.json", json.dumps(whole), max_record_bytes=20_000)] == texts
    with pytest.raises(UserError, match="several arrays"):
        scan(tmp_path, "a.json", json.dumps(whole | {"late": ROWS}), max_record_bytes=20_000)


def test_the_columns_of_the_items_are_listed(read):
    with pytest.raises(UserError, match=r"raw.text_column.*'id', 'story'"):
        read("a.json", json.dumps({"data": [{"id": 1, "story": "a"}]}))


@pytest.mark.parametrize("bad", ['{"text": "a" "b"}', '{"text": "no brace"', "5", "[1]", '{"text": "%s"}' % ("a" * 99)])
def test_a_bad_item_costs_only_itself(tmp_path, bad):
    found = scan(tmp_path, "a.json", f'{{"data": [{{"text": "a"}}, {bad}, {{"text": "b"}}]}}', max_record_bytes=50)
    assert [each for _, each in found] == ["a", "too_large" if len(bad) > 50 else "unreadable", "b"]


def test_a_cut_anywhere_after_the_first_item_gets_one_row(tmp_path):
    content = '{"data": [{"text": "a"}, {"text": "b", "c": {"d": 1}}], "next": "x"}'
    for end in range(content.index("}") + 1, len(content)):
        whole = ["a", "b"] if "}}" in content[:end] else ["a"]
        assert [each for _, each in scan(tmp_path, "a.json", content[:end])] == [*whole, "unreadable"], end


def test_any_keys_around_the_array_are_passed(tmp_path):
    chance = random.Random(1)

    def value(depth):
        kind = chance.randrange(3) if depth else 0
        if not kind:
            return chance.choice([None, -1.5e9, True, "", '"]}\\', "[{", "é\n"])
        values = [value(depth - 1) for _ in range(chance.randrange(3))]
        return values if kind == 1 else {f"{value(0)}": each for each in values}

    for _ in range(30):
        whole = {"a": value(3), "b": {"c": value(3), "data": ROWS, "d": value(3)}, "e": value(3)}
        assert scan(tmp_path, "a.json", json.dumps(whole, indent=chance.choice([None, 1]))) == FOUND


@pytest.mark.parametrize("content", [jsonl(ROWS), json.dumps(ROWS)], ids=["lines", "array"])
def test_a_named_array_that_a_file_lacks_is_an_error(tmp_path, content):
    with pytest.raises(UserError, match="has no array 'data'"):
        scan(tmp_path, "a.json", content, json_array="data")
