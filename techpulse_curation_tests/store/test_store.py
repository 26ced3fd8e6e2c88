import json

import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage
from techpulse_curation_tests.support import seed

COMMIT = "deduped/2026-01/commits/00000001.json"


def test_a_manifest_from_a_newer_release_is_refused(store):
    seed(store, "deduped", ["text"])
    store.files.write(COMMIT, json.dumps({"format_version": 99, "new": "shape"}).encode())
    with pytest.raises(UserError, match="newer release"):
        store.current("deduped", "2026-01")


def test_damaged_files_are_named(store):
    result = seed(store, "deduped", ["text"])
    shard = result.manifest.shards[0].documents
    store.files.write(shard.path, b"not parquet")
    with pytest.raises(UserError, match=shard.path):
        store.read_table(shard)
    store.files.write(COMMIT, b"{")
    with pytest.raises(UserError, match=r"00000001\.json is damaged"):
        store.current("deduped", "2026-01")


def test_a_changed_bit_in_a_shard_is_noticed(store):
    shard = seed(store, "deduped", ["the quick brown fox"]).manifest.shards[0].documents
    store.files.write(shard.path, store.files.read(shard.path).replace(b"quick", b"quack"))
    with pytest.raises(UserError, match="damaged"):
        store.read_table(shard)


def test_only_committed_partitions_are_listed(store):
    for crawl in ("b", "a"):
        seed(store, "deduped", ["text"], crawl=crawl)
    store.files.write("deduped/unfinished/version/documents/x", b"")
    store.files.write("deduped/not a key/x", b"")
    store.files.write("deduped/a/commits/Thumbs.db", b"")
    assert store.partitions("deduped") == ["a", "b"]


def test_a_file_is_no_store(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="must be a folder"):
        Storage.at(tmp_path / "file")
