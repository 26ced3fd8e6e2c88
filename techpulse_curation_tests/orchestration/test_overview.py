import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import dagster as dg
import pytest

from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation_tests.shell import write_crawl
from techpulse_curation_tests.support import ASSETS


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
