import json
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

from techpulse_curation.engine import isolation
from techpulse_curation.text import signals
from techpulse_curation.text.redaction import batches
from techpulse_curation.text.redaction.documents import redact_documents
from techpulse_curation.text.schema import TEXT
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import job, run_stage, seed
from techpulse_curation_tests.text.extracted import faults
from techpulse_curation_tests.text.test_redaction import RANDOM

JANE = "jane@mail.example"


def redacted(leave=(), **columns):
    documents = pa.Table.from_pylist([{"id": "a", "crawl": "a", "text": ""} | columns], TEXT)
    table, counts = redact_documents(documents, leave)
    return table.to_pylist()[0], {kind: each[0] for kind, each in counts.items()}


@pytest.mark.parametrize("column", ["url", "canonical_url", "source_id"])
@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("https://a.example/b?to=jane%40mail.example&page=2", "https://a.example/b?to=[EMAIL]&page=2"),
        (f"https://a.example/people/{JANE}/posts", "https://a.example/people/[EMAIL]/posts"),
        (f"https://a.example/b?session_token={RANDOM}", "https://a.example/b?session_token=[SECRET]"),
        ("https://jane:hunter2@a.example/b", "https://a.example/b"),
        (JANE, "[EMAIL]"),
        ("http://203.0.113.9/2026/01/05/1735689600?author=bob&id=7", None),
        ("https://a.example/@ada/4111111111111111x", None),
    ],
)
def test_addresses_lose_their_secrets_and_can_still_be_parsed(column, address, expected):
    row, counts = redacted(**{column: address})
    assert row[column] == (expected or address)
    assert sum(counts.values()) == bool(expected)
    assert urlsplit(row[column]).hostname == urlsplit(address).hostname


def test_a_carried_key_in_lines_and_a_password_with_a_quotation_mark():
    key = ["-----BEGIN " + "PRIVATE KEY-----", RANDOM, RANDOM, "-----END " + "PRIVATE KEY-----"]
    row, _ = redacted(carried=json.dumps({"pem": ["Here:", *key], "password": 'Xk9"mP2& vaa'}))
    assert json.loads(row["carried"]) == {"pem": ["Here:", "[SECRET]"], "password": "[SECRET]"}


def test_carried_keys_numbers_and_escaped_strings():
    carried = {
        "votes": {JANE: 1, "joe@mail.example": 2, "[EMAIL]": 3},
        "card": 4111111111111111,
        "sheet": [4111111111111111.0, 1735689600, 10**20, True, 0.5],
        "log": json.dumps({"out": f"one\nghp_{RANDOM}"}),
        "password": "hunter2",
    }
    row, counts = redacted(carried=json.dumps(carried), date=f"Monday, by {JANE}", source_id="4111111111111111")
    assert json.loads(row["carried"]) == {
        "votes": {"[EMAIL] 2": 1, "[EMAIL] 3": 2, "[EMAIL]": 3},
        "card": "[CARD]",
        "sheet": ["[CARD]", 1735689600, 10**20, True, 0.5],
        "log": json.dumps({"out": "one\n[SECRET]"}),
        "password": "[SECRET]",
    }
    assert (row["date"], row["source_id"]) == ("Monday, by [EMAIL]", "4111111111111111")
    assert counts == {"email": 3, "card": 2, "secret": 2}


def test_a_kind_that_is_left_is_left_in_addresses_too():
    url = "https://jane:hunter2@a.example/?to=jane%40mail.example"
    assert redacted(["secret", "email"], url=url)[0]["url"] == url


def test_nothing_that_leaves_the_store_has_the_address(shell, tmp_path):
    columns = dict.fromkeys(("id", "title", "date", "author", JANE), JANE)
    urls = dict.fromkeys(("url", "canonical_url"), f"https://a.example/?to={JANE}")
    curate(shell, "a", [{"text": f"{article(1)} Ask {JANE}."} | columns | urls])
    shell("blend", "v1", "--out", tmp_path / "out")
    shell("report", "--out", tmp_path / "out")
    assert len(shell.rows("cat", "blended")) == 1
    assert [file.name for file in (tmp_path / "out").iterdir() if "jane" in file.read_text()] == []


@pytest.mark.parametrize(
    ("module", "name", "stand_in", "step"),
    [
        (batches, "search", faults.stalling_search, "redaction"),
        (signals, "prose_of", faults.stall_on_request, "the search for prose"),
    ],
)
def test_a_document_that_stalls_a_step_is_dropped_alone(store, monkeypatch, module, name, stand_in, step):
    monkeypatch.setattr(module, name, stand_in)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.2)
    seed(store, "deduped", [f"{start} [a](b) {JANE} {article(1)}" for start in ("Go", "stall", "Go")])
    ledger = run_stage(job("filtered", store, "2026-01")).ledger
    assert ["stalled" in row["reasons"] for row in ledger] == [False, True, False]
    assert [row["outcome"] for row in ledger] == ["kept", "dropped", "kept"]
    assert ledger[1]["detail"].startswith(f"{step} did not finish")
