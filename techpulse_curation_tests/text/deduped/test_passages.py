import random
import unicodedata

import pytest

from techpulse_curation.dedup.passages import search
from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage
from techpulse_curation_tests.support import seed
from techpulse_curation_tests.text.deduped.passages import CODE, Reference, scrapbook, words
from techpulse_curation_tests.text.deduped.reference import passage, prose
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept, stage

QUOTE = passage(0, 60)
HOLDER = f"{prose('before')} {QUOTE} {prose('after')}"
QUOTING = f"{prose(1)} {QUOTE} {prose(2)}"


def cut(store, texts, crawl="2026-01", **options):
    return deduplicate(store, texts, crawl, **{"passages": True} | options)


def texts_of(result):
    return [document["text"] for document in result.documents]


def test_fifty_words_go_and_forty_nine_stay_wherever_they_start(store):
    fifty, fewer = (
        [f"a{start} {passage(start * 99, start * 99 + length)} z{start}" for start in starts]
        for starts, length in ((range(40), 50), (range(40, 80), 49))
    )
    result = cut(store, [passage(0, 8000), *fifty, *fewer])
    assert texts_of(result) == [passage(0, 8000), *(f"a{start} z{start}" for start in range(40)), *fewer]
    holder, loser = result.ledger[:2]
    assert (holder["edits"], holder["signals"]) == ({}, {"passage_words": 0, "passage_holders": None})
    assert loser["edits"] == {"repeated_passage": 1}
    assert loser["signals"] == {"passage_words": 50, "passage_holders": holder["id"]}


def test_the_rest_stays_as_it_was(store):
    start, end = passage(0, 30), passage(30, 60)
    code = "```py\nx  =  1 \n```"
    expected = {
        f"  Öne,\t two {QUOTE}, three  \n\n\nfour \n": "  Öne,\t two three  \n\n\nfour \n",
        f"{QUOTE}. One.": "One.",
        f"Two. {QUOTE}.\n": "Two.\n",
        f"One.\n\n{QUOTE}.\n\nTwo.": "One.\n\nTwo.",
        f"One.\r\n\r\n“{QUOTE}”\r\nTwo.": "One.\r\n\r\nTwo.",
        f"One. {QUOTE}\n\nThree.": "One.\n\nThree.",
        f"- One\n- {QUOTE}\n- Two": "- One\n- Two",
        f"1. One\n2. {QUOTE} two": "1. One\n2. two",
        f"One.\n\n## {start}\n\n{end} four.": "One.\n\nfour.",
        f"One {start}\n\n> {end} two.": "One\n\n> two.",
        f"{code}\n{QUOTE} one": f"{code}\none",
        f"One {QUOTE}\n{code}": f"One\n{code}",
        f"{code}\n\n{QUOTE}\n\n    indented": f"{code}\n\n    indented",
        f"{QUOTE}\n\n{code}": code,
        f"| a | b |\n|---|---|\n| {start} | {end} |\n| c | d |": "| a | b |\n|---|---|\n| c | d |",
        f"One — {QUOTE} 🎉": "One — 🎉",
    }
    assert texts_of(cut(store, [HOLDER, *expected], near=False))[1:] == list(expected.values())


def test_code_neither_goes_nor_holds_nor_is_crossed(store):
    split = f"{passage(100, 130)}\n\n```\nx\n```\n\n{passage(130, 160)}"
    blocks = [f"```\n{QUOTE}\n```", f"~~~sh\n{QUOTE}\n~~~", f"    {QUOTE}", f"- ```\n  {QUOTE}\n  ```", split]
    texts = [f"{prose(number)}\n\n{block}" for number, block in enumerate([*blocks, QUOTE, *blocks])]
    assert texts_of(cut(store, texts)) == texts


def test_case_punctuation_and_unicode_form_do_not_count_but_signs_and_accents_do(store):
    plain = " ".join(f"don't-é{number}새" for number in range(49))
    han = "".join(map(chr, range(0x4E00, 0x4E00 + 49))) + "が"
    respelt = unicodedata.normalize("NFD", f"one {plain.upper().replace(chr(39), '’')} (C++) two\n三{han}。四")
    others = [f"{plain} C", f"{plain.replace('é', 'e')} C++", f"{han[:-1]}か"]
    assert texts_of(cut(store, [f"{plain} C++ and {han}", respelt, *others], near=False))[1:] == [
        "one two\n三四",
        *others,
    ]


def test_a_document_may_repeat_itself(store):
    assert texts_of(cut(store, [f"{QUOTE} {QUOTE}", f"a {QUOTE} b {QUOTE} c"], near=False))[1:] == ["a b c"]
    assert store.current("deduped", "2026-01").tally.bytes_out == len(f"{QUOTE} {QUOTE}a b c")


def test_a_copy_that_is_itself_cut_holds_nothing(store):
    texts = [passage(0, 60), passage(0, 100), f"a {passage(30, 90)}", f"b {passage(30, 90)}"]
    result = cut(store, texts, near=False)
    assert texts_of(result) == [passage(0, 60), passage(60, 100), texts[2], "b"]
    assert result.ledger[3]["signals"]["passage_holders"] == result.ledger[2]["id"]


def test_a_dropped_copy_holds_nothing(store):
    texts = [f"{prose(1, 900)} {QUOTE}", f"{prose(1, 900)} {prose(2, 90)}", f"{prose(3)} {QUOTE}"]
    assert texts_of(cut(store, texts)) == texts[1:]


@pytest.mark.slow
def test_of_a_passage_in_thousands_of_documents_the_first_copy_stays(store):
    texts = [f"{prose(number, 20)} {QUOTE} end{number}" for number in range(2000)]
    result = cut(store, texts, near=False)
    assert texts_of(result) == [texts[0], *(text.replace(f" {QUOTE}", "") for text in texts[1:])]


def test_a_document_with_nothing_left_goes_with_its_copies(store):
    result = cut(store, [HOLDER, f"# {QUOTE}.", f"# {QUOTE}.", passage(0, 58) + " own"])
    assert kept(result) == [0]
    assert {(*row["reasons"], row["duplicate_of"]) for row in dropped(result)} == {("only_repeated_passages", None)}
    (emptied,) = (row for row in result.ledger if row["edits"])
    assert emptied["signals"]["passage_holders"] == result.ledger[0]["id"]
    assert [row["detail"] for row in dropped(result) if row != emptied] == [f"it is a copy of {emptied['id']}"] * 2


def test_off_by_default_and_no_part_of_the_version(store):
    assert texts_of(deduplicate(store, [HOLDER, QUOTING])) == [HOLDER, QUOTING]
    assert not {"passages", "prefer_sources"} & stage(store).settings.essential().keys()


@pytest.mark.parametrize("texts", [[], [""], ["short", "", "```\ncode\n```"], [prose(1), prose(2)]])
@pytest.mark.slow
def test_without_repeats_nothing_changes(store, texts):
    assert texts_of(cut(store, texts)) == texts


@pytest.mark.parametrize("earlier_is_cut", [True, False])
@pytest.mark.slow
def test_an_earlier_crawl_holds_a_passage(store, earlier_is_cut):
    earlier = cut(store, [prose(3), prose(3), HOLDER], "01", passages=earlier_is_cut)
    later = cut(store, [QUOTING], "02")
    assert texts_of(later) == [f"{prose(1)} {prose(2)}"]
    assert later.ledger[0]["signals"]["passage_holders"] == earlier.ledger[2]["id"]
    assert texts_of(cut(store, [QUOTING], "03", across_crawls=False)) == [QUOTING]


@pytest.mark.parametrize("near", [True, False], ids=["stored", "rebuilt"])
@pytest.mark.slow
def test_the_index_describes_a_text_as_it_was_before_the_cut(store, near):
    whole = f"{prose(1, 30)} {passage(0, 200)}"
    earlier = cut(
        store, [prose(5), prose(5), f"{prose(2, 300)} {passage(0, 200)}", whole], "01", near=near, shard_rows=1
    )
    assert texts_of(earlier)[-1] == prose(1, 30)
    later = cut(store, [whole, f"{whole} more"], "02")
    assert [(*row["reasons"], row["duplicate_of"]) for row in later.ledger] == [
        (reason, earlier.ledger[3]["id"]) for reason in ("exact_duplicate", "near_duplicate")
    ]


@pytest.mark.slow
def test_the_cut_texts_of_a_stale_crawl_are_never_indexed_as_whole(store):
    cut(store, [HOLDER, QUOTING], "01", near=False)
    seed(store, "extracted", ["other"], "01")
    with pytest.raises(UserError, match=r"crawl 01 must be indexed again.*refresh"):
        cut(store, [QUOTING], "02")


@pytest.mark.slow
def test_a_change_to_what_was_cut_makes_later_crawls_stale(store):
    before = cut(store, [HOLDER, f"{prose(1)} {QUOTE}"], "01")
    later = cut(store, [f"{prose(1)} {QUOTE}"], "02")
    assert cut(store, [HOLDER, prose(1)], "01").manifest.digest == before.manifest.digest
    assert stage(store, "02", passages=True).origin().version != later.manifest.version


def check_against_brute_force(store, number):
    choose, reference = random.Random(number), Reference()
    for crawl in range(3):
        texts, cuts = [scrapbook(choose) for _ in range(choose.randint(1, 25))], choose.random() < 0.8
        result = cut(store, texts, f"c{crawl}", passages=cuts, near=False, shard_rows=choose.choice([4, 100]))
        stored = {document["id"]: document["text"] for document in result.documents}
        for text, row in zip(texts, result.ledger, strict=True):
            if row["duplicate_of"] or row["detail"]:
                continue
            expected, holders = reference.admit(row["id"], text, cuts=cuts)
            left, rest = stored.get(row["id"], ""), iter(text)
            assert (words(left), row["id"] in stored) == (expected, bool(expected))
            assert CODE.findall(left) == CODE.findall(text)
            assert all(character in rest for character in left)
            assert bool(row["edits"]) == bool(holders) == (left != text)
            assert row["signals"].get("passage_words", 0) == len(words(text)) - len(expected)
            named = set((row["signals"].get("passage_holders") or "").split())
            assert all(named & each for each in holders)
            assert named <= set().union(*holders)


@pytest.mark.parametrize("number", [1, *(pytest.param(each, marks=pytest.mark.slow) for each in range(2, 12))])
def test_against_brute_force(store, monkeypatch, number):
    monkeypatch.setattr(search, "_BYTES_PER_PIECE", 2000 if number % 2 else 2**22)
    check_against_brute_force(store, number)


@pytest.mark.slow
def test_shards_and_workers_do_not_change_the_result(tmp_path, monkeypatch):
    choose = random.Random(0)
    texts = [scrapbook(choose) + f" {passage(start, start + 70)}" for start in choose.choices(range(9000), k=600)]
    one = cut(Storage.at(tmp_path / "one"), texts)
    monkeypatch.setattr(search, "_BYTES_PER_PIECE", 20_000)
    many = cut(Storage.at(tmp_path / "many"), texts, shard_rows=70, workers=2)
    assert sum(bool(row["edits"]) for row in one.ledger) > 300
    assert (one.ledger, one.documents) == (many.ledger, many.documents)
