import dagster as dg
import pytest

from techpulse_curation.definitions import defs
from techpulse_curation.lineage.evaluation.stored import stored_evaluations
from techpulse_curation.orchestration.local.instance import open_instance

pytestmark = pytest.mark.slow


def observed(instance, asset):
    (record,) = instance.fetch_observations(dg.AssetKey(asset), 1).records
    return record.partition_key, {name: each.value for name, each in record.asset_observation.metadata.items()}


def launch(instance, **config):
    instance.add_dynamic_partitions("crawls", ["a"])
    return defs.resolve_job_def("evaluate_curation").execute_in_process(
        {"ops": {"evaluate_crawl": {"config": config}}}, instance, partition_key="a", raise_on_error=False
    )


def test_the_job_shows_each_assets_figure_and_keeps_the_result(noisy_copy, target, evaluated, monkeypatch):
    monkeypatch.setenv("TECHPULSE_STORE", noisy_copy.location)
    with dg.DagsterInstance.ephemeral() as instance:
        assert launch(instance, against=str(target)).success
        key, shown = observed(instance, "filtered")
        assert (key, shown["bits_per_byte"]) == ("a", evaluated.assets["filtered"].bits_per_byte)
        assert shown["worth_of_rules"]["wanted"]["worth"]["verdict"] == "helps"
        assert [each.evaluation for each in stored_evaluations(noisy_copy.store, "a")] == [evaluated]

        (failure,) = launch(instance, against=str(target), model="gpt").get_step_failure_events()
        assert failure.step_failure_data.error.message.startswith("model cannot be 'gpt'")


def test_the_command_shows_its_figures_in_dagster_too(demo_copy, target):
    found = demo_copy.json("evaluate", "--crawl", "demo", "--against", target, "--no-rules")
    with open_instance(demo_copy.store) as instance:
        key, shown = observed(instance, "exported")
    assert (key, shown["bits_per_byte_error"]) == ("demo", found["exported"]["error"])
    assert shown["change"].startswith("too small to tell")
    assert demo_copy.stale() == []
