import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from techpulse_curation.text.extracted.language import identify, language_model
from techpulse_curation_tests.support import section
from techpulse_curation_tests.text.extracted.samples import ENGLISH, GERMAN, PARAGRAPHS, extract

CODE = "let der_wert = berechne(eingabe[0], &mut puffer);\n" * 80


def test_another_language_is_dropped_with_its_signals(store):
    english, german = extract(store, [ENGLISH, GERMAN]).ledger
    assert (english["reasons"], english["signals"]["language"]) == ([], "en")
    assert (german["reasons"], german["signals"]["language"]) == (["language"], "de")
    assert 0.9 < german["signals"]["language_score"] <= 1


def test_no_languages_keeps_all(store):
    result = extract(store, [ENGLISH, GERMAN], languages=[], min_language_score=1)
    assert [document["language"] for document in result.documents] == ["en", "de"]


def test_a_score_below_the_threshold_drops(store):
    result = extract(store, [ENGLISH, f"{ENGLISH} {GERMAN} {GERMAN}"], min_language_score=0.9)
    assert [row["reasons"] for row in result.ledger] == [[], ["language"]]


def test_short_texts_and_code_are_not_foreign(store):
    texts = [
        "cat",
        "Linux 6.1",
        "12345 67890",
        CODE,
        f"{PARAGRAPHS[0]}\n{CODE}",
        f"{PARAGRAPHS[0]}\n```html\n{GERMAN * 9}\n```",
    ]
    assert [document["language"] for document in extract(store, texts).documents] == [None] * 4 + ["en"] * 2


def test_code_does_not_hide_a_foreign_text():
    assert identify(f"{CODE}{GERMAN}\n", language_model(None)).language == "de"


@given(st.text())
def test_no_character_upsets_the_detector(noise):
    assert identify(ENGLISH + noise[:20] + "\uffff\x7f", language_model(None)).language == "en"


@pytest.mark.parametrize(
    ("typed", "codes"),
    [
        (["EN", "en-US", "en_GB", "eng", "eng_Latn"], ("en",)),
        ([False, "nb"], ("no",)),
        ("fr, de", ("de", "fr")),
        (["zh-Hant", "cmn_Hani", "iw"], ("he", "zh")),
    ],
)
def test_codes_are_taken_as_people_type_them(typed, codes):
    assert section("extracted", languages=typed).languages == codes


@pytest.mark.parametrize("typed", [["English"], ["xq"], [True], [""], [7], None, ["und"], "all", "", ["jp"]])
def test_anything_else_is_refused(typed):
    with pytest.raises(ValidationError, match=r"language code|give a list"):
        section("extracted", languages=typed)
