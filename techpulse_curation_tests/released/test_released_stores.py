"""What an earlier release stored. The archives are never written again."""

import json
import tarfile
from pathlib import Path

import pytest

from techpulse_curation.cli.demo_crawl import EXAMPLE_URL, write_demo_crawl
from techpulse_curation.store import Rule
from techpulse_curation.store.manifest import FORMAT_VERSION
from techpulse_curation.text.filtered.heuristics import Heuristics
from techpulse_curation_tests.released.record import FORGOTTEN_URL, answers
from techpulse_curation_tests.shell import Shell, article, write_crawl


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def released(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return Shell(tmp_path / "store")


def as_far_as(now, then):
    """`now` without the fields that were added since `then`. New code has made it stale, which is tested apart."""
    if isinstance(then, dict):
        return {name: value if name == "stale" else as_far_as(now[name], value) for name, value in then.items()}
    if isinstance(then, list):
        return [as_far_as(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_it_reads_as_it_did(released, tmp_path):
    then = json.loads((tmp_path / "answers.json").read_text())
    assert all(then.values())
    assert as_far_as(answers(released), then) == then
    assert set(released.json("status")) == {"2026-01", "2026-02", "releases/v1"}
    assert list(released.json("diff", "2026-02")["recipe"]) == ["filtered.min_words"]
    assert released.json("whatif", "--crawl", "2026-01", "--set", "filtered.min_words=999")["filtered"]["newly_dropped"]
    assert "Copied to" in released("publish", tmp_path / "copy", "--release", "v1").out


def test_explain_and_status_agree_on_what_new_code_has_made_stale(released):
    causes = {asset: each["cause"] for asset, each in released.json("status")["2026-01"].items()}
    rows = released.json("explain", EXAMPLE_URL)
    assert {row["asset"]: row["stale"] for row in rows}.items() <= causes.items()
    assert (causes["raw"], causes["extracted"]) == (None, "its code changed")


def test_its_takedowns_and_survivors_hold_for_a_new_crawl(released, tmp_path):
    inputs = write_demo_crawl(tmp_path / "in"), write_crawl(tmp_path / "in/more.jsonl", [article(1) + " Again."])
    released("run", *inputs, "--crawl", "2026-03")
    rows = released.rows("ledger", "--crawl", "2026-03")
    assert [row["reasons"] for row in rows if row["url"] == FORGOTTEN_URL] == [["forgotten"]]
    assert {reason for row in rows if row["asset"] == "deduped" for reason in row["reasons"] or ["kept"]} == {
        "exact_duplicate",
        "near_duplicate",
    }


@pytest.mark.slow
def test_its_pages_are_found_and_forgotten_by_other_addresses(released):
    tracked = f"{EXAMPLE_URL}?utm_source=mail"
    assert released.json("explain", tracked) == released.json("explain", EXAMPLE_URL)
    assert "Forgotten" in released("forget", tracked).out
    assert EXAMPLE_URL not in [row["url"] for row in released.rows("cat", "raw")]
    assert FORGOTTEN_URL in released("forget", "--list").out


@pytest.mark.slow
def test_a_refresh_needs_neither_its_sources_nor_its_endpoint(released):
    released("refresh")
    assert [name for name in released.stale() if not name.startswith("blended/")] == []


def test_whatif_needs_a_run_only_for_a_signal_that_the_old_code_did_not_store(released, monkeypatch):
    monkeypatch.setattr(Heuristics, "rules", lambda _: (Rule("novel", "novelty", at_most=1),))
    forecast = released.json("whatif", "--crawl", "2026-01", "--set", "filtered.min_words=999")["filtered"]
    assert forecast["needs_recomputing"] == "the stored version is stale (its code changed)"
