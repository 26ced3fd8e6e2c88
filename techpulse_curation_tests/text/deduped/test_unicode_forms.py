import random
from unicodedata import normalize

import pyarrow as pa
import pytest

from techpulse_curation.text.deduped.compared import compared, decompositions
from techpulse_curation.text.deduped.words import hash_words
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept

KOREAN = (
    "새로운 운영 체제는 부팅 시간을 절반으로 줄였고 배터리 사용 시간도 크게 늘렸다. 정식 버전은 무료로 배포될 예정이다."
)
VIETNAMESE = "Hệ điều hành mới khởi động nhanh hơn và tiết kiệm pin hơn trên những máy tính cũ của người dùng."


@pytest.mark.parametrize("text", [KOREAN, "é"])
def test_another_unicode_form_is_an_exact_copy_and_the_survivor_keeps_its_own(store, text):
    forms = [normalize("NFD", text), text]
    result = deduplicate(store, forms, "01")
    assert [row["reasons"] for row in dropped(result)] == [["exact_duplicate"]]
    assert result.documents[0]["text"] == forms[kept(result)[0]]
    assert {row["duplicate_of"] for row in deduplicate(store, forms, "02").ledger} == {result.documents[0]["id"]}


@pytest.mark.slow
def test_near_copies_are_found_across_forms(store):
    deduplicate(store, [normalize("NFD", VIETNAMESE)], "01")
    assert [row["reasons"] for row in deduplicate(store, [f"{VIETNAMESE} Hết."], "02").ledger] == [["near_duplicate"]]


def test_compatibility_forms_stay_apart(store):
    assert kept(deduplicate(store, ["x²", "x2"])) == [0, 1]


@pytest.mark.slow
def test_every_character_compares_like_its_decomposition():
    choose = random.Random(0)
    between = ["", " ", "\N{COMBINING DOT BELOW}"]
    texts = [f"a{each}{choose.choice(between)}{each} {each}b" for each in decompositions()]
    forms = [pa.array(texts), *(pa.array([normalize(form, text) for text in texts]) for form in ("NFC", "NFD"))]
    first, *others = (hash_words(each).hashes.tolist() for each in forms)
    assert others == [first, first]
    plain = [text for text in texts if "\N{GREEK VARIA}" not in text]  # Its other form is a backtick, and so markup.
    for form in (plain, [normalize("NFD", text) for text in plain]):
        assert compared(pa.array(form)).to_pylist() == [normalize("NFC", text) for text in plain]


def test_an_endless_run_of_marks_is_parted_so_that_sorting_it_is_linear():
    (text,) = compared(pa.array(["q" + "\u0301\u0323" * 150_000])).to_pylist()
    assert max(map(len, text.split("\N{COMBINING GRAPHEME JOINER}"))) == 31
