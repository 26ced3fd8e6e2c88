import random
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from techpulse_curation.dedup.passages import search
from techpulse_curation.dedup.passages.scheme import BOND
from techpulse_curation.errors import UserError
from techpulse_curation.store import Storage
from techpulse_curation.text.deduped.words import hash_words
from techpulse_curation_tests.support import seed
from techpulse_curation_tests.text.deduped.passages import CODE, TABLE, Reference, scrapbook, spans, words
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


def hashes_of(*texts):
    hashes, offsets = hash_words(pa.array(texts))
    return [tuple(each | BOND) for each in np.split(hashes, offsets[1:-1])]


def test_punctuation_that_changes_a_meaning_counts():
    different = "15 1.5 1,5 1:5 1-5 1/5 1*5 1**5 -15 .15 -.15 15% -15% $15 -$15 C C# C++ ab a.b a_b a._b a(b a(*b a'b"
    texts = [*different.split(), "度15", "度-15"]
    assert len(set(hashes_of(*texts))) == len(texts)


@pytest.mark.parametrize(
    "spellings",
    [
        ["15", "15.", "(15),", "“15”", "...15", "**15**", "`15`", "_15_", "- 15 —", "15-", "15 %", "1\u00ad5"],
        ["-1.5%", "\u22121.5%", "(\u20131.5%).", "**-1.5**%", "-`1.5`%!", "-1.5\\%"],
        ["it's", "IT’S", "it\u02bcs", "‘it's’", "`it`'s", "**it**’s", "_it_'s"],
        ["a-b", "a\u2011b", "a—b", "a--b", "-a-b-", "*a*-~~b~~"],
        ["a_b", "a\\_b", "__a_b__"],
        ["é;é", "e\u0301\u037ee\u0301"],
        ["", "—", "- -", "% # ...", "❤\ufe0f"],
    ],
)
def test_other_punctuation_and_markup_do_not_count(spellings):
    assert len(set(hashes_of(*spellings))) == 1


def test_a_cut_shrinks_to_whole_spans(store):
    first, middle, last = passage(0, 2), passage(2, 58), passage(58, 60)
    shapes = ["[{}](https://a.example/b_(c))", '![{}](a.png "A b")', "[{}][a]", "`{}`", "`` ` {} ``", "**{}**", "_{}_"]
    shapes += ["*a **b** {}*", "~~{}~~", "$a^2 {} b$", "$$\n{}\n$$"]
    expected = {}
    for shape in shapes:
        left, right = shape.format(f"one\n{first}"), shape.format(f"{last} two")
        expected[f"Zero {left} {middle} {right}, three"] = f"Zero {left} {right}, three"
    expected |= {
        f"One `- {first}` {middle} `{last} ;` two": "One two",
        f"[one {first}] {middle} {last}\n\n[one {first}]: /a": f"[one {first}]\n\n[one {first}]: /a",
        f"One **two {QUOTE}** three": f"One **two {QUOTE}** three",
    }
    result = cut(store, [HOLDER, *expected], near=False)
    assert texts_of(result)[1:] == list(expected.values())
    assert [(row["signals"]["passage_words"], row["edits"]) for row in result.ledger[-3:]] == [
        (60, {"repeated_passage": 1}),
        (58, {"repeated_passage": 1}),
        (0, {}),
    ]
    assert result.ledger[-1]["signals"]["passage_holders"] is None


def test_the_definitions_of_links_stay(store):
    definitions = "\n".join(f'[a {number}]: https://a.example/{number} "A"' for number in range(30))
    texts = [f"{prose(number)} [a {number}]\n\n{QUOTE}\n\n{definitions}" for number in range(2)]
    assert texts_of(cut(store, texts, near=False)) == [texts[0], f"{prose(1)} [a 1]\n\n{definitions}"]


def test_stray_marks_and_the_marks_of_prose_are_no_spans(store):
    pairs = [("[one", "two"), ("one", "two](a)"), ("`one", "two"), ("[one", "two]"), ("(one", "two)"), ("*a", "**b")]
    pairs += [
        ("it`s", "it`s"),
        ("``a''", "``b''"),
        ("$5", "$6"),
        ("$5", "6$"),
        ("$A", "$B"),
        ("a_b", "c_"),
        ("2*3", "4*"),
    ]
    pairs += [("[a", "[b](c)"), ("`a", "`b`"), ("`a\n\nb", "c`"), ("- *a\n- b", "c*"), ("# *d\ne", "f*"), ("| a", "b")]
    result = cut(store, [HOLDER, *(f"{before} {QUOTE} {after}" for before, after in pairs)], near=False)
    assert texts_of(result)[1:] == [" ".join(pair) for pair in pairs]


@pytest.mark.parametrize(("edge", "newline"), [("|", "\n"), ("", "\r\n")])
def test_a_table_loses_whole_rows_and_its_header_only_with_them_all(store, edge, newline):
    def table(header, *rows):
        return newline.join(f"{edge}{row}{edge}" for row in (header, "--|--", *rows))

    header, *rows, last = (
        f"{passage(start, start + 2)} | {passage(start + 2, start + 4)}" for start in range(0, 60, 4)
    )
    gap = newline * 2
    expected = {
        f"One{gap}{table(header, *rows, last, '✓ | ✗')}{gap}Two": f"One{gap}Two",
        table(header, *rows, last, "a | b"): table(header, "a | b"),
        table(f"a {header}", *rows, f"{last} b"): table(f"a {header}", f"{last} b"),
        f"{passage(0, 56)}{gap}{table(last, 'a | b')}": table(last, "a | b"),
        f"{passage(0, 4)}{gap}{table(*rows, last, 'a | b')}": table(rows[0], "a | b"),
        f"{table('a | b', header)}{gap}{passage(4, 30)}{newline}{passage(30, 60)} c": f"{table('a | b')}{gap}c",
    }
    result = cut(store, [HOLDER, *expected], near=False)
    assert texts_of(result)[1:] == list(expected.values())
    assert (result.ledger[-2]["signals"]["passage_words"], result.ledger[-2]["edits"]) == (56, {"repeated_passage": 2})


def test_a_document_holds_the_span_that_a_cut_spared(store):
    spared = f"**{passage(50, 100)}**"
    texts = [passage(0, 60), f"{passage(0, 50)} {spared}", f"a {passage(50, 100)}"]
    assert texts_of(cut(store, texts, "01", near=False)) == [texts[0], spared, "a"]
    assert texts_of(cut(store, [f"b {passage(50, 100)}"], "02", near=False)) == ["b"]


@pytest.mark.slow
def test_marks_that_never_close_take_linear_time():
    units = ["[", "[a](", '[a](b "', "[a]:", "`a ", "$a ", "\\$", "*a ", "_", "-", "|-\n"]
    hashes, offsets = hash_words(pa.array([f"$a {unit * 500_000}" for unit in units]))
    assert len(hashes) == offsets[-1] > 1_500_000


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
            assert all(named & each for each in holders.values())
            assert named <= set().union(*holders.values())
            assert set(spans(left)) <= set(spans(text))
            assert not re.search(r"(?m)^\| .* \|$|\|-", TABLE.sub("", left))
            assert all(left[table.end() :][:2] in ("", "\n\n") for table in TABLE.finditer(left))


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
