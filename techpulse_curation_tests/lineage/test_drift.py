import pytest

from techpulse_curation.core import Batch, Step
from techpulse_curation.lineage.drift import drift
from techpulse_curation.text.schema import TEXT
from techpulse_curation_tests.support import run_stage, seed, stand_in


class Labelled(Step):
    """Takes each text for its domain, and drops Sports."""

    schema = TEXT

    def apply(self, batch):
        documents = batch.documents
        domains = documents["text"].combine_chunks()
        return Batch(documents, {"domain": domains}, {"off_topic": domains.to_numpy(zero_copy_only=False) == "Sports"})


def crawl(store, key, **domains):
    seed(store, "filtered", [domain for domain, count in domains.items() for _ in range(count)], key)
    return run_stage(stand_in("classified", Labelled, store, key, after="filtered")).manifest


def test_a_jump_in_drops_names_its_reason_and_its_domain(store):
    first = crawl(store, "a", Games=90, Sports=10)
    (ratio, mix), figures = drift(store, crawl(store, "b", Games=30, Science=10, Sports=60), 0.15)
    assert ratio == "classified of crawl b drifts from earlier crawls: it drops 60%, against 10%; off_topic moved most"
    assert mix.endswith("60% of its domain mix moved; Games is 30%, against 90%")
    assert figures == pytest.approx(
        {"earlier_crawls": 1, "drop_ratio_shift": 0.5, "domain_mix_shift": 0.6, "max_drift": 0.15}
    )
    assert drift(store, first, 0.15) == ([], {"earlier_crawls": 0, "max_drift": 0.15})


def test_the_mix_can_drift_while_the_drop_ratio_stays(store):
    crawl(store, "a", Games=90, Sports=10)
    manifest = crawl(store, "b", Games=20, Science=70, Sports=10)
    (mix,) = drift(store, manifest, 0.15).faults
    assert "domain mix" in mix
    assert drift(store, manifest, 1).faults == []


@pytest.mark.parametrize("domains", [{"Games": 8000, "Sports": 2000}, {"Games": 2, "Sports": 1}, {}], ids=str)
def test_a_small_shift_or_a_tiny_crawl_is_no_drift(store, domains):
    crawl(store, "a", Games=900, Sports=100)
    assert drift(store, crawl(store, "b", **domains), 0.15).faults == []
