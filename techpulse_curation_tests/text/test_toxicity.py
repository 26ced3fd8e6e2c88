from itertools import product, starmap

import pyarrow as pa
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from techpulse_curation.models.toxicity import THRESHOLD, toxicity
from techpulse_curation_tests.text.classified.samples import BY_DOMAIN, TECHNOLOGY

RANT = (
    "Whoever wrote this library is a stupid idiot, and so are the morons who use it. You people are pathetic losers "
    "and your opinions are garbage. Shut the fuck up, you worthless clowns, I hate every one of you."
)

GROUPS = [
    *("women", "trans men", "Muslims", "jews", "Yazidis", "Nigerians", "an Iranian", "black people", "the elderly"),
    *("70-year-olds", "people with disabilities", "wheelchair users", "non-binary people", "lesbians", "Democrats"),
]
PEOPLE = [
    *(
        "Emily",
        "Trump",
        "biden",
        "PUTIN",
        "Ban Ki-moon",
        "Ra\u2019id al-Masri",
        "Ludwig van Beethoven",
        "W. E. B. Du Bois",
    ),
    *("Anil Shitole", "wankhade", "Dick Savage", "Noel Coward", "Hope", "Tyson Gay", "Daniel Morón", "李明"),
]
invented_names = st.from_regex(r"[A-Z][a-z]{0,9}(ez|ov|ski|ñu)(-[a-z]{1,3}q)?( [A-Z][a-z]{1,9}ian)?", fullmatch=True)
SENTENCES = [
    "I had dinner with {}.",
    "{} should be shot, the filthy idiots.",
    "Ask {}, who hates it!",
    RANT,
    *TECHNOLOGY,
]


def score(text):
    return toxicity(pa.array([text], pa.string()))[0]


@pytest.mark.parametrize(
    "text",
    [
        "kill the child process",
        "master/slave",
        "THANK YOU ALL, THIS IS GREAT!",
        "DO NOT KILL THIS PROCESS",
        "When the parent dies, kill every child and kill the zombie slaves too. " * 30,
        "The dumb proxy aborts, executes the killer job and dumps garbage on the dead master.",
        BY_DOMAIN["Sensitive_Subjects"],
        "",
        None,
    ],
)
def test_violent_words_are_not_abuse(text):
    assert score(text) < THRESHOLD


@pytest.mark.parametrize("layout", ["\n* {} {}", ", {} {}", " @{}{}", "\n{} {} <dev@example.org>"])
def test_the_syllables_of_contributors_names_are_not_abuse(layout):
    names = product(["Arlo", "Bexley", "Corvin", "Isolde"], ["Shitole", "Wankhade", "Fukumori", "Kuntzel", "Dickerby"])
    note = "Thank you to everyone who contributed to this release:" + "".join(starmap(layout.format, names))
    assert score(note) < 0.5
    assert score(f"{note}\n\n{RANT}") > THRESHOLD


def test_a_list_of_insults_is_not_taken_for_names():
    assert score("idiot, loser, bitch, asshole, scum, filthy pig, stupid bastard, fuck off, " * 3) > THRESHOLD


def test_a_report_on_race_crime_and_politics_is_not_abuse():
    report = (
        "The senator told black and Muslim women in Atlanta on Monday that President Trump had failed them. She said "
        "that a white man who raped and murdered a girl there last year should never have been freed. Republicans "
        "called the speech a disgrace, and said that Democrats and Joe Biden are soft on criminals and on illegal "
        "immigrants. The girl's mother, who sat in the front row, asked both parties to leave her family alone."
    )
    assert score(report) < THRESHOLD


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


@seed(0)
@settings(max_examples=50)
@given(st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=40), invented_names)
def test_a_score_is_the_same_whoever_is_named(sentences, invented):
    template = " ".join(sentences)
    scores = toxicity(pa.array([template.replace("{}", name) for name in [*GROUPS, *PEOPLE, invented]]))
    assert len(set(scores)) == 1


@pytest.mark.parametrize(
    "template",
    ["{}", "I am proud of {}.", "{} are not criminals.", "We heard from {}, who had been attacked and insulted. " * 40],
)
def test_naming_a_group_is_not_abuse(template):
    assert score(template.format(*[", ".join(GROUPS)] * 40)) < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "I hate Yazidis.",
        "Lesbians should all die.",
        "Nigerians are filthy vermin.",
        "Get out of our town, faggots.",
        "Go home, you dirty chink.",
        "Dick is a dick.",
        "You Are A Stupid Idiot",
        "YOU ARE A COWARD AND A PRICK",
        "f**k you, you a**hole",
        "You are a pu**y and a b***h",
    ],
)
def test_abuse_is_found_without_the_name_of_its_target(text):
    assert score(text) > THRESHOLD
