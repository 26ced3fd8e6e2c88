from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.markup import Keep, one_without_markup
from techpulse_curation.text.prose import MAY_HOLD_MORE, prose_of
from techpulse_curation.text.signals import measure

PIECES = ["a", "bb", "the", "Cat.", "é", "42", " ", " ", " ", "\n", "\n\n", "\xa0", "#", "🙂"]
MARKUP = ["```", "~~~", "|", "    ", "- ", "[x](y)", "`", "---", "中文", "ไทย"]


def texts_of(pieces):
    return st.lists(st.sampled_from(pieces), max_size=120).map("".join)


def signals_of(text, **options):
    return {name: values[0] for name, values in measure(pa.array([text]), **options).items()}


def ngrams_of(text, n):
    words = text.split()
    return [tuple(words[start : start + n]) for start in range(len(words) - n + 1)]


def test_a_worked_example():
    text = "The cat (42) sat.\n• see http://a.io ...\n\nThe cat (42) sat."
    expected = {
        "words": 12,
        "longest_word": 11,
        "letter_words": 8 / 12,
        "symbols_per_word": 1 / 12,
        "function_words": 2 / 12,
        "keyword_repeats": 2 / 12,
        "digits": 4 / 58,
        "brackets": 4 / 58,
        "urls": 11 / 58,
        "whitespace": 12 / 58,
        "newlines_per_word": 3 / 12,
        "bullet_lines": 1 / 3,
        "ellipsis_lines": 1 / 3,
        "short_lines": 1,
        "duplicate_lines": 1 / 3,
        "duplicate_line_characters": 17 / 55,
        "duplicate_paragraphs": 0,
        "top_4gram": 34 / 58,
        "duplicate_5grams": 0,
    }
    signals = signals_of(text)
    assert {name: signals[name] for name in expected} == pytest.approx(expected)


@given(texts_of(PIECES))
def test_words_are_those_of_str_split(text):
    signals = signals_of(text, judge_code=True)
    assert (signals["words"], signals["longest_word"]) == (len(text.split()), max(map(len, text.split()), default=0))


@given(st.lists(st.sampled_from(["a", "bb", "ccc"]), min_size=1, max_size=80).map(" ".join))
def test_ngram_signals_equal_a_plain_count(text):
    signals = signals_of(text)
    for n in (2, 3, 4):
        counts = Counter(ngrams_of(text, n))
        times, length = max(
            ((times, len(" ".join(each))) for each, times in counts.items() if times > 1), default=(0, 0)
        )
        assert signals[f"top_{n}gram"] == min(times * length / len(text), 1)
    for n in range(5, 11):
        ngrams = ngrams_of(text, n)
        covered = {at + k for at, each in enumerate(ngrams) if each in ngrams[:at] for k in range(n)}
        letters = sum(len(text.split()[at]) for at in covered)
        assert letters <= round(signals[f"duplicate_{n}grams"] * len(text)) <= letters + len(covered)


@given(st.lists(texts_of(PIECES + MARKUP), min_size=1, max_size=4))
def test_a_text_scores_the_same_in_any_company(texts):
    together = measure(pa.chunked_array([["The first text."], [None, *texts]])[1:])
    assert {name: values[-1] for name, values in together.items()} == signals_of(texts[-1])


def test_batches_are_joined_in_order():
    sizes = [200_000, 3, 0, 150_000, 7]
    assert measure(pa.array(["word " * size for size in sizes]))["words"].tolist() == sizes
    assert measure(pa.array([], pa.string()))["words"].tolist() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [("数据库团队发布新引擎。", 5), ("使用Rust编写", 3), ("データベース", 1), ("ภาษาไทยง่าย", 3), ("새 저장 엔진", 3)],
)
def test_scripts_without_spaces_have_words_of_a_usual_length(text, words):
    assert signals_of(text)["words"] == words


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("One two three four.", 1),
        ('He said "one two."', 1),
        ("One two\nthree four.", 1),
        ("A b c d\nOne two three four.", 0.5),
        ("Run it like this:\nMenu Home About Contact", 0.5),
        ("word " * 100 + "end.", 0),
        ("新引擎已经正式发布。", 1),
    ],
)
def test_sentences(text, share):
    assert signals_of(text)["sentence_share"] == share


@pytest.mark.parametrize(
    ("markdown", "prose"),
    [
        ("a\n```rust\nlet x;\n```\nb", "a b"),
        ("a\r\n~~~\r\n```\r\n~~~\r\nb", "a b"),
        ("a\n````\n```\nx\n```\n````\nb", "a b"),
        ("1. a\n   ```\n   x\n   ```", "a"),
        ("a\n```\nb", "a b"),
        ("a\n\n    f(x);\n\nb", "a b"),
        ("\tAn indented paragraph (not code) stays as it is.", "An indented paragraph (not code) stays as it is."),
        ("a\n| x | y |\n| 1 | 2 |\nb", "a b"),
        ("x | y\n--- | ---\n1 | 2", ""),
        ("a<table><tr><td>1</td></tr></table> b", "a b"),
        ("<details>\n  <div class='x'><br>\n\na <b>c</b>\n</div>", "a <b>c</b>"),
        ("# Home | About", "Home | About"),
        ('+++\ntitle = "x"\n+++\na', "a"),
        ("---\ntitle: x\n---\na", "a"),
        ("[a](https://x.io/f_(1)) [b][c]\n\n[c]: https://x.io", "a b"),
        ("## a\n> b\n* c\n- `f()`\n\nuse `x`.", "a b c f() use x."),
        ("> 1. a\n>    ```c\n>    x\n>    ```\n>     - f(b);", "a f(b);"),
        ("Let $x$ be $\\frac{a}{b} + \\$1$.\n\n$$\ne = mc^2\n$$\n\nThe $n$th", "Let be. Theth"),
        *((text, text) for text in ("$5 and $10", "$5-$10", "It was $5, or in US$ ten", "\\$a\\$")),
    ],
)
def test_prose(markdown, prose):
    text = one_without_markup(markdown, Keep.LANGUAGES)
    assert " ".join(prose_of(text).split()) == prose
    assert prose_of(text) == text or pc.match_substring_regex(text, MAY_HOLD_MORE).as_py()


def test_code_counts_as_words_but_sways_no_other_signal():
    prose = "This is how the parser is called.\n"
    plain, with_code = signals_of(prose), signals_of(prose + "```\nx = {1: 2}\nx = {1: 2}\n```")
    assert with_code.pop("words") == plain.pop("words") + 8
    assert with_code == plain
