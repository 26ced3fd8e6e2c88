import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import dagster as dg
import pytest

from techpulse_curation.operations.materialize import Materialization
from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation.orchestration.metadata import materialization_metadata
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.orchestration.shown import page
from techpulse_curation_tests.shell import write_crawl
from techpulse_curation_tests.support import ASSETS

BROWSER = "http://127.0.0.1:3001"


def test_each_materialization_shows_the_funnel_so_far_and_the_report(demo):
    with open_instance(demo.store) as instance:
        events = instance.get_latest_materialization_events([dg.AssetKey(asset) for asset in ASSETS])
    for position, asset in enumerate(ASSETS, 1):
        metadata = events[dg.AssetKey(asset)].asset_materialization.metadata
        picture = ElementTree.fromstring(b64decode(re.search(r"base64,(.*)\)", metadata["funnel"].value)[1]))
        labels = list(picture.itertext())
        assert [label for label in labels if label in ASSETS] == list(ASSETS[:position])
        assert f"{metadata['documents_out'].value} kept" in labels
        assert "<h1>Crawl demo</h1>" in Path(metadata["report"].value).read_text()


@pytest.mark.slow
def test_a_run_that_drifts_warns_and_one_that_stops_early_has_a_report(shell, tmp_path):
    def run(key, texts):
        return shell("run", write_crawl(tmp_path / f"{key}.jsonl", texts), "--crawl", key, "--until", "deduped").err

    assert "drifts" not in run("a", range(30))
    assert "warning: deduped of crawl b drifts from earlier crawls: it drops 50%, against 0%" in run("b", range(15, 45))
    assert b"only as far as deduped" in shell.store.files.read("reports/crawl-b.html")


def test_each_materialization_links_to_its_page_and_each_reason_to_its_documents(demo):
    with open_instance(demo.store) as instance:
        shown = {asset: page(instance, asset, "demo") for asset in ASSETS}
    for asset, metadata in shown.items():
        tally, start = demo.store.current(asset, "demo").tally, f"{BROWSER}/documents?crawl=demo&asset={asset}&"
        counts = {"outcome=kept": tally.documents_out, "outcome=dropped": tally.dropped}
        counts |= {f"reason={reason}": count for reason, count in tally.reasons.items()}
        assert metadata["browser"] == f"{BROWSER}/crawls/demo/{asset}"
        assert dict(re.findall(r"\((\S+)\) \| (\d+)", metadata["documents"])) == {
            start + name: str(count) for name, count in counts.items() if count
        }
        samples = [row.data["id"] for name in ("dropped_samples", "kept_samples") for row in metadata[name].records]
        assert re.findall(r"\((\S+)\)", metadata["sample_documents"]) == [
            f"{BROWSER}/documents/{each}" for each in samples
        ]


def test_links_lead_to_the_browser_that_the_environment_names(demo, monkeypatch):
    monkeypatch.setenv("TECHPULSE_BROWSER_URL", "https://corpus.example/")
    done = Materialization(demo.store.current("filtered", "demo"), False, [])
    metadata = materialization_metadata(demo.store, TEXT, done)
    assert metadata["browser"].url == "https://corpus.example/crawls/demo/filtered"
    assert "127.0.0.1" not in str(metadata)
