"""What keeps a forgotten picture out."""

import base64

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import ImageOps

from benchmarks.images.samples import scaled
from techpulse_curation.images.contents import fingerprints
from techpulse_curation.images.thumbnail import thumbnail_of
from techpulse_curation.store import fingerprint
from techpulse_curation_tests.images.drawing import chart, encoded, folder_of, photo
from techpulse_curation_tests.images.newsroom import Newsroom
from techpulse_curation_tests.images.test_copies import colour_model  # noqa: F401 (a fixture)
from techpulse_curation_tests.shell import article


def test_fingerprints_never_change():
    pattern = (np.arange(64 * 48).reshape(48, 64) ** 2 // 700 % 256).astype(np.uint8)
    row = {"payload": {"sha256": "ab"}, "thumbnail": base64.b64encode(thumbnail_of(pattern).tobytes()).decode()}
    of_photo, of_graphic = fingerprints(pa.Table.from_pylist([row | {"kind": "photo"}, row | {"kind": "graphic"}]))
    assert (fingerprint(of_photo), len(of_photo), of_graphic) == ("5aabce4df69d46242ffb", 9, ["ab"])


@pytest.mark.slow
def test_a_forgotten_photos_edited_copy_stays_out_and_a_like_chart_does_not(tmp_path):
    room = Newsroom(tmp_path / "store")
    room.run(folder_of(tmp_path / "a", {"photo.jpg": photo(1), "chart.png": chart(1), "stays.jpg": photo(2)}))
    room.forget("photo.jpg", "chart.png")
    copy = encoded(ImageOps.mirror(scaled(photo(1), 0.7)), quality=50)
    room.run(folder_of(tmp_path / "b", {"copy.jpg": copy, "like.png": chart(1, "Other"), "new.jpg": photo(3)}), "b")
    verdicts = room.rows("ledger", "--asset", "images/extracted", "--crawl", "b")
    assert {row["source_id"]: row["reasons"] for row in verdicts if row["reasons"]} == {"copy.jpg": ["forgotten"]}
    gone = (row["id"] for row in room.rows("ledger", "--asset", "images/raw", "--crawl", "a") if row["reasons"])
    room.forget(*gone)
    assert room.holding(copy[-200:]) == []


@pytest.mark.slow
def test_a_takedown_deletes_a_pictures_embedding_and_thumbnail_and_embeds_nothing_again(tmp_path, colour_model):  # noqa: F811
    room, keys = (
        Newsroom(tmp_path / "store"),
        {f"images.deduped.{key}": each for key, each in colour_model.keys.items()},
    )
    room.run(folder_of(tmp_path / "a", {"goes.jpg": photo(1), "stays.png": chart(1)}), **keys)
    (thumbnail,) = (row["thumbnail"] for row in room.rows("cat", "images/deduped") if row["kind"] == "photo")
    (vector,) = colour_model.embed(None, [each for each in colour_model.seen if each.width < 1.5 * each.height])
    traces = thumbnail, base64.b64decode(thumbnail), vector.tobytes()
    assert all(map(room.holding, traces))
    colour_model.seen.clear()
    room.forget("goes.jpg")
    assert ([room.holding(each) for each in traces], colour_model.seen, room.stale()) == ([[], [], []], [], [])


@pytest.mark.slow
def test_a_rows_picture_can_be_forgotten_without_its_text(tmp_path):
    room = Newsroom(tmp_path / "store")
    pq.write_table(pa.table({"text": [article(1)], "image": [encoded(photo(1))]}), table := tmp_path / "both.parquet")
    room.run(table, pipelines=("text", "images"), until="extracted")
    room.forget(room.rows("cat", "images/raw")[0]["id"])
    assert (len(room.rows("cat", "extracted")), room.rows("cat", "images/extracted")) == (1, [])
