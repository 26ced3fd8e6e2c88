import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.errors import UserError
from techpulse_curation.lineage.evaluation.estimates import Scores
from techpulse_curation.lineage.evaluation.leaks import separate
from techpulse_curation.lineage.evaluation.materials import TrainingSet
from techpulse_curation.lineage.evaluation.plain import plain_text
from techpulse_curation.lineage.evaluation.pools import _Reservoir, places_of
from techpulse_curation_tests.evaluation.language import TARGET, materials, scores, text, texts

CLEAN = texts(200)
MENU = text("menu", "menus", 60)


def strings(texts):
    return pa.array(texts, pa.large_string())


def shuffled(written):
    return " ".join(random.Random(written).sample(written.split(), len(written.split())))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda number, _: CLEAN[number % 4],
        lambda _, written: f"{MENU} {MENU} {written[:100]}",
        lambda _, written: shuffled(written),
        lambda number, _: text(number, "other"),
    ],
    ids=["duplicates", "menus", "shuffled words", "off-topic text"],
)
def test_more_damage_is_worse(spoil):
    some, much = ([spoil(n, each) if n % 10 < tenths else each for n, each in enumerate(CLEAN)] for tenths in (3, 7))
    clean, some, much = scores(clean=CLEAN, some=some, much=much)
    assert [(some - clean).effect().verdict, (much - some).effect().verdict] == ["worse", "worse"]


@pytest.mark.slow
def test_two_samples_of_one_corpus_differ_in_one_pair_of_twenty_at_most():
    samples = scores(**{f"sample {number}": texts(200, f"sample {number}") for number in range(30)})
    verdicts = [(first - second).effect().verdict for first, second in combinations(samples, 2)]
    assert verdicts.count("no measurable difference") >= 0.95 * len(verdicts)


def test_an_interval_holds_the_truth_as_often_as_it_says():
    """For the mean of documents' values. Without its correction for overlap, it would hold it half of the time."""
    chance, misses = np.random.default_rng(0), 0
    for pool in chance.normal(size=(1000, 100)):
        found = Scores(np.array([chance.choice(pool, 50, replace=False).mean() for _ in range(8)]), 1 / 2)
        misses += abs(found.mean) > found.error()
    assert 30 < misses < 70


def test_neither_markup_nor_placeholders_change_a_token():
    plain = [f"Notes {each} Write to or read the guide" for each in CLEAN]
    marked = [
        f"## Notes\n\n- **{each}**\n\n> Write to [EMAIL] or `read` [the guide](https://a.example/b)" for each in CLEAN
    ]
    raw = [
        f"Notes\r\n=====\r\n<p class='a'>{each}</p>  Write to ann.lee@corp.com or _read_ the guide" for each in CLEAN
    ]
    sets = materials(plain=plain, marked=marked, raw=raw).sets
    assert len({np.concatenate(each.documents).tobytes() for each in sets.values()}) == 1


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("It’s “so”, cafe\u0301", 'It\'s "so", café'),
        ("if a < b and c > d: snake_case(1)", "if a < b and c > d: snake_case(1)"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a b 1 2"),
        (" \n", ""),
    ],
)
def test_plain_text(written, plain):
    assert plain_text(strings([written])).to_pylist() == [plain]


def test_a_document_that_quotes_the_target_in_one_corpus_leaves_them_all():
    quote = " ".join(TARGET[3].split()[20:33]).upper().replace(" ", ",\n")
    found = materials(before=[f"{CLEAN[0]} {quote}", *CLEAN[1:], TARGET[5]], after=CLEAN)
    assert len(found.overlapping) == 2
    assert [len(each.documents) for each in found.sets.values()] == [len(CLEAN) - 1] * 2


def test_copies_of_the_target_win_nothing():
    clean, leaking = scores(clean=CLEAN, leaking=[*CLEAN, *TARGET * 30])
    assert list(clean.values) == list(leaking.values)


@pytest.mark.parametrize("every", [7, 10, 13])
def test_a_reworded_copy_overlaps_even_inside_a_long_page(every):
    copy = " ".join("other" if number % every == 0 else word for number, word in enumerate(TARGET[0].split()))
    texts = [*CLEAN, " ".join([*CLEAN[:9], copy, *CLEAN[9:20]])]
    assert np.flatnonzero(separate(strings(TARGET), [strings(texts[:7]), strings(texts[7:])]).overlapping) == [
        len(CLEAN)
    ]


def test_twelve_shared_words_are_no_overlap_but_all_of_a_short_target_text_is():
    others = [" ".join(TARGET[0].split()[:12]), f"so {text('headline', words=9)} it is"]
    assert list(separate(strings([TARGET[0], text("headline", words=9)]), [strings(others)]).overlapping) == [
        False,
        True,
    ]


@pytest.mark.parametrize(("in_target", "in_crawl"), [(3, 1), (1, 20)])
def test_a_footer_leaves_the_target_and_costs_no_document(in_target, in_crawl):
    target = [f"{each} {MENU}" if number < in_target else each for number, each in enumerate(TARGET)]
    left, overlapping = separate(strings(target), [strings([f"{MENU} {each}" for each in CLEAN[:in_crawl]])])
    assert left.to_pylist() == TARGET
    assert not overlapping.any()


def test_a_target_that_is_all_boilerplate_is_refused():
    with pytest.raises(UserError, match="new to the crawl"):
        materials([MENU], crawl=[f"{MENU} {each}" for each in CLEAN])


@given(st.lists(st.integers(1, 30), min_size=2, max_size=30), st.integers(0, 99), st.data())
def test_a_sample_has_exactly_its_budget_and_no_document_twice(lengths, seed, data):
    documents = [np.full(length, number) for number, length in enumerate(lengths)]
    budget = data.draw(st.integers(1, sum(lengths)))
    sample = TrainingSet(places_of(list(map(str, range(len(lengths))))), documents, 1).sample(budget, seed)
    assert sum(map(len, sample)) == budget
    assert len({each[0] for each in sample}) == len(sample)


@given(st.integers(1, 3000))
def test_a_pool_is_all_that_lies_below_its_share_however_the_shards_fall(shard):
    places, reservoir = places_of([f"id-{number}" for number in range(3000)]), _Reservoir(3000, 1, 7000)
    for start in range(0, 3000, max(shard, 100)):
        part = places[start : start + max(shard, 100)]
        reservoir.add(part[part < reservoir.share], pa.array(["ten bytes."] * int((part < reservoir.share).sum())))
    pool = reservoir.pool()
    assert list(pool.places) == sorted(places[places < pool.share])
    assert len(pool.places) == 699
