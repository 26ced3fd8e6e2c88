"""The sensors, backfills and pods, with two pipelines on one set of crawls."""

import uuid

import dagster as dg
import pytest

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.definitions import defs
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.orchestration.kubernetes.pods import Pods
from techpulse_curation.orchestration.names import AssetKeys
from techpulse_curation.orchestration.sensors.runs import Runs
from techpulse_curation.orchestration.status.board import StatusBoard
from techpulse_curation.orchestration.status.history import PartitionHistory
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.images.drawing import folder_of
from techpulse_curation_tests.images.newsroom import Newsroom, write_warc
from techpulse_curation_tests.orchestration.conftest import _instance, daemon  # noqa: F401 (fixtures)

# ruff: noqa: F811


@pytest.fixture
def delivery(tmp_path, monkeypatch):
    monkeypatch.setenv("TECHPULSE_DROPS", str(tmp_path / "incoming"))
    return folder_of(tmp_path / "incoming" / "a", {"one.jpg": b"picture", "_SUCCESS": b""})


def start_images(daemon, key, tags):
    tags = tags | {"dagster/partition": key}
    return daemon.instance.add_run(
        dg.DagsterRun("curate_images", str(uuid.uuid4()), tags=tags, status=dg.DagsterRunStatus.STARTED)
    )


def test_a_drop_is_text_unless_the_setting_says_otherwise(daemon, delivery, monkeypatch):
    assert (daemon.tick("drops_images"), daemon.said) == ([], "TECHPULSE_PIPELINES does not name images")
    monkeypatch.setenv("TECHPULSE_PIPELINES", "Images")
    assert (daemon.tick("drops"), daemon.said) == ([], "TECHPULSE_PIPELINES does not name text")
    (request,) = daemon.evaluate("drops_images").run_requests
    assert request.run_config["resources"]["crawl"]["config"] == {"inputs": [str(delivery)]}
    monkeypatch.setenv("TECHPULSE_PIPELINES", "text,image")
    with pytest.raises(Exception, match="TECHPULSE_PIPELINES: there is no pipeline image; did you mean images"):
        daemon.tick("drops")


def test_a_drops_pictures_wait_for_its_text_and_run_once(daemon, delivery, monkeypatch):
    monkeypatch.setenv("TECHPULSE_PIPELINES", "images, text")
    waiting = ([], "a waits for its run of the pipeline text")
    assert (daemon.tick("drops_images"), daemon.said) == waiting
    (text,) = daemon.tick("drops")
    daemon.tick("drops")
    assert (daemon.tick("drops_images"), daemon.said) == waiting
    daemon.end(text)
    (request,) = daemon.evaluate("drops_images").run_requests
    daemon.end(start_images(daemon, "a", request.tags))
    assert (daemon.tick("drops_images"), daemon.said) == ([], "No new drop")


def test_one_pipelines_runs_do_not_hide_anothers(daemon):
    text = daemon.start("a")
    for _ in range(11):
        start_images(daemon, "a", {})
    assert Runs(daemon.instance, TEXT, AssetKeys()).latest("a").run_id == text.run_id


def test_a_crawl_of_text_alone_has_no_pictures_to_catch_up_or_to_call_stale(daemon):
    Crawl(TEXT, "a", ("there",)).save(daemon.store)
    daemon.instance.add_dynamic_partitions("crawls", ["a"])
    daemon.end(daemon.start("a"))
    assert (daemon.tick("catch_up_images"), daemon.said) == ([], "Nothing to catch up on")
    assert list(StatusBoard(daemon.instance, daemon.store, AssetKeys()).partitions()) == [(TEXT, "a")]


@pytest.mark.slow
def test_an_interleaved_export_catches_up_with_the_text(daemon, tmp_path):
    room, warc = Newsroom(daemon.store.files.location()), write_warc(tmp_path / "site.warc")
    room.run(warc, pipelines=("text", "images"), **{"images.exported.interleaved": True})
    room.run(warc, pipelines=("text",), **{"filtered.min_words": 10**4})
    text = daemon.start("a")
    assert (daemon.tick("catch_up_images"), daemon.said) == ([], "Waiting for the run of crawl a")
    daemon.end(text)
    (request,) = daemon.evaluate("catch_up_images").run_requests
    assert request.asset_selection == [dg.AssetKey(["images", "exported"])]


@pytest.mark.slow
def test_a_backfill_passes_over_the_crawls_of_another_pipeline_and_a_single_run_does_not(store, monkeypatch):
    monkeypatch.setenv("TECHPULSE_STORE", store.files.location())
    Crawl(TEXT, "a", ("there",)).save(store)
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions("crawls", ["a"])
        single, backfill = (
            defs.resolve_job_def("curate_images").execute_in_process(
                instance=instance, partition_key="a", tags=tags, raise_on_error=False
            )
            for tags in ({}, {"dagster/backfill": "one"})
        )
        StatusBoard(instance, store, AssetKeys()).update(IMAGES, "a")
        shown = PartitionHistory.read(instance, AssetKeys()("images/raw"), "a").check.evaluation
    assert (shown.passed, shown.description) == (True, "images/raw of crawl a is not asked for")
    assert (single.success, backfill.success) == (False, True)
    said = {each.materialization.metadata["skipped"].value for each in backfill.get_asset_materialization_events()}
    assert said == {"crawl a has no inputs for the pipeline images"}


def test_no_pod_for_pictures_has_a_gpu_unless_the_chart_gives_it_one():
    pods = Pods.model_validate({"assets": {"default": {"cpu": 3}, "images/annotated": {"gpus": 1, "cpu": 7}}})
    held = {asset: (pods.of(asset).gpus_held, pods.of(asset).cpu) for asset in IMAGES.assets}
    assert held == dict.fromkeys(IMAGES.assets, (0, "3")) | {"images/annotated": (1, "7")}
