"""A mistake shows as its message, and a bug with its trace."""

import dagster as dg
import pytest

from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.orchestration import assets
from techpulse_curation.orchestration.graph import definitions
from techpulse_curation.orchestration.markdown import inert
from techpulse_curation.orchestration.names import STORE, AssetKeys


def errors(result):
    """What the UI shows for the step's failure, and for the run's."""
    return [each.event_specific_data.error.to_string() for each in result.all_events if each.is_failure]


def raising(error):
    def materialize(*_):
        raise error

    return materialize


@pytest.mark.parametrize(
    ("key", "config", "cause"),
    [
        ("a", {}, "crawl a has no inputs yet"),
        ("../a", {"inputs": ["x"]}, "not a valid crawl key"),
        ("a", {"inputs": ["absent.jsonl"]}, "absent.jsonl"),
        ("a", {"inputs": ["x"], "recipe": "finewb"}, "did you mean fineweb?"),
        ("a", {"inputs": ["x"], "deduped": {"threshold": 7.0}}, "deduped.threshold"),
    ],
)
def test_a_mistake_is_one_line_for_the_step_and_for_the_run(shell, from_launchpad, key, config, cause):
    step, run = errors(from_launchpad(shell, key, config, ["raw"]))
    assert step == run
    assert cause in step
    assert len(step.splitlines()) == 1


def test_so_is_one_that_is_found_before_any_step(shell, from_launchpad):
    assert errors(from_launchpad(shell, "a", {}, ["raw"], runner={"workers": 0})) == ["workers must be 1 or more\n"]


def test_a_bug_keeps_its_trace(shell, from_launchpad, monkeypatch):
    monkeypatch.setattr(assets, "materialize", raising(KeyError("bug")))
    step, run = errors(from_launchpad(shell, "a", {}, ["raw"]))
    assert "in materialize\n" in step
    assert "KeyError: 'bug'" in run


@pytest.mark.parametrize(("kind", "retries"), [(UserError, 0), (PassingFault, 2), (OSError, 2)])
def test_the_last_attempt_of_a_step_in_a_pod_ends_with_the_message(store, monkeypatch, kind, retries):
    monkeypatch.setattr(assets, "materialize", raising(kind("cause")))
    monkeypatch.setattr(assets, "pod_options", lambda _: {"retry_policy": dg.RetryPolicy(max_retries=2)})
    job = definitions(AssetKeys(), {STORE: store}).resolve_job_def("curate")
    with dg.DagsterInstance.ephemeral() as instance:
        instance.add_dynamic_partitions("crawls", ["a"])
        result = job.execute_in_process(
            instance=instance, partition_key="a", asset_selection=[dg.AssetKey("raw")], raise_on_error=False
        )
    assert sum(each.is_step_up_for_retry for each in result.all_events) == retries
    assert errors(result) == ["cause\n", "cause\n"]


@pytest.mark.parametrize("name", ["![](//a.example/x)", "<img src=x>", "a\n~~~\nhttps://a.example", "WWW.a.example"])
def test_a_files_name_in_a_description_makes_no_link_or_image(name):
    first, quoted, last = inert(f"{name} has no text").split("\n")
    assert (first, quoted.split(), last) == ("~~~", f"{name} has no text".split(), "~~~")
