"""A version hashes what decides the output, and one function says when that has changed."""

import shutil
from importlib.metadata import version

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.core import Section
from techpulse_curation.core.section import combined
from techpulse_curation.store.schema import rows_digest
from techpulse_curation.text.classified.heads import SHIPPED_HEADS
from techpulse_curation.text.filtered.heuristics import Heuristics
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import job, run_stage, seed


@pytest.fixture
def crawl(shell):
    curate(shell, "a", [{"id": "one", "text": article(1)}])
    return shell


def causes(shell):
    """Of `status`, which `explain` must agree with."""
    found = {asset: each["cause"] for asset, each in shell.json("status")["a"].items()}
    assert {row["asset"]: row["stale"] for row in shell.json("explain", "one")} == found
    return {asset: cause for asset, cause in found.items() if cause}


def test_new_code_is_noticed_at_both_depths(crawl, monkeypatch):
    monkeypatch.setattr(Heuristics, "revision", 99)
    assert causes(crawl) == {
        "filtered": "its code changed",
        "classified": "filtered is stale",
        "exported": "filtered is stale",
    }


@pytest.mark.parametrize(("library", "asset"), [("ftfy", "extracted"), ("selectolax", "extracted"), ("w3lib", "raw")])
def test_so_is_another_release_of_a_library_that_shapes_the_text(crawl, monkeypatch, library, asset):
    monkeypatch.setattr("techpulse_curation.core.step.version", lambda name: "99" if name == library else version(name))
    assert next(iter(causes(crawl).items())) == (asset, "its code changed")


def test_the_cards_wording_is_no_cause(crawl, monkeypatch):
    monkeypatch.setattr("techpulse_curation.publish.card.HOW_TO_LOAD", "Other words.")
    assert causes(crawl) == {}


def test_nor_is_a_batch_size_a_rate_or_a_files_folder(crawl, tmp_path):
    def version(asset, **keys):
        return job(asset, crawl.store, "a", **keys).origin().version

    assert version("classified", nemo_batch_size=1) == version("classified") != version("classified", min_quality="Low")
    asked = {"endpoint": "http://127.0.0.1:9", "model": "m"}
    assert version("synthetic", **asked, concurrency=1, timeout_seconds=1, requests_per_minute=1) == version(
        "synthetic", **asked
    )
    (tmp_path / "other").mkdir()
    here, there = (str(shutil.copy(SHIPPED_HEADS, folder)) for folder in (tmp_path, tmp_path / "other"))
    assert version("classified", heads=here) == version("classified", heads=there)


def test_nor_is_a_new_key_until_it_is_turned_on():
    class New(Section):
        passages: bool = False
        max_new: float | None = None

    old, new = Heuristics.settings_class(), combined(Heuristics.settings_class(), New)
    assert old().essential() == new().essential()
    assert old().essential() not in (new(passages=True).essential(), new(max_new=0).essential())


def test_a_digest_is_of_rows_and_not_of_the_bytes_that_pyarrow_writes(store, monkeypatch):
    seed(store, "deduped", [article(1)])
    first = run_stage(job("filtered", store)).manifest
    store.files.remove("filtered")
    write = pq.write_table
    monkeypatch.setattr(pq, "write_table", lambda *table, **options: write(*table, **options | {"compression": "gzip"}))
    second = run_stage(job("filtered", store)).manifest
    assert (first.digest == second.digest, first.files == second.files) == (True, False)


def test_a_digest_tells_rows_apart_whatever_their_layout():
    def digest(*chunks):
        return rows_digest(pa.table({"text": pa.chunked_array(chunks, pa.string())}))

    assert digest(["ab", "c"]) == digest(["ab"], pa.array(["x", "c"])[1:])
    assert len({digest(each) for each in (["ab", "c"], ["a", "bc"], ["abc", ""], ["abc", None])}) == 4
