import json

import pytest

import techpulse_curation as tp
from techpulse_curation.engine.runner import Runner
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request
from techpulse_curation_tests.shell import article

ROWS = [
    {"id": "calm", "text": article(1), "licence": "CC0", "stars": 5, "meta": {"desk": "chips"}, "split": "dev"},
    {"id": "loud", "text": article(2) + " Buy now! Now! Now! Now!", "licence": "cc-by", "stars": "3"},
    {"id": "signed", "text": article(3) + "\n-- \nWrite to ada@example.com!", "licence": "reserved", "stars": 3},
    {"id": "bare", "text": article(4) + " Write to ada@example.com today.", "tags": ["a"], "Words": 5},
]


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in ROWS))
    return path


@pytest.fixture
def library(shell):
    return tp.Store(shell.location)


@pytest.fixture
def filtered(shell, source):
    """Runs the rows through `filtered` with these keys, without Dagster, and gives its ledger by source id."""

    def run(**keys):
        changes = tp.Store(shell.location)._request(None, {"filtered": keys}).changes
        for asset in ("raw", "extracted", "deduped", "filtered"):
            materialize(asset, "a", Request((str(source),), {}, changes, "filtered"), shell.store, Runner())
        return {row["source_id"]: row for row in shell.rows("ledger", "--asset", "filtered")}

    return run
