import math

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import techpulse_curation as tp
from techpulse_curation.store import Rule


def dropped(ledger):
    return [name for name, row in ledger.items() if row["reasons"]]


@pytest.mark.parametrize(
    ("rules", "gone"),
    [
        ({"licence": {"one_of": ["cc-by", "cc0"]}}, ["signed", "bare"]),
        ({"licence": {"one_of": ["cc0", None]}}, ["loud", "signed"]),
        ({"stars": {"at_least": 4}}, ["loud", "signed"]),
        ({"stars": {"one_of": [3]}}, ["calm", "bare"]),
        ({"stars": {"one_of": {3, 4}}}, ["calm", "bare"]),
        ({"stars": {"one_of": range(4, 9)}}, ["loud", "signed", "bare"]),
        ({"stars": {"top": 0.5}}, []),
        ({"stars": {"top": 0.3}}, ["loud", "signed"]),
        ({"meta.desk": {"one_of": "chips"}}, ["loud", "signed", "bare"]),
        ({"language": {"one_of": ["de"]}, "words": {"at_most": 10**6}}, ["calm", "loud", "signed", "bare"]),
    ],
)
def test_a_rule_judges_a_signal_or_a_column_under_its_own_name(filtered, shell, rules, gone):
    ledger = filtered(rules=rules)
    assert dropped(ledger) == gone
    assert all(row["reasons"] in ([], [min(rules)]) and min(rules) in row["signals"] for row in ledger.values())
    assert all(shell.json("explain", name)[-1]["failed_rules"] for name in gone)
    assert shell("report").out


def test_top_is_stored_as_a_threshold_and_whatif_foresees_it(filtered, shell, library):
    words = sorted(row["signals"]["words"] for row in filtered().values())
    rules = {"words": {"top": 0.5}}
    forecast = library.whatif("a", {"filtered.rules": rules})["filtered"]
    assert forecast.newly_dropped == len(dropped(filtered(rules=rules))) == 2
    assert Rule("words", "words", at_least=words[2], top=0.5) in shell.store.current("filtered", "a").rules


@given(st.lists(st.lists(st.none() | st.integers(0, 5))), st.floats(0.01, 1))
def test_top_keeps_its_share_with_the_ties_and_no_more(shards, share):
    values = [each for shard in shards for each in shard if each is not None]
    rule = Rule("a", "a", top=share).cut_among([pa.array(shard) for shard in shards])
    kept = [each for each in values if rule.allows(each)]
    assert len(kept) >= math.ceil(share * len(values) - 1e-6)
    assert not values or len(kept) - kept.count(min(kept)) < share * len(values)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"license": {"one_of": ["cc0"]}}, "no column of crawl a; did you mean licence"),
        ({"quality_score": {"top": 0.5}}, "put it under classified.rules"),
        ({"fasttext_score": {"at_least": 0.5}}, "does not measure"),
        ({"licence": {"at_least": 1}}, r"needs numbers .* document \w{24}"),
        ({"tags": {"one_of": ["a"]}}, "needs single values"),
        ({"stars": {"one_of": [[3]]}}, "list single values"),
        ({"url": {"one_of": ["x" * 200]}}, "under 200 characters"),
        ({"Words": {"at_most": 5}}, "did you mean words"),
        ({"words": {}}, "give at_least"),
        ({"words": {"at_leest": 1}}, "at_leest"),
        ({"words": {"top": 20}}, "less than or equal to 1"),
        ({"words": {"at_least": 2, "at_most": 1}}, "above at_most"),
    ],
)
def test_a_rule_that_cannot_take_effect_is_an_error(filtered, rules, message):
    with pytest.raises(tp.UserError, match=message):
        filtered(rules=rules)


def test_an_unknown_name_is_neither_rolled_out_nor_forecast(filtered, shell):
    filtered()
    change = ("--set", "filtered.rules={wrods: {at_least: 1}}")
    assert "did you mean words" in shell.refusal("refresh", *change)
    assert "did you mean words" in shell.refusal("whatif", "--crawl", "a", *change)
    assert shell.stale() == []


def test_a_rule_on_a_column_takes_no_reason_of_the_engine(filtered, shell):
    assert filtered(rules={"split": {"one_of": ["test", None]}})["calm"]["reasons"] == ["split_rule"]
    assert "Out: dropped by filtered (split_rule)" in (story := shell("explain", "calm").out)
    assert "It breaks your rule on split." in story


def test_whatif_does_not_judge_a_column_that_is_stored_for_another_kind_of_rule(filtered, library):
    filtered(rules={"stars": {"at_least": 4}})
    assert library.whatif("a", {"filtered.rules": {"stars": {"at_least": 3}}})["filtered"].newly_kept == 2
    forecast = library.whatif("a", {"filtered.rules": {"stars": {"one_of": ["03"]}}})["filtered"]
    assert "another kind of rule" in forecast.needs_recomputing


def test_an_infinite_threshold_is_stored_and_goes_with_its_rule(filtered, shell):
    @tp.signal
    def ratio(document):
        return math.inf if document.source_id == "calm" else 1

    assert dropped(filtered(steps=[ratio], rules={"ratio": {"top": 0.25}})) == ["loud", "signed", "bare"]
    assert "must be at least inf" in shell("explain", "loud").out
    assert shell("report").out
    assert dropped(filtered(steps=[ratio])) == []


@pytest.mark.slow
def test_other_assets_take_rules_too_and_ask_no_model_again(source, library, monkeypatch):
    library.run(source, "a", settings={"classified.keep_domains": []})
    monkeypatch.setattr("techpulse_curation.text.classified.features.describe", lambda *_: pytest.fail("it classified"))
    scores = sorted(library.documents("exported").to_pandas()["domain_score"])
    library.refresh(settings={"classified": {"rules": {"domain_score": {"top": 0.25}}}})
    assert list(library.documents("exported").to_pandas()["domain_score"]) == scores[-1:]
