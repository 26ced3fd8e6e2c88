"""The real UI and daemon, on an S3 store. It takes a minute or two, so it runs only with the other tests on MinIO."""

import os
import subprocess

import pytest
import requests

from techpulse_curation.core.crawl import Crawl
from techpulse_curation.pipelines.request import remember
from techpulse_curation.store import Storage
from techpulse_curation.text.pipeline import TEXT as PIPELINE
from techpulse_curation_tests.servers import MINIO, eventually, free_port, running
from techpulse_curation_tests.shell import Shell, write_crawl
from techpulse_curation_tests.support import ASSETS

pytestmark = pytest.mark.skipif(not MINIO, reason="set TECHPULSE_TEST_MINIO to the path of MinIO's program")

# The backfill's two run at once, and the second is much the quicker. The drop is earlier than both.
CRAWLS = {"a": [0, 1], "b": range(1, 1500), "c": [0, 1, 2, 2000]}
BACKFILL = "mutation($what: LaunchBackfillParams!) {launchPartitionBackfill(backfillParams: $what) {__typename}}"
RUNS = "{runsOrError {... on Runs {results {status tags {key value}}}}}"


def test_a_backfill_and_a_late_drop_end_as_runs_in_order_do(s3_bucket, shell, tmp_path):
    sources = {key: write_crawl(tmp_path / key / "in.jsonl", texts) for key, texts in CRAWLS.items()}
    for key, source in sources.items():
        shell("run", source.parent, "--crawl", key)
    remote, port = Shell(s3_bucket.uri("store")), free_port()
    for key in "bc":
        remember(remote.store, Crawl(PIPELINE, key=key, inputs=(str(sources[key].parent),)))

    def ask(query, **variables):
        answer = requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": query, "variables": variables})
        return answer.json()["data"]

    def exports(store):
        return [export and export.version for export in (store.current("exported", key) for key in CRAWLS)]

    def runs():
        return ask(RUNS)["runsOrError"]["results"]

    environment = os.environ | {"TECHPULSE_DROPS": s3_bucket.uri("incoming")}
    with running(remote.command("ui", "--port", port), port, env=environment, stdout=subprocess.DEVNULL):
        what = {"assetSelection": [{"path": [asset]} for asset in ASSETS], "partitionNames": ["b", "c"]}
        assert ask(BACKFILL, what=what)["launchPartitionBackfill"] == {"__typename": "LaunchBackfillSuccess"}
        eventually("the backfill", lambda: remote.store.current("deduped", "c"), 600, pause=2)
        inbox = Storage.at(s3_bucket.uri("incoming/a")).files
        inbox.write("in.jsonl", sources["a"].read_bytes())
        inbox.write("_SUCCESS", b"")
        eventually("the catching up", lambda: all(exports(remote.store)) and not remote.stale(), 900, pause=5)
        eventually("the last run", lambda: runs()[0]["status"] == "SUCCESS")
        assert len(runs()) <= 8
    assert remote("cat", "exported").out == shell("cat", "exported").out
    assert remote("ledger", "--asset", "deduped").out == shell("ledger", "--asset", "deduped").out
