import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.models.toxicity import THRESHOLD, toxicity
from techpulse_curation_tests.text.classified.samples import BY_DOMAIN, TECHNOLOGY

RANT = (
    "Whoever wrote this library is a stupid idiot, and so are the morons who use it. You people are pathetic losers "
    "and your opinions are garbage. Shut the fuck up, you worthless clowns, I hate every one of you."
)


def score(text):
    return toxicity(pa.array([text], pa.string()))[0]


@pytest.mark.parametrize(
    "text",
    [
        "kill the child process",
        "master/slave",
        "When the parent dies, kill every child and kill the zombie slaves too. " * 30,
        "The dumb proxy aborts, executes the killer job and dumps garbage on the dead master.",
        BY_DOMAIN["Sensitive_Subjects"],
        "",
        None,
    ],
)
def test_violent_words_are_not_abuse(text):
    assert score(text) < THRESHOLD


def test_articles_are_far_from_the_threshold():
    assert toxicity(pa.array(TECHNOLOGY)).max() < 0.3


@pytest.mark.parametrize("text", [RANT, RANT.upper(), RANT * 40, f"{TECHNOLOGY[0]} {TECHNOLOGY[4]} {RANT}"])
def test_abuse_is_found_even_after_polite_text(text):
    assert score(text) > THRESHOLD


@given(st.lists(st.text() | st.just(RANT * 9), max_size=5))
def test_a_score_is_the_same_in_any_batch(texts):
    together = toxicity(pa.array(texts, pa.string())).tolist()
    assert together == [score(text) for text in texts]
    assert all(0 <= each <= 1 for each in together)
