import json
import subprocess
import sys

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.lineage import explain
from techpulse_curation.lineage.verdicts import rule_in_words
from techpulse_curation.store import Rule
from techpulse_curation_tests.lineage.crawls import curate, page
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import ASSETS, seed


def stale_rows(shell, name):
    return {row["asset"]: row["stale"] for row in shell.json("explain", name) if row["stale"]}


def test_a_kept_document_is_traced_from_its_source_line_to_its_export_line(mixed):
    rows = mixed.json("explain", "article-5")
    assert [(row["asset"], row["outcome"], row["stale"]) for row in rows] == [(each, "kept", None) for each in ASSETS]
    assert [row["version"] for row in rows] == [mixed.store.current(asset, "a").version for asset in ASSETS]
    assert (rows[0]["file"], rows[0]["position"]) == ("a.jsonl", "line 6")
    export = mixed.store.files.read(f"{mixed.store.current('exported', 'a').folder}/dataset/{rows[-1]['file']}")
    assert json.loads(export.splitlines()[int(rows[-1]["position"].split()[1]) - 1])["source_id"] == "article-5"
    assert "In the export." in mixed("explain", rows[0]["id"]).out


def test_a_failed_rule_comes_with_its_value_and_threshold(mixed):
    rule = {"reason": "too_short", "signal": "words", "value": 30, "at_least": 50, "requirement": "at least 50"}
    assert rule in mixed.json("explain", "short-30")[-1]["failed_rules"]
    assert "too_short: words is 30, and must be at least 50\n" in mixed("explain", "short-30").out


def test_a_near_miss_is_not_rounded_to_its_threshold():
    rule = {"signal": "digits", "value": 0.20001, "at_most": 0.2, "requirement": "at most 0.2"}
    assert rule_in_words(rule) == "digits is 0.20001, and must be at most 0.2"


@pytest.mark.parametrize(
    "pasted", ["http://SITE3.example/article-3/", " site3.example/article-3#comments ", "www.site3.example/article-3"]
)
def test_a_url_is_found_as_people_paste_it(mixed, pasted):
    assert mixed.json("explain", pasted) == mixed.json("explain", "article-3")


@pytest.mark.parametrize(
    "typed", ["site3.example/ARTICLE-3", "site3.example", "' OR 1=1 --", "article-%", "", "\udcff"]
)
def test_what_only_resembles_a_document_finds_none(mixed, typed):
    assert "no document has" in mixed.refusal("explain", typed)


def test_an_exact_url_wins_over_other_spellings_and_many_matches_are_counted(shell, monkeypatch):
    curate(shell, "a", [page(name, "text") for name in ("app#one", "app#two", "app#three")], until="raw")
    assert [row["source_id"] for row in shell.json("explain", "https://news.example/app#two")] == ["app#two"]
    monkeypatch.setattr(explain, "MAX_DOCUMENTS", 2)
    output = shell("explain", "news.example/app")
    assert output.out.count("Kept as far as raw") == 2
    assert "1 more documents match" in output.err


def test_copies_in_any_crawl_are_counted_and_a_few_are_listed(mixed_copy, monkeypatch):
    curate(mixed_copy, "b", [page(f"late-{n}", article(0)) for n in range(3)], until="deduped")
    duplicate = mixed_copy.json("explain", "late-1")[-1]
    survivor = duplicate["survivor"]
    assert (duplicate["similarity"], survivor[-1]["asset"], survivor[-1]["crawl"]) == (1, "exported", "a")

    monkeypatch.setattr(explain, "MAX_COPIES", 3)
    kept = mixed_copy.json("explain", duplicate["duplicate_of"])[2]
    assert (kept["copy_count"], [copy["crawl"] for copy in kept["copies"]]) == (5, ["a", "a", "b"])
    assert "and 2 more" in mixed_copy("explain", kept["id"]).out


def test_rows_of_stale_partitions_say_so(mixed_copy):
    curate(mixed_copy, "a", until="extracted", filtered={"min_words": 5000})
    assert stale_rows(mixed_copy, "article-5") == {
        "filtered": "filtered.min_words changed",
        "classified": "filtered is stale",
        "exported": "filtered is stale",
    }
    curate(mixed_copy, "a", until="filtered")
    assert stale_rows(mixed_copy, "article-5") == {"classified": "filtered changed", "exported": "classified is stale"}
    assert "Still in the stale export, though dropped by filtered" in mixed_copy("explain", "article-5").out

    curate(mixed_copy, "0", [page("early", article(99))], until="deduped")
    assert stale_rows(mixed_copy, "article-5")["deduped"] == "deduped/0 changed"
    assert [f"{asset}/a" for asset in stale_rows(mixed_copy, "article-5")] == mixed_copy.stale()


@pytest.mark.slow
def test_releases_follow_the_export(mixed_copy):
    for name in ("r1", "r2"):
        mixed_copy("blend", name)
    rows = mixed_copy.json("explain", "article-5")[-3:]
    assert [(row["asset"], row["partition"], row["stale"]) for row in rows] == [
        ("exported", "a", None),
        ("blended", "r1", None),
        ("blended", "r2", None),
    ]
    curate(mixed_copy, "a", filtered={"min_words": 75})
    assert stale_rows(mixed_copy, "article-5") == {"blended": "exported/a changed"}


def test_a_document_and_its_samples_lead_to_each_other(mixed_copy):
    document = mixed_copy.json("explain", "article-5")[0]
    seed(
        mixed_copy.store,
        "synthetic",
        [{"text": "A summary.", "source_id": document["id"], "url": document["url"]}],
        "a",
    )
    (sample,) = mixed_copy.json("explain", document["url"])[-1]["samples"]
    (row,) = mixed_copy.json("explain", sample["id"])
    assert (row["asset"], [each["asset"] for each in row["source"]]) == ("synthetic", list(ASSETS))
    assert "A model-written sample." in mixed_copy("explain", "article-5").out


def test_explain_imports_nothing_slow(mixed):
    script = f"""
import sys
from techpulse_curation.cli.main import main
assert all(main(["explain", name, "--store", {mixed.location!r}]) == 0 for name in ("copy-0", "copy-1", "short-20"))
assert not {{"pandas", "duckdb", "numba", "dagster"}} & sys.modules.keys()
"""
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.DEVNULL).returncode == 0


@given(*[st.none() | st.sampled_from([-1.0, 0.0, 0.1, 50.0])] * 3)
def test_a_rule_judges_one_value_as_it_judges_many(value, at_least, at_most):
    rule = Rule("reason", "signal", at_least, at_most)
    assert rule.allows(value) != rule.broken_by(pa.array([value], pa.float64()))[0]
