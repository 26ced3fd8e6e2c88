"""The statistics, against SciPy's, against published values and in seeded simulations."""

from math import exp

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact, nchypergeom_fisher

from benchmarks import audit as simulated
from techpulse_curation.lineage.audit.significance import Fourfold, newcombe, odds_by_length, wilson

SIDE = st.integers(1, 300).flatmap(lambda judged: st.tuples(st.just(judged), st.integers(0, judged)))


@given(SIDE, SIDE, st.floats(1, 20))
def test_the_exact_test_and_the_interval_are_scipys(group, rest, odds):
    table, cells = Fourfold(*group, *rest), [[dropped, judged - dropped] for judged, dropped in (group, rest)]
    tail = nchypergeom_fisher.sf(table.dropped - 1, group[0] + rest[0], group[0], group[1] + rest[1], odds)
    assert exp(table.log_p(1)) == pytest.approx(fisher_exact(cells, alternative="greater").pvalue)
    assert exp(table.log_p(odds)) == pytest.approx(tail, abs=1e-6)
    expected = binomtest(table.dropped, table.judged).proportion_ci(method="wilson")
    assert wilson(table.rate, table.judged) == pytest.approx(expected, abs=1e-6)


def test_the_interval_of_a_difference_is_newcombes():
    assert newcombe(56 / 70, 70, 48 / 80, 80) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_length_excuses_a_rule_on_long_documents_and_never_one_on_short_ones():
    judged, short, long = np.zeros((3, 50), int)
    judged[[32, 40]], short[32], long[40] = 100_000, 100_000, 100_000  # Four times as long.
    assert odds_by_length(judged, long, mentioning=100) == pytest.approx(4, rel=0.01)
    assert odds_by_length(judged, short, mentioning=100) == 1


@pytest.fixture(scope="module")
def world():
    random = np.random.default_rng(0)
    return simulated.World.of(
        random.lognormal(6.5, 0.7, 2000), random.random((12, 2000)) < np.geomspace(0.5, 0.02, 12)[:, None]
    )


@pytest.mark.parametrize("name", simulated.UNBIASED)
def test_an_unbiased_crawl_raises_nothing(world, name):
    crawls = list(simulated.trials(world, simulated.UNBIASED[name], 1000, 15))
    assert [each.audited() for each in crawls] == [set()] * 15
    assert any(each.plainly_tested() for each in crawls) == (name != "Eight random rules")


@pytest.mark.parametrize("plant", [simulated.planted(30, 0.9), simulated.short_group])
def test_a_planted_rule_is_named_and_its_company_is_not(world, plant):
    found = [each.audited() for each in simulated.trials(world, plant, 300, 15)]
    assert found == [{(len(world.mentions), simulated.PLANTED)}] * 15


def test_two_rules_that_each_hit_a_group_are_both_named_and_so_are_twins():
    rows = np.arange(400)
    world = simulated.World.of(np.full(400, 500.0), np.array([rows < 60]))
    assert world.ruled(a=rows < 30, b=(rows >= 30) & (rows < 55)).audited() == {(0, "a"), (0, "b")}
    assert world.ruled(a=rows < 30, b=rows < 30, c=rows < 15).audited() == {(0, "a"), (0, "b")}
    assert world.ruled(a=rows < 4).audited() == set()
