"""The dataset of pictures, as its users load it."""

import hashlib
import json
import random
import tarfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import techpulse_curation as tp
from techpulse_curation.core import Batch
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.runner import Runner
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.images.schema import ANNOTATED
from techpulse_curation.operations.publish import deliver, destination_at
from techpulse_curation.publish.card import declared_features
from techpulse_curation.publish.formats import dataset_folder
from techpulse_curation.publish.tars import SAMPLE_BYTES, tar_faults
from techpulse_curation.publish.validation import export_faults
from techpulse_curation.store import fingerprint
from techpulse_curation.store.schema import document_id
from techpulse_curation_tests.images.drawing import chart, encoded, photo
from techpulse_curation_tests.publish.hub import REPOSITORY
from techpulse_curation_tests.publish.test_publish import hub  # noqa: F401 (a fixture)
from techpulse_curation_tests.support import commit, run_stage

PHOTO, CHART = photo(1, (48, 32)), chart(1, size=(200, 120))
JPEG, PNG, WEBP = encoded(PHOTO), encoded(CHART, "PNG"), encoded(PHOTO, "WEBP")
PAGE = {"url": "https://a.example/post", "position": 1, "before": "words before it", "after": "words after it"}
CARRIED = {"tags": ["a", {"b": 1}], "day": "2026-01-05", "width": "wide", "sha256": 7, "licence": "cc0"}
MIXED = [
    {"content": JPEG},
    {"content": PNG, "format": "png", "kind": "graphic", "width": 200, "height": 120},
    *[{"content": JPEG, "carried": '{"tags": null}'}] * 5,
    {"content": WEBP, "format": "webp", "model_caption": "A model's words", "model_tags": ["x"], "model": "tiny"},
    {"content": JPEG, "caption": "Ünï\ncode", "caption_source": "alt", "model_caption": "Unused", "model": "tiny"}
    | {"carried": json.dumps(CARRIED), "pages": [PAGE], "canonical_url": PAGE["url"]},
]


def picture_id(index):
    return document_id("a", "pictures", str(index))


def seed_pictures(store, rows, asset="images/annotated", shard_rows=4):
    plain = {"crawl": "a", "width": 48, "height": 32, "format": "jpeg", "frames": 1, "kind": "photo"}
    rows = [plain | {"id": picture_id(index)} | row for index, row in enumerate(rows)]

    def shard(own):
        yield Batch(pa.Table.from_pylist(own, ANNOTATED)).holding([row["content"] for row in own])

    tasks = [partial(shard, rows[start : start + shard_rows]) for start in range(0, len(rows), shard_rows)]
    commit(store, asset, "a", ANNOTATED, tasks, fingerprint([repr(rows), shard_rows]))


def export_job(store, **keys):
    settings = {f"images.exported.{key}": value for key, value in keys.items()}
    return Crawl(IMAGES, "a", settings=settings).job("images/exported", store)


def export(store, workers=1, **keys):
    result = run_stage(export_job(store, **keys), workers)
    assert faults(result) == []
    return result, Path(store.files.location(dataset_folder(result.manifest.folder)))


def faults(result):
    return export_faults(result.store, result.manifest, Runner().mapper("exported", 0))


def contents(folder):
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


@pytest.mark.slow
@pytest.mark.parametrize("streaming", [False, True])
def test_datasets_loads_mixed_formats_and_columns_that_begin_with_nulls(store, tmp_path, streaming):
    datasets = pytest.importorskip("datasets")
    seed_pictures(store, MIXED)
    _, folder = export(store, shard_bytes=40_000)
    rows = list(datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"), streaming=streaming)["train"])
    assert [row["__key__"] for row in rows] == list(map(picture_id, range(9)))
    pictures = [row["jpg"] or row["png"] or row["webp"] for row in rows]
    assert [each.format.lower() for each in pictures] == [row["json"]["format"] for row in rows]
    assert [each.size for each in pictures] == [(row["json"]["width"], row["json"]["height"]) for row in rows]
    assert [row["txt"] for row in rows] == [""] * 7 + ["A model's words", "Ünï\ncode"]
    assert [row["json"]["txt_source"] for row in rows] == [None] * 7 + ["model_caption", "caption"]
    assert rows[7]["json"]["model_tags"] == ["x"]
    last = rows[8]["json"]
    assert [last[name] for name in ("tags", "day", "input_width", "input_sha256", "licence")] == list(CARRIED.values())
    assert last["page_url"] == PAGE["url"]


def test_webdataset_decodes_every_sample(store):
    webdataset = pytest.importorskip("webdataset")
    seed_pictures(store, MIXED)
    _, folder = export(store, shard_bytes=20_000)
    shards = webdataset.WebDataset(sorted(map(str, folder.glob("train-*.tar"))), shardshuffle=False)
    samples = list(shards.decode("pil").to_tuple("jpg;png;webp", "txt", "json"))
    assert [metadata["id"] for *_, metadata in samples] == list(map(picture_id, range(9)))
    for picture, text, metadata in samples:
        assert picture.size == (metadata["width"], metadata["height"])
        assert text == (metadata["caption"] or metadata["model_caption"] or "")


def test_the_ledger_and_the_parquet_file_lead_to_each_picture_and_a_damaged_one_is_dropped(store):
    damaged = {"content": encoded(PHOTO, "BMP")[:200], "format": "bmp"}
    seed_pictures(store, [damaged, {"content": JPEG + b"trailer"}, damaged, *MIXED])
    result, folder = export(store, shard_bytes=1)
    assert [row["reasons"] for row in result.ledger[:3]] == [["truncated"], [], ["truncated"]]
    assert [row["edits"] for row in result.ledger[1:4]] == [{"stripped_metadata": 1}, {}, {}]
    kept = [row for row in result.ledger if not row["reasons"]]
    for row, wanted in zip(kept, [JPEG, *(each["content"] for each in MIXED)], strict=True):
        place = int(row["position"].removeprefix("sample ")) - 1
        described = pq.read_table((folder / row["file"]).with_suffix(".parquet")).to_pylist()[place]
        content = (folder / row["file"]).read_bytes()[described["byte_offset"] :][: described["byte_size"]]
        assert (described["id"], content, described["sha256"]) == (
            row["id"],
            wanted,
            hashlib.sha256(wanted).hexdigest(),
        )
    files = contents(folder)
    sums = dict(line.split()[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def test_no_words_of_a_page_are_exported_nor_carried_columns_when_told(store):
    seed_pictures(store, MIXED)
    result, folder = export(store, carry_columns=False)
    assert "words before" not in repr(result.documents)
    assert not any(word in (folder / "train-00000.tar").read_bytes() for word in (b"words before", b"licence"))


def test_shards_are_full_and_their_bytes_do_not_depend_on_how_the_pictures_were_stored(store):
    chance, found = random.Random(0), []
    rows = [{"content": chance.choice([JPEG, PNG, WEBP])} for _ in range(30)]
    for shard_rows in (2, 7, 30):
        seed_pictures(store, rows, shard_rows=shard_rows)
        result, folder = export(store, shard_bytes=30_000)
        found.append(contents(folder))
    assert found[0] == found[1] == found[2]
    for shard in result.manifest.shards[:-1]:
        size = shard.tally.bytes_out + SAMPLE_BYTES * shard.tally.documents_out
        assert 30_000 <= size < 30_000 + SAMPLE_BYTES + len(PNG)
    with tarfile.open(folder / "train-00000.tar") as tar:
        assert {(member.mtime, member.uid, member.uname) for member in tar} == {(0, 0, "")}


def test_the_card_gives_the_mix_and_says_whether_a_model_wrote_captions(store):
    seed_pictures(store, MIXED)
    card = (export(store)[1] / "README.md").read_text()
    for words in ("`photo` 8, `graphic` 1", "`jpeg` 7, `png` 1, `webp` 1", "are model-written**, for 2", "- synthetic"):
        assert words in card
    seed_pictures(store, MIXED[:1])
    card = (export(store)[1] / "README.md").read_text()
    assert "No caption was written by a model" in card
    assert not any(words in card for words in ("- synthetic", "name: png"))


def test_validation_finds_a_changed_file_and_a_shard_that_disagrees_with_its_metadata(store):
    seed_pictures(store, MIXED)
    result, folder = export(store)
    card, _, parquet, tar = contents(folder).values()
    features, ids = declared_features(card), list(map(picture_id, range(9)))
    cases = {
        "not the one that its metadata describes": (tar.replace(PNG, PNG[::-1]), parquet, features, ids),
        "differs from its row": (tar.replace(b"Unused", b"Edited"), parquet, features, ids),
        "does not declare its format": (tar, parquet, features[1:], ids),
        "that the ledger says": (tar, parquet, features, ids[::-1]),
        "the same samples": (tar[: tar.index(f"{ids[-1]}.jpg".encode())] + bytes(1024), parquet, features, ids),
        "cannot be parsed": (tar[:700], parquet, features, ids),
    }
    for fault, arguments in cases.items():
        assert fault in next(tar_faults("train-00000.tar", *arguments))
    (folder / "train-00000.parquet").write_bytes(parquet[::-1])
    assert "does not match its checksum" in faults(result)[0]


def test_a_copy_replaces_all_of_an_earlier_one_even_with_an_empty_export(store, tmp_path):
    out = tmp_path / "out"
    for rows, shard_bytes in ((MIXED, 1), (MIXED, 10**6), ([], 1)):
        seed_pictures(store, rows)
        result, folder = export(store, shard_bytes=shard_bytes)
        deliver(store, "Export", result.manifest, destination_at(store, str(out)))
        assert contents(out) == contents(folder)
    assert list(contents(out)) == ["README.md", "SHA256SUMS"]
    assert "there is no data file" in (out / "README.md").read_text()


@pytest.mark.slow
def test_it_is_published_to_the_hub(store, hub):  # noqa: F811
    seed_pictures(store, MIXED)
    Crawl(IMAGES, "a").save(store)
    publish = partial(tp.Store(store.files.location()).publish, crawl="a", pipeline="images")
    for shard_bytes in (20_000, 10**6):
        _, folder = export(store, shard_bytes=shard_bytes)
        publish(f"hf://datasets/{REPOSITORY}")
        assert hub.files == contents(folder) | {".gitattributes": b""}


@pytest.mark.slow
def test_it_is_published_to_a_bucket(store, s3_bucket):
    seed_pictures(store, MIXED)
    _, folder = export(store, shard_bytes=20_000)
    Crawl(IMAGES, "a").save(store)
    tp.Store(store.files.location()).publish(s3_bucket.uri("out"), crawl="a", pipeline="images")
    client, name = s3_bucket.client, s3_bucket.name
    keys = [entry["Key"] for entry in client.list_objects_v2(Bucket=name)["Contents"]]
    copied = {key.removeprefix("out/"): client.get_object(Bucket=name, Key=key)["Body"].read() for key in keys}
    assert copied == contents(folder)
