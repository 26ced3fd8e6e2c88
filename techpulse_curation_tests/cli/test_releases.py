import dagster as dg
import pytest

from techpulse_curation.definitions import defs
from techpulse_curation_tests.releases.releases import write_tokenizer
from techpulse_curation_tests.shell import write_crawl


def from_the_ui(shell, monkeypatch, job, partitions, key, config=None, assets=None):
    monkeypatch.setenv("TECHPULSE_STORE", shell.location)
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions(partitions, [key])
        return defs.resolve_job_def(job).execute_in_process(config, instance, partition_key=key, asset_selection=assets)


@pytest.mark.slow
def test_a_release_is_reached_by_every_command_and_outlasts_a_refresh(demo_copy, tmp_path):
    shell = demo_copy
    (tmp_path / "recipe.yaml").write_text("filtered: {min_words: 80}\nblended: {max_documents: 4, validation: 0}")
    output = shell("blend", "v1", "--recipe", tmp_path / "recipe.yaml", "--out", tmp_path / "out")
    assert "over_budget 2" in output.out
    assert len((tmp_path / "out" / "train-00000.jsonl").read_text().splitlines()) == 4
    first, *_ = taken = shell.rows("cat", "blended", "--release", "v1")
    assert len(shell.rows("ledger", "--asset", "blended")) == 6
    last_row = shell.json("explain", first["id"])[-1]
    assert (last_row["asset"], last_row["position"]) == ("blended", "line 1")
    assert shell.stale() == []

    shell("run", write_crawl(tmp_path / "more.jsonl", [1, 2]), "--crawl", "more")
    assert shell.stale() == ["blended/releases/v1"]
    assert "techpulse blend v1" in shell("refresh").err
    assert shell.rows("cat", "blended") == taken
    shell("blend", "v1")
    assert (shell.stale(), len(shell.rows("cat", "blended"))) == ([], 4)


def test_a_key_given_to_the_wrong_command_is_refused(demo_copy):
    assert "techpulse blend" in demo_copy.refusal("refresh", "--set", "blended.seed=1")
    assert "belongs to a crawl" in demo_copy.refusal("blend", "v1", "--set", "filtered.min_words=1")
    assert "no release v1" in demo_copy.refusal("cat", "blended", "--release", "v1")
    assert "say what to publish" in demo_copy.refusal("publish", "anywhere")


@pytest.mark.slow
def test_the_launchpad_makes_the_same_release_as_the_command(demo_copy, monkeypatch, tmp_path):
    tokenizer = write_tokenizer(tmp_path / "t.json")
    section = {"tokenizer": tokenizer, "domain_shares": {"Internet_and_Telecom": 0.5}, "validation": 0}
    config = {"resources": {"release": {"config": {"blended": section}}}}
    result = from_the_ui(demo_copy, monkeypatch, "blend", "releases", "v1", config)
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 5
    (recorded,) = result.asset_materializations_for_node("blended")
    assert (
        recorded.metadata["train_tokens"].value
        == demo_copy.json("status")["releases/v1"]["blended"]["splits"][0]["tokens"]
    )
    assignments = (part for key, value in section.items() for part in ("--set", f"blended.{key}={value}"))
    assert "Unchanged: blended" in demo_copy("blend", "v1", *assignments).out


def test_synthetic_does_nothing_without_an_endpoint(demo_copy, monkeypatch):
    assert from_the_ui(
        demo_copy, monkeypatch, "synthesize", "crawls", "demo", assets=[dg.AssetKey("synthetic")]
    ).success
    assert demo_copy.store.current("synthetic", "demo") is None
    assert demo_copy.stale() == []
