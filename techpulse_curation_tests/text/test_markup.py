import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.classified.features import describe
from techpulse_curation.text.extracted.language import identify, language_model
from techpulse_curation.text.markup import Keep, one_without_markup, without_markup
from techpulse_curation.text.overlap import OverlapIndex, ngram_table
from techpulse_curation.text.redaction import redact
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept
from techpulse_curation_tests.text.filtered.samples import ARTICLE, run_filtered
from techpulse_curation_tests.text.forms import PAGES, STEPS

FORMS = [(page.markdown, page.plain, re.sub(r"(?m)^(-|\d+\.) ", "", page.plain)) for page in PAGES.values()]
TEXTS = [text for forms in FORMS for text in forms]
PIECES = ["a", "é", "7", " ", "    ", "\t", "\n", "\n", "\r", "# ", "> ", "- ", "1. ", "`", "```", "~~~", "|", "\xad"]


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("## a\n> > b\n>\n* c\n12) `d` ``e`f``", "a\nb\n\nc\nd ef"),
        ("1. a\n    - b\n\n      c\n\n   d\n\n    e", "a\nb\n\nc\n\nd\n\n e"),
        ("> 1. ```sh\n>    # a `b`\n>\n>      > c\n>    ```\n> d", "\n# a `b`\n\n  > c\n\nd"),
        ("````\n```\n- a\n````", "\n```\n- a\n"),
        ("```\n# a", "\na"),
        ("| a | b |\n| --- | :-: |\n| 1 | 2 |", " a  b \n 1  2 "),
        ("co\xadop\u200ber\u2060ate í", "cooperate í"),
        ("999. a\n1000. b\n1990. c", "a\nb\n1990. c"),
        *((text, text) for text in ("#1 >5\n>5\n-1\n1.5 a\n3.", "a | b - c", "a\n\n    # b\n    - c", "####### a")),
    ],
)
def test_what_a_mark_is(text, bare):
    assert one_without_markup(text) == bare


def test_fences_and_bars_can_stay():
    text = "- ```c\n  x\n  ```\n\n| a |\n| --- |"
    assert one_without_markup(text, Keep.BLOCKS) == "```\nx\n```\n\n| a |"
    assert one_without_markup(text, Keep.LANGUAGES) == "```c\nx\n```\n\n| a |"


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=4), st.sampled_from(Keep))
def test_a_text_only_loses_characters_and_the_same_ones_in_any_company(texts, keep):
    bare = without_markup(pa.chunked_array([["```"], [None, *texts]])[1:], keep).to_pylist()
    assert bare == ["", *(one_without_markup(text, keep) for text in texts)]
    for text, result in zip(texts, bare[1:], strict=True):
        characters = iter(text)
        assert all(each in characters for each in result)


def test_every_form_has_the_same_signals_and_scores(store):
    signals = [row["signals"] for row in run_filtered(store, TEXTS).ledger]
    features = describe(pa.array(TEXTS)).dense.tolist()
    languages = [identify(text, language_model(None)) for text in TEXTS]
    for values in (signals, features, languages):
        assert values[::3] == values[1::3] == values[2::3]
    assert signals[0]["words"] == 8


def test_formulas_do_not_count_against_a_paper(store):
    formula = r"\sum_{i=1}^{n} \frac{\alpha_i}{(1 + x_i^2)} \le \int_0^1 f(t) \, dt"
    paper = ARTICLE.replace(", ", f" ${formula}$, ").replace("\n\n", f"\n\n$${formula} {formula}$$" * 9 + "\n\n")
    plain, with_formulas = run_filtered(store, [ARTICLE, paper]).ledger
    assert with_formulas["reasons"] == []
    assert with_formulas["signals"]["brackets"] == plain["signals"]["brackets"] == 0
    assert identify(paper, language_model(None)).language == "en"
    assert describe(pa.array([paper])).word_order == describe(pa.array([ARTICLE])).word_order


def test_the_forms_of_a_text_are_copies_and_other_numbers_make_another_text(store):
    numbered = "\n".join(f"{number}. w{number}" for number in range(1, 1200))
    groups = [*FORMS, ("# Hi", "Hi"), (numbered, re.sub(r"\d+\.", "-", numbered)), ("1990. Hi",), ("1991. Hi",)]
    result = deduplicate(store, [text for group in groups for text in group], threshold=1)
    assert len(kept(result)) == len(groups)
    assert {(*row["reasons"], row["similarity"]) for row in dropped(result)} == {("exact_duplicate", 1)}


def test_a_near_copy_in_another_form_is_found_in_an_earlier_crawl(store):
    deduplicate(store, [PAGES["steps"].markdown])
    (row,) = deduplicate(store, [" ".join(FORMS[1][2].split())], "2026-02").ledger
    assert (row["reasons"], row["similarity"]) == (["near_duplicate"], 1)


def test_an_item_is_found_in_a_numbered_list_or_out_of_one():
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(STEPS[:5], 1))
    for item in (" ".join(STEPS[:5]), numbered):
        index = OverlapIndex(ngram_table([("item", [item])], n=13))
        assert index.find(pa.array([numbered, " ".join(STEPS[:5]), f"```\n{item}\n```"])).items == ["item"] * 3


@pytest.mark.parametrize(
    "layout",
    ["Call me on `{}`.", "`Phone`: {}", "> > Phone:\n> > {}", "1. Phone:\n   - {}", "| Phone: `{}` |", "`{}` (fax)"],
)
def test_redaction_reads_through_marks(layout):
    assert redact(layout.format("467 3395"))[0] == layout.format("[PHONE]")


def test_an_example_address_stays_in_a_lists_code_but_not_in_its_prose():
    text = "- ```\n  ada@example.com\n  ```\n    - Ask ({})\n\n```\nx\n```"
    assert redact(text.format("bob@example.com"))[0] == text.format("[EMAIL]")
