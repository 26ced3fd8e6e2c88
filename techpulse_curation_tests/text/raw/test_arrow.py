import gzip
import io
import json
import random
from contextlib import suppress

import pyarrow as pa
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.sources.listing import list_sources
from techpulse_curation.text.raw.formats.arrow import reader as arrow_format
from techpulse_curation.text.raw.formats.detection import open_format
from techpulse_curation.text.raw.pieces import Piece
from techpulse_curation_tests.text.raw.samples import drops, noise, payloads, raw_stage, write

TEXTS = [noise(number, 100) for number in range(12)]
WRITERS = pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file], ids=["stream", "file"])


def arrow(columns, writer=pa.ipc.new_stream, rows=3, **options):
    table, sink = pa.table(columns), io.BytesIO()
    with writer(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as open_writer:
        open_writer.write_table(table, rows)
    return sink.getvalue()


def unreadable(*numbers):
    return [(f"row {number}", "unreadable") for number in numbers]


@WRITERS
@pytest.mark.parametrize(("compression", "pack"), [(None, bytes), ("zstd", bytes), ("lz4", gzip.compress)])
def test_rows_become_documents_whatever_the_name(read, writer, compression, pack):
    columns = {"Text": TEXTS, "id": range(12), "kind": pa.array(["a", "b"] * 6).dictionary_encode()}
    result = read("rows.bin", pack(arrow(columns, writer, compression=compression)))
    assert payloads(result) == TEXTS
    assert [row["position"] for row in result.ledger] == [f"row {number}" for number in range(1, 13)]
    assert (result.documents[11]["source_id"], json.loads(result.documents[11]["carried"])) == ("11", {"kind": "b"})


@WRITERS
def test_a_cut_file_keeps_its_whole_batches(read, writer):
    content = arrow({"text": TEXTS}, writer)
    result = read("a.arrow", content[: content.index(TEXTS[10].encode())])
    assert (payloads(result), drops(result)) == (TEXTS[:9], unreadable(10, 11, 12))


def test_a_stream_that_is_cut_between_batches_says_so(read):
    result = read("a.arrow", arrow({"text": TEXTS})[:-8])
    assert (payloads(result), drops(result)) == (TEXTS, unreadable(13))


@WRITERS
def test_wrong_offsets_cost_one_batch_and_move_no_position(read, writer):
    content = bytearray(arrow({"text": TEXTS}, writer))
    offsets = content.index(TEXTS[3].encode()) - 16
    content[offsets + 4 : offsets + 8] = (2**30).to_bytes(4, "little")
    result = read("a.arrow", bytes(content))
    assert (payloads(result), drops(result)) == (TEXTS[:3] + TEXTS[6:], unreadable(4, 5, 6))


@WRITERS
def test_reading_goes_on_after_a_damaged_header(read, writer):
    content = bytearray(arrow({"text": TEXTS}, writer))
    header = content.index(b"\xff\xff\xff\xff", content.index(TEXTS[2].encode()))
    content[header : header + 40] = bytes(40)
    result = read("a.arrow", bytes(content))
    assert (payloads(result), drops(result)) == (TEXTS[:3] + TEXTS[6:], unreadable(4))


def test_invalid_utf8_costs_its_row(read):
    result = read("a.arrow", arrow({"text": TEXTS}).replace(TEXTS[4].encode(), b"\xfe" * 100))
    assert drops(result) == unreadable(5)


@pytest.mark.parametrize("kind", [pa.string(), pa.string_view()])
def test_a_large_row_is_dropped_alone(read, kind):
    texts = pa.array([*TEXTS, noise(0, 9000), *TEXTS], kind)
    assert drops(read("a.arrow", arrow({"text": texts}, rows=100), max_record_bytes=500)) == [("row 13", "too_large")]


@WRITERS
def test_a_batch_over_the_limit_is_not_read(read, writer, monkeypatch):
    monkeypatch.setattr(arrow_format, "MAX_BATCH_BYTES", 5000)
    result = read("a.arrow", arrow({"text": ["a" * 9000, *TEXTS]}, writer, compression="zstd"))
    assert (payloads(result), drops(result)) == (TEXTS[2:], [(f"row {n}", "too_large") for n in (1, 2, 3)])


@pytest.mark.parametrize(
    "content",
    [
        arrow({"text": ["a" * 900] * 3000}, rows=3000, compression="zstd"),
        arrow({"text": pa.array([noise(0, 900)] * 3000).dictionary_encode()}, rows=3000),
    ],
    ids=["compression", "dictionary"],
)
def test_expansion_is_limited(read, content):
    with pytest.raises(UserError, match=r"raw\.max_expansion"):
        read("a.arrow", content, max_record_bytes=1000, max_expansion=20)


@pytest.mark.parametrize(
    ("content", "message"),
    [(arrow({"score": [1]}), "no text or html column.*'score'"), (arrow({"text": TEXTS})[:40], "schema is lost")],
    ids=["columns", "schema"],
)
def test_a_file_without_documents_is_explained(read, content, message):
    with pytest.raises(UserError, match=message):
        read("a.arrow", content)


@WRITERS
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_no_damage_ends_in_a_traceback_or_loses_rows_silently(store, tmp_path, writer, compression):
    whole = arrow({"text": TEXTS, "tags": [["a"]] * 12}, writer, compression=compression)
    stage, chance, intact = raw_stage(store, tmp_path / "a.arrow"), random.Random(0), 0
    for _ in range(60):
        content = bytearray(whole)
        content[chance.randrange(8, len(whole))] = chance.randrange(256)
        write(tmp_path / "a.arrow", bytes(content))
        piece = Piece(list_sources([str(tmp_path / "a.arrow")], "store")[0], stage.settings)
        with suppress(UserError), piece.open() as cursor:
            records = list(open_format(piece, cursor).records())
            assert len(records) >= 12 or any(record.reason for record in records)
            intact += sum((record.text or b"").decode() in TEXTS for record in records)
    assert intact > 60 * 8
