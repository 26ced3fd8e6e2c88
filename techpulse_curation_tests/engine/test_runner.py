import shutil

import pyarrow as pa
import pytest

from techpulse_curation.core import Batch
from techpulse_curation.engine.devices import choose_device
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage, with_columns
from techpulse_curation_tests.engine.toy import LengthStep, judged, length_stage
from techpulse_curation_tests.support import run_stage, seed

TEXTS = ["a", "bb", "boom", "dddddd"]


@pytest.fixture(autouse=True)
def upstream(store):
    return seed(store, "deduped", TEXTS, shard_rows=1)


def test_every_document_gets_a_row_and_only_the_kept_go_on(store):
    result = run_stage(length_stage(store))
    assert [row["text"] for row in result.documents] == ["bb", "boom", "dddddd"]
    assert [(row["outcome"], row["reasons"], row["signals"]["length"]) for row in result.ledger[:2]] == [
        ("dropped", ["too_short"], 1),
        ("kept", [], 2),
    ]
    tally = result.manifest.tally
    assert (tally.documents_in, tally.dropped, tally.reasons) == (4, 1, {"too_short": 1})
    assert (result.manifest.bytes_in, tally.bytes_out) == (13, 12)


def test_an_unchanged_partition_is_skipped(store):
    assert [Runner().run(length_stage(store)).computed for _ in range(2)] == [True, False]
    assert judged(store) == TEXTS
    assert store.last_commit("filtered", "2026-01") == 1


def test_changing_a_recipe_back_reuses_the_earlier_version(store):
    first = Runner().run(length_stage(store))
    Runner().run(length_stage(store, min_length=5))
    again = Runner().run(length_stage(store))
    assert not again.computed
    assert store.current("filtered", "2026-01") == first.manifest.model_copy(update={"sequence": 3})


def test_a_new_version_with_the_same_documents_has_the_same_digest(store):
    three, four, five = (run_stage(length_stage(store, min_length=length)).manifest for length in (3, 4, 5))
    assert three.version != four.version
    assert three.digest == four.digest != five.digest


def test_a_failed_run_leaves_the_old_version_and_resumes_from_its_finished_shards(store):
    old = run_stage(length_stage(store, min_length=5)).manifest
    store.files.remove("judged")
    store.files.write("boom", b"")
    with pytest.raises(ZeroDivisionError):
        run_stage(length_stage(store))
    assert store.current("filtered", "2026-01") == old

    store.files.remove("boom")
    assert len(run_stage(length_stage(store)).documents) == 3
    assert judged(store) == TEXTS


def test_only_a_lost_shard_is_computed_again(store):
    first = run_stage(length_stage(store)).manifest
    store.files.remove(first.shards[1].documents.path)
    assert run_stage(length_stage(store)).manifest.digest == first.digest
    assert judged(store) == [*TEXTS, "bb"]


def test_an_empty_result_is_a_valid_partition(store):
    result = run_stage(length_stage(store, min_length=99))
    assert (result.documents, result.manifest.tally.drop_ratio) == ([], 1)
    seed(store, "deduped", [])
    assert run_stage(length_stage(store)).manifest.tally.drop_ratio == 0


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (lambda documents: documents[:0], "deduped kept 4, but the ledger has 0 rows"),
        (lambda documents: pa.concat_tables([documents, documents]), "the ledger has 8 rows"),
        (lambda documents: with_columns(documents, id=pa.array(["other"])), "ids are not those"),
        (lambda documents: with_columns(documents, text=pa.nulls(1, pa.string())), "null"),
    ],
)
def test_a_stage_that_loses_or_spoils_documents_commits_nothing(store, tamper, complaint):
    class Faulty(LengthStep):
        def judge(self, documents):
            tampered = tamper(documents)
            return Batch(tampered, signals={"length": pa.repeat(9, tampered.num_rows)})

    with pytest.raises((RuntimeError, ValueError), match=complaint):
        run_stage(length_stage(store, Faulty))
    assert store.current("filtered", "2026-01") is None


def test_of_two_racing_writers_one_wins(store):
    class Overtaken(LengthStep):
        def finish(self, work, shards):
            run_stage(length_stage(store, min_length=5))
            return ()

    with pytest.raises(UserError, match="another run changed filtered"):
        run_stage(length_stage(store, Overtaken))
    assert store.current("filtered", "2026-01").origin.recipe == {"min_length": 5}
    assert len(run_stage(length_stage(store, Overtaken, min_length=5)).documents) == 1


def test_a_run_that_loses_its_scratch_files_to_a_twin_takes_its_result(store):
    class Slower(LengthStep):
        def plan(self, work, tasks):
            store.files.write(f"{work.scratch}/pass", b"")
            run_stage(length_stage(store))
            return store.files.read(f"{work.scratch}/pass")

    assert len(run_stage(length_stage(store, Slower)).documents) == 3
    assert store.last_commit("filtered", "2026-01") == 1


def test_a_missing_upstream_is_named(tmp_path):
    with pytest.raises(UserError, match="needs deduped"):
        run_stage(length_stage(Storage.at(tmp_path / "empty")))


def test_a_moved_store_is_still_fresh(store, tmp_path):
    run_stage(length_stage(store))
    moved = Storage.at(shutil.move(store.files.location(), tmp_path / "moved"))
    assert not Runner().run(length_stage(moved)).computed


def test_the_device_follows_the_request_and_the_machine():
    assert choose_device("auto", lambda: None) == "cuda"
    assert choose_device("auto", lambda: "no driver") == choose_device("cpu", lambda: None) == "cpu"
    with pytest.raises(UserError, match="no driver"):
        choose_device("cuda", lambda: "no driver")
