import json

import pytest

from techpulse_curation.pipelines import stages
from techpulse_curation_tests.lineage.crawls import curate, first_words, page
from techpulse_curation_tests.support import ASSETS, recipe_of


def whatif(shell, **sections):
    assignments = (f"{name}.{key}={json.dumps(keys[key])}" for name, keys in sections.items() for key in keys)
    return shell.json("whatif", "--crawl", "a", *(f"--set={each}" for each in assignments))


def kept_by(shell, asset):
    return {row["id"]: not row["reasons"] for row in shell.rows("ledger", "--asset", asset)}


@pytest.mark.parametrize(
    "sections",
    [
        {"filtered": {"min_words": 65}},
        {"filtered": {"min_words": None}},
        {"filtered": {"min_words": 25, "max_words": 130}},
        {"filtered": {"min_common_words": 12}},
        {"extracted": {"languages": []}},
        {"extracted": {"languages": ["de"]}},
        {"classified": {"keep_domains": [], "min_quality": "Low"}},
        {"filtered": {"min_words": 55}, "classified": {"min_topic_score": 0, "min_quality": "Low"}},
        {"filtered": {"min_words": 100}, "classified": {"min_topic_score": 0, "min_quality": "High"}},
        {"filtered": {"min_words": 25}, "classified": {"min_topic_score": 0, "min_quality": "Low"}},
    ],
    ids=str,
)
def test_the_counts_equal_a_real_runs(mixed_copy, sections):
    forecasts = whatif(mixed_copy, **sections)
    before = {asset: kept_by(mixed_copy, asset) for asset in sections}
    curate(mixed_copy, "a", until=list(sections)[-1], **sections)
    assert forecasts.keys() == sections.keys()
    assert any(each["newly_dropped"] or each["newly_kept"] for each in forecasts.values())
    for asset, forecast in forecasts.items():
        old, new = before[asset], kept_by(mixed_copy, asset)
        dropped = {each for each in old.keys() & new.keys() if old[each] and not new[each]}
        kept = {each for each in old.keys() & new.keys() if new[each] and not old[each]}
        assert (forecast["newly_dropped"], forecast["newly_kept"]) == (len(dropped), len(kept))
        assert forecast["unjudged"] == len(new.keys() - old.keys())
        assert forecast["kept_after"] == sum(new[each] for each in old.keys() & new.keys())
        assert [row["id"] for row in forecast["dropped_samples"]] == sorted(dropped)[:5]
        assert [row["id"] for row in forecast["kept_samples"]] == sorted(kept)[:5]


@pytest.mark.parametrize("asset", ["extracted", "filtered", "classified"])
def test_no_threshold_key_changes_a_signal(mixed_copy, monkeypatch, asset):
    monkeypatch.setattr("techpulse_curation.engine.planning._already_measured", lambda *_: None)
    section = getattr(recipe_of(), asset)
    special = {"languages": ["de"], "min_quality": "High", "min_language_score": 1, "min_topic_score": 1}
    # Whatever is off is turned on, and whatever is on is turned off.
    other = {
        key: special.get(key, 1 if getattr(section, key) is None else None)
        for key in stages()[asset].threshold_keys(section)
    }
    bounds = {key: value for key, value in other.items() if key not in ("benchmarks", "fasttext_model", "rules")}
    before = [row["signals"] for row in mixed_copy.rows("ledger", "--asset", asset)]
    curate(mixed_copy, "a", until=asset, **{asset: bounds})
    assert [row["signals"] for row in mixed_copy.rows("ledger", "--asset", asset)] == before


def test_a_drop_that_no_threshold_decided_stays(shell):
    curate(
        shell, "a", [page("blocked", "Some text.")], until="extracted", extracted={"blocked_hosts": ["news.example"]}
    )
    assert whatif(shell, extracted={"languages": []})["extracted"]["kept_after"] == 0


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"deduped": {"threshold": 0.9}}, "deduped.threshold changes what is computed"),
        ({"filtered": {"judge_code": True, "min_words": 9}}, "filtered.judge_code changes"),
        ({"classified": {"keep_domains": ["Science"]}}, "classified.keep_domains changes"),
        ({"raw": {"max_record_bytes": 99}, "filtered": {"min_words": 9}}, "it follows raw"),
        ({"extracted": {"languages": []}, "filtered": {"min_words": 9}}, "it follows deduped"),
    ],
)
def test_what_signals_cannot_tell_gets_a_cause_and_no_count(mixed, sections, cause):
    forecast = whatif(mixed, **sections)[list(sections)[-1]]
    assert cause in forecast["needs_recomputing"]
    assert (forecast["newly_dropped"], forecast["newly_kept"]) == (None, None)


def test_a_stale_partition_cannot_tell_either(mixed_copy):
    curate(mixed_copy, "a", until="filtered", filtered={"min_words": 65})
    output = mixed_copy("whatif", "--crawl", "a", "--set", "classified.min_quality=High").out
    assert "needs recomputing: the stored version is stale (filtered changed)" in output


def test_a_threshold_that_is_remembered_but_has_not_run_yet_counts_too(mixed_copy):
    curate(mixed_copy, "a", until="raw", filtered={"min_words": 5000})
    assert whatif(mixed_copy, classified={"min_quality": "Low"})["classified"]["kept_after"] == 0


def test_an_empty_partition_has_nothing_to_change(shell):
    curate(shell, "a", [page("tiny", "Too short.")], until="classified")
    assert whatif(shell, classified={"min_quality": "High"})["classified"]["newly_dropped"] == 0


def test_it_needs_no_text_and_writes_nothing(mixed_copy):
    files = mixed_copy.store.files
    for asset in ASSETS:
        for shard in mixed_copy.store.current(asset, "a").shards:
            files.write(shard.documents.path, bytes(shard.documents.size))
    before = files.modified("")
    output = mixed_copy("whatif", "--crawl", "a", "--set", "filtered.min_words=65").out
    assert "newly dropped: 2 (too_short 2)" in output
    assert "words is 60, and must be at least 65" in output
    assert files.modified("") == before


def test_a_recipe_file_is_tried_like_its_keys(mixed, tmp_path):
    (tmp_path / "recipe.yaml").write_text("filtered: {min_words: 65}")
    forecasts = mixed.json("whatif", "--crawl", "a", "--recipe", tmp_path / "recipe.yaml")
    assert forecasts == whatif(mixed, filtered={"min_words": 65})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--crawl", "a"], "nothing differs"),
        (["--crawl", "b", "--set", "filtered.min_words=1"], "there is no crawl b"),
        (["--crawl", "a", "--set", "filtered.min_word=1"], "did you mean filtered.min_words?"),
        (["--crawl", "a", "--set", "checks.max_drift=1"], "those of checks"),
    ],
)
def test_a_mistake_gets_one_line(mixed, arguments, message):
    assert message in mixed.refusal("whatif", *arguments)


def test_without_a_crawl_it_tries_them_all(mixed_copy):
    curate(mixed_copy, "b", [page(f"b-{words}", first_words(words + 1, words)) for words in (55, 60, 100)], "filtered")
    curate(mixed_copy, "c", [page("c", "Only read.")], "raw")
    change = ("whatif", "--set=filtered.min_words=65")
    total, *each = (mixed_copy.json(*change, *only)["filtered"] for only in ([], ["--crawl=a"], ["--crawl=b"]))
    assert total["crawls"] == dict(zip("ab", each, strict=True))
    assert total["newly_dropped"] == each[0]["newly_dropped"] + 2 == total["kept_before"] - total["kept_after"]
    assert "filtered has not been materialized for crawl c" in mixed_copy(*change).err

    # Crawl b has nothing to gain in `extracted`, but its duplicates depend on what crawl a keeps.
    later = mixed_copy.json(*change, "--set=extracted.languages=[]")["filtered"]["crawls"]["b"]
    assert "other documents of crawl a" in later["needs_recomputing"]
