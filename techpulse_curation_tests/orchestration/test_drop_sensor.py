import os
import time
from itertools import chain

import dagster as dg
import pytest

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.definitions import defs
from techpulse_curation.errors import UserError
from techpulse_curation.orchestration.sensors import drop_sensor, runs
from techpulse_curation.pipelines.request import remember
from techpulse_curation.store import Storage
from techpulse_curation.text.pipeline import TEXT as PIPELINE
from techpulse_curation_tests.orchestration.daemon import key_of
from techpulse_curation_tests.servers import MINIO
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import recall


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "incoming").mkdir()
    monkeypatch.setenv("TECHPULSE_DROPS", str(tmp_path / "incoming"))
    return Storage.at(tmp_path / "incoming").files


@pytest.fixture
def prefix(s3_bucket, monkeypatch):
    monkeypatch.setenv("TECHPULSE_DROPS", s3_bucket.uri("incoming"))
    return Storage.at(s3_bucket.uri("incoming")).files


@pytest.fixture(params=["folder", pytest.param("prefix", marks=pytest.mark.s3)])
def inbox(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def clock(monkeypatch):
    def advance(seconds):
        later = time.time() + seconds
        monkeypatch.setattr(time, "time", lambda: later)

    return advance


def drop(inbox, key, names=("a.txt", "_SUCCESS")):
    for name in names:
        inbox.write(f"{key}/{name}", b"" if name == "_SUCCESS" else article(1).encode())


def launched(daemon):
    """The crawls for which a tick starts a run. Each run succeeds at once."""
    started = daemon.tick("drops")
    for run in started:
        remember(daemon.store, Crawl(PIPELINE, key=key_of(run), inputs=("there",)))
        daemon.end(run)
    return list(map(key_of, started))


def test_without_a_location_nothing_is_watched(daemon):
    assert defs.resolve_sensor_def("drops").default_status is dg.DefaultSensorStatus.STOPPED
    assert (launched(daemon), daemon.said) == ([], "There is nothing to watch: TECHPULSE_DROPS is not set")


def test_a_finished_drop_is_curated_with_the_deployments_recipe(daemon, inbox, tmp_path, monkeypatch):
    (tmp_path / "recipe.yaml").write_text("filtered: {min_words: 7}")
    monkeypatch.setenv("TECHPULSE_RECIPE", str(tmp_path / "recipe.yaml"))
    drop(inbox, "2026-01", ["a.txt", "deeper/_SUCCESS"])
    assert (launched(daemon), daemon.said) == ([], "2026-01 waits for _SUCCESS")
    drop(inbox, "2026-01", ["_SUCCESS"])
    daemon.carry_out(*daemon.tick("drops"))
    assert daemon.instance.get_dynamic_partitions("crawls") == ["2026-01"]
    assert daemon.store.current("exported", "2026-01").tally.documents_out == 1
    assert recall(daemon.store, "2026-01").recipe["filtered"].min_words == 7


def test_nothing_that_is_delivered_is_run_as_code(daemon, folder, monkeypatch, tmp_path):
    drop(folder, "a")
    folder.write("a/steps.py", f"open({str(tmp_path / 'ran')!r}, 'w')".encode())
    folder.write("a/recipe.yaml", b"filtered: {steps: [steps.py:x]}")
    daemon.carry_out(*daemon.tick("drops"))
    assert daemon.store.current("filtered", "a").origin.recipe["steps"] == []

    (tmp_path / "ours.yaml").write_text("filtered: {steps: [incoming/a/steps.py:x]}")
    for recipe in (folder.location("a/recipe.yaml"), str(tmp_path / "ours.yaml")):
        monkeypatch.setenv("TECHPULSE_RECIPE", recipe)
        with pytest.raises(Exception, match="lies under TECHPULSE_DROPS"):
            daemon.tick("drops")
    assert not (tmp_path / "ran").exists()


def test_each_drop_runs_once_whatever_happens_to_the_daemon(daemon, inbox):
    drop(inbox, "b")
    drop(inbox, "b-1")
    assert len(daemon.evaluate("drops").run_requests) == 2
    assert launched(daemon) == ["b", "b-1"]
    drop(inbox, "a")
    daemon.cursors.clear()
    assert [launched(daemon), launched(daemon)] == [["a"], []]
    daemon.instance.wipe()
    assert (launched(daemon), daemon.said) == ([], "No new drop")


def test_a_drop_with_an_old_timestamp_is_found(daemon, folder):
    drop(folder, "b")
    assert launched(daemon) == ["b"]
    drop(folder, "a")
    for path in folder.sizes("a"):
        os.utime(folder.location(path), (0, 0))
    assert launched(daemon) == ["a"]


@pytest.mark.parametrize("ticks_between", [0, 1])
def test_deleting_a_drop_file_by_file_starts_nothing(daemon, inbox, ticks_between):
    drop(inbox, "a", ["1.txt", "2.txt", "_SUCCESS"])
    assert launched(daemon) == ["a"]
    for _ in range(ticks_between):
        launched(daemon)
    for name in ("1.txt", "2.txt", "_SUCCESS"):
        inbox.remove(f"a/{name}")
        assert (launched(daemon), daemon.said) == ([], "No new drop")


def test_an_added_or_replaced_file_runs_the_crawl_again_but_a_new_marker_does_not(daemon, inbox):
    drop(inbox, "a")
    assert launched(daemon) == ["a"]
    for name, content in [("b.txt", b"one"), ("b.txt", b"two"), ("b.txt", b"one")]:
        inbox.write(f"a/{name}", content)
        assert launched(daemon) == ["a"]
    for name in ("_SUCCESS", ".DS_Store"):
        assert launched(daemon) == []
        inbox.write(f"a/{name}", b"again")
    assert launched(daemon) == []


def test_a_new_marker_runs_a_drop_whose_crawl_is_not_in_the_store(daemon, folder):
    drop(folder, "a")
    daemon.end(*daemon.tick("drops"), "PIPELINE_FAILURE")
    assert [launched(daemon), launched(daemon)] == [[], []]
    folder.write("a/_SUCCESS", b"again")
    assert [launched(daemon), launched(daemon)] == [["a"], []]


def test_a_changed_drop_waits_for_its_present_run(daemon, folder):
    drop(folder, "a")
    (run,) = daemon.tick("drops")
    drop(folder, "a", ["b.txt"])
    assert (launched(daemon), daemon.said) == ([], "a waits for its present run to end")
    daemon.end(run)
    assert launched(daemon) == ["a"]


def test_a_quiet_period_starts_again_with_every_write(daemon, folder, monkeypatch, clock):
    monkeypatch.setenv("TECHPULSE_QUIET_SECONDS", "60")
    for name in ("a.txt", ".b.txt.partial", "b.txt"):
        drop(folder, "a", [name])
        os.utime(folder.location(f"a/{name}"), (0, 0))
        assert (launched(daemon), daemon.said) == ([], "a waits for _SUCCESS or 60 quiet seconds")
        clock(50)
    clock(11)
    assert [launched(daemon), launched(daemon)] == [["a"], []]


@pytest.mark.skipif(bool(MINIO), reason="MinIO lists unfinished uploads only by their whole key")
def test_a_quiet_drop_waits_for_a_multipart_upload(daemon, prefix, s3_bucket, monkeypatch):
    monkeypatch.setenv("TECHPULSE_QUIET_SECONDS", "0.0001")
    drop(prefix, "a", ["a.txt"])
    where = {"Bucket": s3_bucket.name, "Key": "incoming/a/large.warc"}
    upload = s3_bucket.client.create_multipart_upload(**where)
    assert [launched(daemon), launched(daemon), daemon.said] == [[], [], "a waits for an unfinished multipart upload"]
    s3_bucket.client.abort_multipart_upload(**where, UploadId=upload["UploadId"])
    assert launched(daemon) == ["a"]


def test_odd_names_are_refused_aloud_and_the_other_drops_go_on(daemon, inbox):
    for key in ("a,b c", "x..y", "good"):
        drop(inbox, key)
    drop(inbox, "empty", ["_SUCCESS"])
    inbox.write("stray.warc", b"")
    inbox.write(".DS_Store", b"")
    assert [launched(daemon), launched(daemon)] == [["good"], []]
    for note in (
        "'a,b c' is not a valid crawl key",
        "'x..y' is not",
        "'stray.warc' is a file",
        "empty waits for files",
    ):
        assert note in daemon.said
    assert "DS_Store" not in daemon.said


@pytest.mark.skipif(bool(MINIO), reason="MinIO takes no such keys")
def test_what_only_s3_can_hold_does_no_harm(daemon, prefix, s3_bucket):
    for key in ("", "../_SUCCESS", "../a.txt", "/a.txt", "good/", "good/folder/"):
        s3_bucket.put(f"incoming/{key}", b"")
    drop(prefix, "good")
    assert [launched(daemon), launched(daemon)] == [["good"], []]
    assert "'..' is not a valid crawl key" in daemon.said


def test_a_drop_that_takes_several_pages_to_list_is_seen_whole(daemon, prefix, monkeypatch):
    page = 1000 if MINIO else 5  # A thousand objects take moto too long.
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", str(page))
    for number in range(page + 1):
        prefix.write(f"a/{number:04}.txt", b"")
    drop(prefix, "a", ["_SUCCESS"])
    assert [launched(daemon), launched(daemon)] == [["a"], []]
    prefix.write(f"a/{page:04}.txt", b"new")
    assert launched(daemon) == ["a"]


def test_a_tick_that_runs_out_of_time_goes_on_later_and_sees_a_new_drop_first(daemon, inbox, monkeypatch):
    old = ["a", "a-1", "a.1", "a0", "b"]
    for key in old:
        drop(inbox, key)
    assert [launched(daemon), launched(daemon)] == [old, []]
    monkeypatch.setattr(runs, "TICK_SECONDS", -1)
    for key in old:
        drop(inbox, key, ["more.txt"])
    drop(inbox, "z")
    first, *later = (launched(daemon) for _ in range(7))
    assert "z" in first
    assert max(map(len, later)) == 1
    assert sorted(chain(first, *later)) == [*old, "z"]


def test_a_backlog_is_launched_in_portions(daemon, folder, monkeypatch):
    monkeypatch.setattr(drop_sensor, "MOST_RUNS_PER_TICK", 2)
    monkeypatch.setattr(drop_sensor, "_NEWEST_DROPS", 1)
    for key in "abcde":
        drop(folder, key)
    assert [launched(daemon) for _ in range(3)] == [["a", "b", "e"], ["c", "d"], []]


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("DROPS", "missing", "no folder"), ("QUIET_SECONDS", "5m", "number of seconds"), ("RECIPE", "gpuu", "mean gpu")],
)
def test_a_mistaken_setting_fails_the_tick_and_uses_up_no_drop(daemon, folder, variable, value, cause):
    drop(folder, "a")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"TECHPULSE_{variable}", value)
        with pytest.raises(UserError, match=cause):
            launched(daemon)
    assert launched(daemon) == ["a"]
