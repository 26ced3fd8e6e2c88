"""Dagster shows what `techpulse status` says."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.operations.removal.remove import remove_crawl
from techpulse_curation.orchestration import assets
from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation.orchestration.names import PROCESS_TAG, AssetKeys
from techpulse_curation.orchestration.sensors import runs, status_sensor
from techpulse_curation.orchestration.status.board import StatusBoard
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.orchestration.daemon import Daemon
from techpulse_curation_tests.orchestration.shown import agreed, badges, evaluation, event_count, page, sync_label
from techpulse_curation_tests.shell import Shell, article, write_crawl
from techpulse_curation_tests.support import ASSETS

STRICTER = {"filtered": {"min_words": 140}}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Two crawls with a text in common, and a release of the first."""
    folder = tmp_path_factory.mktemp("status")
    shell = Shell(folder / "store")
    shell("run", write_crawl(folder / "a.jsonl", range(12)), "--crawl", "a")
    shell("blend", "r", "--set", "blended.crawls=[a]")
    shell("run", write_crawl(folder / "b.jsonl", range(11, 15)), "--crawl", "b")
    return shell


@pytest.fixture
def two(original, tmp_path):
    shell = Shell(shutil.copytree(original.location, tmp_path / "store"))
    shell.source = Path(original.location).with_name("a.jsonl")
    with open_instance(shell.store) as shell.instance:
        shell.behind = lambda: agreed(shell.instance, shell.store)
        yield shell


@pytest.fixture
def small(daemon, shell):
    """A crawl that Dagster has not heard of."""
    curate(shell, "a", [{"text": article(1)}], until="extracted")
    return daemon


@pytest.mark.slow
def test_a_release_is_not_called_unsynced_for_a_crawl_that_it_leaves_out(two):
    assert two.behind() == []
    assert len(two.instance.fetch_materializations(dg.AssetKey("blended"), 5).records) == 1


@pytest.mark.slow
def test_a_command_shows_what_it_leaves_stale_and_what_it_mends(two):
    two("run", two.source, "--crawl", "a", "--until", "filtered", "--set", "filtered.min_words=140")
    assert two.behind() == ["blended/r", "classified/a", "exported/a"]
    assert evaluation(two.instance, "exported").description == "exported of crawl a is stale: classified is stale"

    two("run", two.source.with_stem("b"), "--crawl", "b")
    assert two.behind() == ["blended/r", "classified/a", "exported/a"]

    two("run", two.source, "--crawl", "a", "--until", "filtered")
    assert two.behind() == []


@pytest.mark.slow
def test_so_does_a_run_from_the_ui(two, from_launchpad):
    assert from_launchpad(two, "a", STRICTER, ["filtered"], two.instance).success
    assert two.behind() == ["blended/r", "classified/a", "exported/a"]
    assert not from_launchpad(two, "a", {}, ["exported"], two.instance).success
    assert two.behind() == ["blended/r", "classified/a", "exported/a"]
    two("refresh")
    assert two.behind() == ["blended/r"]
    two("blend", "r")
    assert two.behind() == []


@pytest.mark.slow
@pytest.mark.parametrize("from_the_ui", [False, True])
def test_a_run_that_fails_half_way_leaves_the_rest_stale_and_later_crawls_too(
    two, tmp_path, from_launchpad, monkeypatch, from_the_ui
):
    def materialize(asset, *rest, real=assets.materialize):
        if asset == "filtered":
            raise UserError("no luck")
        return real(asset, *rest)

    monkeypatch.setattr(assets, "materialize", materialize)
    source = write_crawl(tmp_path / "a.jsonl", range(5))
    if from_the_ui:
        assert not from_launchpad(two, "a", {"inputs": [str(source)]}, instance=two.instance).success
    else:
        assert "no luck" in two.refusal("run", source, "--crawl", "a")
    later = [f"{asset}/{key}" for asset in ASSETS[3:] for key in "ab"]
    assert two.behind() == sorted(["blended/r", "deduped/b", *later])


@pytest.mark.slow
def test_a_takedown_its_end_and_a_removal_are_shown(two):
    target = two.rows("cat", "exported", "--crawl", "a")[0]["id"]
    before = page(two.instance, "blended", "r")["documents_out"]
    two("forget", target)
    two.behind()
    shown = page(two.instance, "raw", "a")
    assert "| forgotten | 1 |" in shown["documents"]
    assert target not in shown["sample_documents"]
    assert page(two.instance, "blended", "r")["documents_out"] == before - 1

    two("forget", "--lift", target)
    assert "raw/a" in two.behind()
    two("refresh")
    assert two.behind() == ["blended/r"]
    two("remove", "a")
    assert two.behind() == sorted(["blended/r", *(f"{asset}/b" for asset in ASSETS[2:])])


@pytest.mark.slow
@pytest.mark.parametrize("by_a_run", [False, True])
def test_after_a_wipe_nothing_that_is_current_is_called_unsynced(two, by_a_run):
    daemon = Daemon(two.instance, two.store)
    daemon.tick("techpulse_status")
    two.instance.wipe_assets([dg.AssetKey("extracted")])
    if by_a_run:
        two("run", two.source, "--crawl", "a", "--until", "extracted")
    else:
        daemon.tick("techpulse_status")
    assert two.behind() == []
    assert badges(two.instance, "no_drift")["deduped", "a"] == "SUCCEEDED"


def test_the_sensor_shows_a_crawl_that_was_made_elsewhere_and_then_says_no_more(small):
    small.tick("techpulse_status")
    assert agreed(small.instance, small.store) == []
    events = event_count(small.instance)
    small.cursors.clear()
    small.tick("techpulse_status")
    assert (small.said, event_count(small.instance)) == ("Compared 1 of 1 partitions with the store", events)


@pytest.mark.slow
def test_the_sensor_notices_an_edited_source_after_its_rest(small, monkeypatch):
    small.tick("techpulse_status")
    small.tick("techpulse_status")  # Its own first materializations are news to it.
    (source,) = small.store.files.root.parent.rglob("*.jsonl")
    content = source.read_bytes()
    source.write_bytes(content * 2)
    small.tick("techpulse_status")
    assert small.said == "Nothing has run since the last round"

    monkeypatch.setattr(status_sensor, "LEAST_REST_SECONDS", 0)
    monkeypatch.setattr(status_sensor, "_REST_FOR_EACH_SECOND", 0)
    small.tick("techpulse_status")
    assert agreed(small.instance, small.store) == ["extracted/a", "raw/a"]
    # The store alone would call it fresh, which must not undo that.
    StatusBoard(small.instance, small.store, AssetKeys()).follow(TEXT, "")
    assert agreed(small.instance, small.store) == ["extracted/a", "raw/a"]

    source.write_bytes(content)
    small.tick("techpulse_status")
    assert agreed(small.instance, small.store) == []


def test_a_round_goes_on_where_its_last_tick_stopped(small, shell, monkeypatch):
    curate(shell, "b", [{"text": article(2)}], until="raw")
    monkeypatch.setattr(runs, "TICK_SECONDS", 0)
    small.tick("techpulse_status")
    assert {key for _, key in badges(small.instance)} == {"a"}
    small.tick("techpulse_status")
    assert agreed(small.instance, small.store) == []


@pytest.mark.slow
def test_a_partition_is_left_to_its_run_until_that_is_found_killed(small):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as command:
        small.instance.add_dynamic_partitions("crawls", ["a"])
        tags = {PROCESS_TAG: f"{command.pid}@{socket.gethostname()}"}
        small.plan("a", tags)
        small.tick("techpulse_status")
        assert set(badges(small.instance).values()) == {"IN_PROGRESS"}
        command.communicate(b"\n")
    small.tick("techpulse_status")
    assert evaluation(small.instance, "raw", "a").description == "raw of crawl a is up to date"
    assert evaluation(small.instance, "exported", "a").description == "exported of crawl a is not asked for"
    assert set(badges(small.instance).values()) == {"SUCCEEDED"}


def test_a_version_that_was_replaced_meanwhile_is_not_recorded(small, shell):
    board = StatusBoard(small.instance, small.store, AssetKeys())
    board._deep.of(TEXT, "a")
    curate(shell, "a", [{"text": article(2)}], until="extracted")
    board.update(TEXT, "a")
    assert sync_label(small.instance, "raw", "a").name == "MISSING"


def test_what_the_store_has_lost_or_cannot_read_is_not_green(small):
    small.tick("techpulse_status")
    small.store.files.remove("extracted/a")
    StatusBoard(small.instance, small.store, AssetKeys()).follow(TEXT, "a")
    assert agreed(small.instance, small.store) == ["extracted/a"]
    small.store.files.write("raw/a/commits/00000001.json", b"{")
    StatusBoard(small.instance, small.store, AssetKeys()).follow(TEXT, "a")
    assert "is damaged" in evaluation(small.instance, "raw", "a").description
    assert badges(small.instance)["raw", "a"] == "FAILED"


def test_the_only_crawl_leaves_nothing_red_when_it_is_removed(small):
    small.store.files.remove("extracted/a")
    small.tick("techpulse_status")
    assert not evaluation(small.instance, "extracted").passed
    remove_crawl(small.store, "a")
    small.instance.delete_dynamic_partition("crawls", "a")
    StatusBoard(small.instance, small.store, AssetKeys()).follow(TEXT, "a")
    assert (badges(small.instance), evaluation(small.instance, "extracted").passed) == ({}, True)
