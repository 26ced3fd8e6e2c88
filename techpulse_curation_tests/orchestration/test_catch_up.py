import dagster as dg
import pytest

from techpulse_curation.orchestration.names import AssetKeys
from techpulse_curation.orchestration.processes import process_tags
from techpulse_curation.orchestration.sensors import catch_up, runs
from techpulse_curation.store import Storage
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.orchestration.daemon import Daemon, key_of
from techpulse_curation_tests.shell import write_crawl
from techpulse_curation_tests.support import ASSETS

CRAWLS = {"a": [1, 2], "b": [2, 3], "c": [1, 3, 4]}
BACKFILL = {"dagster/backfill": "x"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawls")
    return {key: str(write_crawl(folder / f"{key}.jsonl", texts)) for key, texts in CRAWLS.items()}


@pytest.fixture
def daemon(daemon):
    daemon.instance.add_dynamic_partitions("crawls", [*CRAWLS, "../x"])
    return daemon


@pytest.fixture(scope="module")
def in_order(sources, tmp_path_factory):
    with dg.DagsterInstance.ephemeral() as instance:
        daemon = Daemon(instance, Storage.at(tmp_path_factory.mktemp("in-order")))
        for key in CRAWLS:
            daemon.carry_out(start(daemon, key, sources))
    return versions(daemon.store)


def start(daemon, key, sources, tags=BACKFILL, **recipe):
    return daemon.start(
        key, config={"resources": {"crawl": {"config": {"inputs": [sources[key]], **recipe}}}}, tags=tags
    )


def versions(store):
    return {(asset, key): store.current(asset, key).version for asset in ASSETS for key in CRAWLS}


def settle(daemon, carry_out=None):
    """Ticks until the sensor is idle, and returns the crawls that it ran."""
    ran = []
    for _ in range(30):
        for run in daemon.tick("catch_up"):
            (carry_out or daemon.carry_out)(run)
            ran.append(key_of(run))
        if daemon.said == "Nothing to catch up on":
            return ran
    pytest.fail(f"it never settles: {ran}, {daemon.said}")


@pytest.mark.parametrize("order", ["abc", "cba", "bac", "acb"])
@pytest.mark.slow
def test_runs_in_any_order_end_as_runs_in_order_do(daemon, shell, sources, in_order, order):
    started = {key: start(daemon, key, sources) for key in CRAWLS}
    ran = []
    for key in order:
        daemon.carry_out(started[key])
        for run in daemon.tick("catch_up"):
            daemon.carry_out(run)
            ran.append(key_of(run))
    ran += settle(daemon)
    assert ran == sorted(set(ran))
    assert bool(ran) == (order != "abc")
    assert (versions(daemon.store), shell.stale()) == (in_order, [])


@pytest.mark.slow
def test_a_run_that_lost_a_race_is_repeated_with_its_config_after_the_earlier_ones(daemon, sources, in_order):
    first, second, third = (start(daemon, key, sources) for key in CRAWLS)
    daemon.end(second, "PIPELINE_FAILURE")
    daemon.carry_out(third)
    assert (daemon.tick("catch_up"), daemon.said) == ([], "Waiting for the run of crawl a")
    daemon.carry_out(first)
    assert settle(daemon) == ["b", "c"]
    assert versions(daemon.store) == in_order


@pytest.mark.slow
def test_a_crawl_that_always_fails_is_given_up_and_holds_no_other_back(daemon, shell, sources):
    daemon.carry_out(start(daemon, "c", sources))
    daemon.carry_out(start(daemon, "b", sources))
    daemon.carry_out(start(daemon, "a", {"a": "missing.jsonl"}, {"techpulse/drop": "a"}))
    assert settle(daemon) == ["a"] * (catch_up.ATTEMPTS - 1) + ["c"]
    assert runs.Runs(daemon.instance, TEXT, AssetKeys()).latest("a").is_failure
    daemon.carry_out(start(daemon, "c", sources))
    assert (settle(daemon), shell.stale()) == ([], [])


@pytest.mark.parametrize(("event", "count"), [("SUCCESS", 1), ("CANCELED", 1), ("FAILURE", catch_up.ATTEMPTS)])
@pytest.mark.slow
def test_a_refresh_that_changes_nothing_is_not_repeated_for_ever(daemon, sources, event, count):
    for key in "ba":
        daemon.carry_out(start(daemon, key, sources))
    assert settle(daemon, lambda run: daemon.end(run, f"PIPELINE_{event}")) == ["b"] * count


def test_a_file_that_the_daemon_cannot_see_starts_nothing(daemon, shell, sources, tmp_path):
    benchmark = write_crawl(tmp_path / "benchmark.jsonl", [9])
    daemon.carry_out(start(daemon, "a", sources, filtered={"benchmarks": [str(benchmark)]}))
    benchmark.unlink()
    assert "filtered/a" in shell.stale()
    assert settle(daemon) == []


def test_what_a_person_did_by_hand_is_left_alone(daemon, shell, sources):
    for key in "cb":
        daemon.carry_out(start(daemon, key, sources, process_tags()))
    assert (settle(daemon), "deduped/c" in shell.stale()) == ([], True)
    daemon.end(start(daemon, "a", sources, {}), "PIPELINE_FAILURE")
    daemon.end(start(daemon, "c", sources), "PIPELINE_CANCELED")
    assert settle(daemon) == []


def test_a_crawl_that_ignores_the_others_is_not_refreshed(daemon, sources):
    for key in "ba":
        daemon.carry_out(start(daemon, key, sources, deduped={"across_crawls": False}))
    assert settle(daemon) == []


@pytest.mark.slow
def test_a_sweep_in_small_steps_turns_back_when_an_earlier_crawl_changes(daemon, sources, in_order, monkeypatch):
    monkeypatch.setattr(runs, "TICK_SECONDS", -1)
    for key in "bc":
        daemon.carry_out(start(daemon, key, sources))
    assert (daemon.tick("catch_up"), daemon.tick("catch_up"), daemon.said) == ([], [], "Checked the crawls up to b")
    daemon.carry_out(start(daemon, "a", sources))
    assert settle(daemon) == ["b", "c"]
    assert versions(daemon.store) == in_order
