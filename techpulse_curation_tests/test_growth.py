"""Every parser and pattern that sees crawled text takes linear time. `benchmarks.fuzz` looks for further cases."""

import re
from itertools import islice
from types import SimpleNamespace

import pytest

from benchmarks.fuzz import growth
from benchmarks.fuzz.__main__ import inputs
from benchmarks.fuzz.growth import Input, is_linear
from benchmarks.fuzz.targets import TARGETS

SIZE = 6000
ONCE_SLOW = [
    ("redaction", Input("Password: ", "_", "*")),
    ("redaction", Input("api_key = ", "a_", "*1")),
    ("redaction", Input("", "password=$A")),
    ("redaction", Input("", "-----BEGIN " + "PRIVATE KEY-----")),
    ("wikitext", Input("", '<span a="></span>')),
    ("wikitext", Input("", "<span a='></span>")),
    ("wikitext", Input("{|\n", '|- a="\n', "|}")),
    ("wikitext", Input("", "<li>a", '<span a="></span>')),
    ("wikitext", Input("<pre>a</pre", "{{a|", ">")),
    ("wikitext", Input("", "{{{\n|}}")),
    ("wikitext", Input("{|", "{{{\n=}}}", "\n|}")),
    *(("wikitext", Input("", unit)) for unit in ("<1>a", "<a-b></a>", "[[a|\n=]]", "<b>\n=a=</b>")),
    ("dumps", Input("<mediawiki>", '<namespace key="6"', "<page></page>")),
    ("warc", Input("", "WARC/1.1\r\n.\n")),
    ("addresses", Input("?", "https://a")),
]


@pytest.mark.parametrize(("name", "text"), ONCE_SLOW)
def test_known_hard_inputs(name, text):
    assert is_linear(TARGETS[name].function, text, 2 * SIZE)


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_each_fragment_repeated(name):
    target = TARGETS[name]
    texts = [Input(target.samples[0][:200], fragment, "\0") for fragment in target.fragments]
    assert [text for text in texts if not is_linear(target.function, text, SIZE)] == []


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.slow
def test_seeded_fuzzing(name):
    texts = islice(inputs(TARGETS[name], seed=1), 60)
    assert [text for text in texts if not is_linear(TARGETS[name].function, text, SIZE // 2)] == []


@pytest.mark.parametrize(("power", "linear"), [(1, True), (1.2, True), (2, False), (3, False)])
def test_growth_is_judged_by_the_clock(monkeypatch, power, linear):
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(growth, "time", SimpleNamespace(thread_time=lambda: clock.seconds))

    def work(text):
        clock.seconds += (len(text) / SIZE) ** power / 100

    assert is_linear(work, Input("", " "), SIZE) == linear


@pytest.mark.slow
def test_a_quadratic_pattern_is_found_out():
    # Large enough to be timed on a fast machine. A pause during one of the smaller runs hides the growth for one try.
    assert not all(is_linear(re.compile(r" +x").search, Input("", " "), 2 * SIZE) for _ in range(10))


def test_an_exponential_pattern_is_found_out(monkeypatch):
    monkeypatch.setattr(growth, "HANG_SECONDS", 0.1)
    assert not is_linear(re.compile(r"(?: +)+x").search, Input("", " "), SIZE)
