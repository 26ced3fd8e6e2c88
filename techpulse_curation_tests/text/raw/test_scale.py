"""Large files are divided, and oversized input is refused in bounded memory."""

import bz2
import gzip
import json
import pickle
import tracemalloc

import brotli
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from techpulse_curation.errors import UserError
from techpulse_curation.sources import compression
from techpulse_curation.sources.compression import zstd
from techpulse_curation.store import Storage
from techpulse_curation.text.raw.reading import plan_tasks
from techpulse_curation_tests.text.raw.samples import (
    ARC_START,
    WIKI_END,
    WIKI_START,
    arc_record,
    drops,
    jsonl,
    members,
    noise,
    parquet,
    payloads,
    raw_stage,
    read_inputs,
    response,
    tarred,
    wiki_dump,
    wiki_page,
    with_dictionary,
    write,
    zipped,
)

TEXTS = [noise(number) for number in range(40)]
# Each page quotes a record, which a reader that guessed at boundaries would take for one.
RECORDS = [response(text.encode() + b"\r\n\r\n" + response("quoted")) for text in TEXTS]
DIVISIBLE = {
    "a.jsonl": jsonl(TEXTS[:20]) + b"broken\n\n" + jsonl(TEXTS[20:]),
    "members.jsonl.gz": members(jsonl([text]) for text in TEXTS),
    "a.json": json.dumps([{"text": text} for text in TEXTS], indent=1).encode(),
    "a.txt": "\n".join(TEXTS).encode(),
    "a.csv": ("Title\n\nid,text\n" + "".join(f'1,"{text}\n2,quoted"\n' for text in TEXTS)).encode(),
    "a.warc": b"".join(RECORDS),
    "a.warc.gz": members(RECORDS[:20]) + b"damage" + members(RECORDS[20:])[:-100],
    "a.arc.gz": members([ARC_START, *map(arc_record, TEXTS)]),
    "a.warc.zst": with_dictionary(RECORDS, zstd.compress),
    "a.zip": zipped(*(("a.md", text) for text in TEXTS), method=0),
    "a.tar": tarred(*((f"{text[:120]}.md", text) for text in TEXTS)),
    "utf16.xml.bz2": bz2.compress(wiki_dump(*map(wiki_page, TEXTS)).decode().encode("utf-16")),
    "a.parquet": parquet({"text": TEXTS}, row_group_size=3),
    "multistream.xml.bz2": b"".join(map(bz2.compress, [WIKI_START, *map(wiki_page, TEXTS), WIKI_END])),
    "one-stream.xml.bz2": bz2.compress(wiki_dump(*map(wiki_page, TEXTS))),
}


@pytest.mark.parametrize("name", DIVISIBLE)
@pytest.mark.slow
def test_one_file_becomes_many_tasks_with_the_same_result(store, tmp_path, name):
    path = write(tmp_path / name, DIVISIBLE[name])
    stage = raw_stage(store, path, shard_bytes=1500)
    tasks = plan_tasks(stage.steps[0].listed, stage.settings, stage.crawl, lambda call, items: list(map(call, items)))
    assert len(pickle.loads(pickle.dumps(tasks))) > 4
    whole, divided = read_inputs(store, path), read_inputs(store, path, shard_bytes=1500)
    assert len(whole.documents) >= len(TEXTS) - 1
    assert (divided.documents, divided.ledger) == (whole.documents, whole.ledger)


@pytest.mark.parametrize("name", DIVISIBLE)
def test_the_result_does_not_depend_on_where_blocks_end(store, tmp_path, monkeypatch, name):
    path = write(tmp_path / name, DIVISIBLE[name])
    usual = read_inputs(store, path)
    monkeypatch.setattr(compression, "BLOCK_BYTES", 7)
    small = read_inputs(Storage.at(tmp_path / "other"), path)
    assert (small.documents, small.ledger) == (usual.documents, usual.ledger)


def test_a_single_stream_still_gives_many_shards(read):
    result = read("a.jsonl.gz", gzip.compress(jsonl(TEXTS)), shard_bytes=1600)
    assert (len(result.manifest.shards), payloads(result)) == (10, TEXTS)


def test_short_rows_do_not_make_a_long_shard(read):
    assert [shard.tally.documents_in for shard in read("a.txt", "a\n" * 20_001).manifest.shards] == [20_000, 1]


def test_a_sample_is_the_beginning_of_the_whole(store, tmp_path):
    paths = [write(tmp_path / name, DIVISIBLE[name]) for name in ("a.warc", "a.jsonl")]
    assert read_inputs(store, *paths, limit=50).ledger == read_inputs(store, *paths).ledger[:50]


def around_200_mb(before, after):
    return gzip.compress(before) + gzip.compress(b"a" * 10**7) * 20 + gzip.compress(after)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.jsonl.gz", b'{"text": "', b'"}\n{"text": "next"}'),
        ("a.json.gz", b'[{"text": "', b'"}, {"text": "next"}]'),
        ("a.csv.gz", b'id,text\n1,"', b'"\n2,next'),
        (
            "a.warc.gz",
            b"WARC/1.1\r\nWARC-Type: response\r\nContent-Length: 200000000\r\n\r\n",
            b"\r\n\r\n" + response("next"),
        ),
        ("a.xml.gz", WIKI_START + b"<page>", b"</page>" + wiki_page("next") + WIKI_END),
    ],
    ids=["jsonl", "json", "csv", "warc", "xml"],
)
@pytest.mark.slow
def test_a_200_mb_record_is_skipped_in_bounded_memory(read, name, before, after):
    content = around_200_mb(before, after)
    tracemalloc.start()
    try:
        result = read(name, content)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (payloads(result), result.manifest.tally.reasons) == (["next"], {"too_large": 1})
    assert peak < 64 * 2**20


def test_oversized_files_and_cells_are_dropped(read):
    assert drops(read("a.html", "a" * 2000, max_record_bytes=1000)) == [("whole file", "too_large")]
    result = read("a.parquet", parquet({"text": ["a" * 1001, "a" * 9000, "next"]}), max_record_bytes=1000)
    assert (payloads(result), result.manifest.tally.reasons) == (["next"], {"too_large": 2})


@pytest.mark.parametrize("unit", [b"\n", jsonl(["a" * 5000]), b"\0"], ids=["empty lines", "records", "one record"])
@pytest.mark.slow
def test_a_file_that_expands_a_thousandfold_is_refused(read, unit):
    member = gzip.compress(unit * (10**7 // len(unit)))
    with pytest.raises(UserError, match=r"a.jsonl.gz unpacks to over 200 times its size.*raw.max_expansion"):
        read("a.jsonl.gz", member * 1000, max_expansion=200)


def test_a_parquet_file_that_expands_a_thousandfold_is_refused(read):
    with pytest.raises(UserError, match=r"raw.max_expansion"):
        read("a.parquet", parquet({"text": ["a" * 10**4] * 1000}), max_record_bytes=10**5)


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("br", brotli.compress)])
def test_a_body_that_expands_a_thousandfold_is_dropped(read, coding, pack):
    result = read("a.warc", response(pack(b"a" * 2**21), f"Content-Encoding: {coding}"))
    assert drops(result) == [("byte 0", "too_large")]
    assert "raw.max_expansion" in result.ledger[0]["detail"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.sampled_from(list(DIVISIBLE)), st.floats(0, 1), st.integers(0, 600), st.binary(max_size=8))
@pytest.mark.slow
def test_any_damage_gives_a_ledger_or_a_clear_error(read, name, where, removed, inserted):
    content = DIVISIBLE[name]
    at = int(where * len(content))
    try:
        ledger = read(name, content[:at] + inserted + content[at + removed :]).ledger
    except UserError as error:
        assert name in str(error)  # noqa: PT017
    else:
        assert len({row["id"] for row in ledger}) == len(ledger)
        assert all(row["detail"] for row in ledger if "unreadable" in row["reasons"])
