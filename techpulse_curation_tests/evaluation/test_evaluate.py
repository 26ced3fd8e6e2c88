import json
from importlib.util import find_spec

import pytest

import techpulse_curation as tp
from techpulse_curation.store.files import LocalFiles
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.evaluation.language import TARGET, curate_leniently, rows, text, texts, written
from techpulse_curation_tests.shell import Shell
from techpulse_curation_tests.support import ASSETS

QUICK = ("--no-rules", "--repeats", 3)


def evaluate(shell, target, *options, crawl="a"):
    return shell("evaluate", "--crawl", crawl, "--against", target, *options)


def test_each_asset_that_removes_noise_is_better_than_the_one_before(evaluated):
    changes = [score.change and score.change.verdict for score in evaluated.assets.values()]
    assert changes == [None, "better", "better", "no measurable difference", "no measurable difference"]
    assert "From extracted to exported: better (-" in repr(evaluated)
    assert "no promise about a large model" in repr(evaluated)
    assert (evaluated.budget, evaluated.warnings) == (evaluated.assets["exported"].tokens // 2, [])


def test_each_rule_has_its_worth_and_its_cost(evaluated):
    rules = {reason: rule for _, reason, rule in evaluated.ranked_rules}
    assert {reason: (rule.documents, rule.verdict) for reason, rule in rules.items()} == {
        "exact_duplicate": (240, "helps"),
        "wanted": (150, "helps"),
        "lucky": (20, "no measurable difference"),
        "(several rules)": (5, "no measurable difference"),
    }
    assert rules["exact_duplicate"].tokens == evaluated.assets["extracted"].tokens - evaluated.assets["deduped"].tokens


def test_the_json_has_the_assets_and_nothing_else_and_repeats_exactly(noisy, target, evaluated):
    output = evaluate(noisy, target, "--json")
    found = json.loads(output.out)
    assert list(found) == list(ASSETS[1:])
    assert found == evaluated.as_json()
    assert (
        0 < found["exported"]["error"] < 0.1 < found["exported"]["bits_per_byte"] < found["extracted"]["bits_per_byte"]
    )
    assert "no promise" in output.err


def test_the_browser_shows_it_and_links_to_a_rules_documents(noisy, evaluated):
    visitor = Visitor(noisy)
    page = visitor("/evaluation", crawl="a")
    assert evaluated.headline in page.text()
    assert evaluated.assets["filtered"].figure in page.text(".assets")
    assert visitor(dict(page.links(".rules a"))["wanted"]).total == 155


@pytest.mark.slow
def test_two_versions_are_compared_and_the_browser_says_which_is_old(noisy_copy, target):
    assert "techpulse evaluate --crawl a" in Visitor(noisy_copy)("/evaluation").text()
    evaluate(noisy_copy, target, *QUICK)
    curate_leniently(noisy_copy, "a", filtered={"rules": {"wanted": {"one_of": ["no"]}}})
    assert "an earlier version, a@1" in Visitor(noisy_copy)("/evaluation").text()

    found = tp.Store(noisy_copy.location).evaluate("a", target, compare="a@1")
    verdicts = [score.compared.change.verdict for score in found.assets.values()]
    assert verdicts == ["no measurable difference"] * 2 + ["worse"] * 3
    assert found.assets["filtered"].rules["wanted"].verdict == "harms"
    assert "From a@1 to a:" in repr(found)
    assert found.assets["exported"].compared.figure in Visitor(noisy_copy)("/evaluation").text(".versions")
    noisy_copy("remove", "a")
    assert noisy_copy.store.files.names("evaluations") == []


@pytest.mark.slow
def test_a_rule_of_extracted_is_weighed_on_the_main_text_but_no_refusal_is(shell, target):
    def pages(name, count, head="", **columns):
        html = [f"<head>{head}</head><nav><a href=/>Home</a></nav><p>{each}</p>" for each in texts(count, name, name)]
        return [{"id": f"{name}-{n}", "html": each, "kind": name, **columns} for n, each in enumerate(html)]

    refusing = pages("refusing", 5, '<meta name="robots" content="noai">')
    crawl = [*pages("ours", 150), *pages("other", 150), *refusing, *pages("blocked", 5, url="https://no.example/")]
    settings = {"rules": {"kind": {"one_of": ["ours", "refusing", "blocked"]}}, "blocked_hosts": ["no.example"]}
    curate_leniently(shell, "a", crawl, "extracted", extracted=settings)
    found = tp.Store(shell.location).evaluate("a", target)
    assert [(name, rule.documents, rule.verdict) for _, name, rule in found.ranked_rules] == [("kind", 150, "helps")]
    assert found.warnings == ["crawl a is evaluated only as far as extracted"]


@pytest.mark.slow
def test_what_is_being_forgotten_is_not_trained_on(shell, target):
    pages = [*rows(texts(50)), *rows(texts(50, "gone"), "gone", url="https://gone.example/")]
    store = tp.Store(curate_leniently(shell, "a", pages, "extracted").location)
    before = store.evaluate("a", target).assets["extracted"].tokens
    Tombstone(target="gone.example", hosts={"gone.example"}).save(shell.store)
    assert store.evaluate("a", target).assets["extracted"].tokens == pytest.approx(before / 2, rel=0.05)


def test_a_small_crawl_is_too_small_to_tell(demo_copy, target):
    output = evaluate(demo_copy, target, "--repeats", 3, crawl="demo")
    assert "the crawl is too small to tell" in output.err
    assert "From extracted to exported: too small to tell." in output.out
    assert not {"better", "worse", "helps", "harms", "measurable"} & set(output.out.partition("\n")[2].split())


@pytest.mark.slow
def test_so_are_a_few_long_documents_and_a_short_target(shell, noisy, target, tmp_path):
    curate_leniently(shell, "a", rows([text(number, words=9000) for number in range(6)]), "deduped")
    assert "the crawl is too small to tell" in evaluate(shell, target, *QUICK).err
    assert "the target is too small" in evaluate(noisy, written(tmp_path / "t.jsonl", TARGET[:1]), *QUICK).err


@pytest.mark.slow
def test_an_empty_asset_has_no_figure_and_a_crawl_that_is_the_target_is_refused(noisy_copy, target):
    curate_leniently(noisy_copy, "a", filtered={"min_words": 999})
    output = evaluate(noisy_copy, target, "--json")
    assert [each["bits_per_byte"] is None for each in json.loads(output.out).values()] == [False] * 2 + [True] * 3
    assert "filtered of crawl a has nothing to train on" in output.err
    assert "not measured" in Visitor(noisy_copy)("/evaluation").text()
    curate_leniently(noisy_copy, "b", rows(TARGET), "extracted")
    assert "every document overlaps the target" in noisy_copy.refusal("evaluate", "--crawl", "b", "--against", target)


@pytest.mark.slow
def test_a_target_is_read_as_a_crawl_is(noisy, target, tmp_path):
    expected = evaluate(noisy, target, *QUICK, "--json").out
    (table := tmp_path / "t.csv").write_text(
        "My texts\n\nID;Text\n" + "".join(f"1;{t}\r\n\n" for t in TARGET[::-1] * 2), "utf-8-sig"
    )
    (folder := tmp_path / "pages").mkdir()
    for number, each in enumerate(TARGET):
        (folder / f"{number}.html").write_text(f"<nav><a href=/>Home</a></nav><article><p>{each}</p></article>")
    assert [evaluate(noisy, each, *QUICK, "--json").out for each in (table, folder)] == [expected] * 2

    (odd := tmp_path / "odd.jsonl").write_text(target.read_text().replace('"text"', '"story"'))
    assert "raw.text_column" in noisy.refusal("evaluate", "--crawl", "a", "--against", odd)
    assert evaluate(noisy, odd, *QUICK, "--json", "--set", "raw.text_column=story").out == expected

    (broken := tmp_path / "broken.jsonl").write_text(target.read_text() + "{nonsense\n")
    assert "1 of the records of broken.jsonl are left out, such as line 41" in evaluate(noisy, broken, *QUICK).err


@pytest.mark.slow
def test_a_store_on_s3_gives_the_same_evaluation_and_audit(noisy_copy, target, evaluated, s3_bucket):
    remote = Shell(s3_bucket.uri("store"))
    for path in noisy_copy.store.files.sizes(""):
        remote.store.files.write(path, noisy_copy.store.files.read(path))
    assert json.loads(evaluate(remote, target, "--json").out) == evaluated.as_json()
    assert evaluated.headline in Visitor(remote, s3_bucket.uri("labels.jsonl"))("/evaluation").text()
    assert remote.json("audit") == noisy_copy.json("audit")


@pytest.mark.slow
def test_a_store_that_cannot_be_written_still_gives_the_answer(noisy, target, monkeypatch):
    def write(files, path, content, write=LocalFiles.write):
        if path.startswith("evaluations"):
            raise PermissionError("read-only")
        write(files, path, content)

    monkeypatch.setattr(LocalFiles, "write", write)
    output = evaluate(noisy, target, *QUICK)
    assert ("exported" in output.out, "the browser will not show this" in output.err) == (True, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--crawl", "b"], "no crawl b"),
        (["--against", "nowhere.jsonl"], "nowhere.jsonl"),
        (["--against", ""], "name the text"),
        (["--compare", "a@1"], "the same version"),
        (["--compare", "a@7"], "no version 7"),
        (["--repeats", 1], "repeats cannot be 1"),
        (["--tokens", 10**6], "at most half of"),
        (["--set", "filtered.min_words=5"], "cannot take effect"),
        (["--set", "raw.text_colum=a"], "did you mean"),
        (["--device", "cuda"], "add --model transformer"),
        *[(["--model", "transformer"], ".[models]")] * (not find_spec("torch")),
    ],
)
def test_a_mistake_is_named(noisy, target, options, cause):
    assert cause in noisy.refusal("evaluate", "--crawl", "a", "--against", target, *options)


def test_a_target_without_text_is_refused(noisy, tmp_path):
    empty = written(tmp_path / "t.jsonl", ["", "**"])
    assert "holds no text" in noisy.refusal("evaluate", "--crawl", "a", "--against", empty)


@pytest.mark.models
def test_the_transformer_is_an_option_of_the_command(noisy, target):
    found = json.loads(evaluate(noisy, target, "--model", "transformer", "--json").out)
    assert found["exported"]["bits_per_byte"] < found["extracted"]["bits_per_byte"]
    assert found["filtered"]["rules"] == {}
