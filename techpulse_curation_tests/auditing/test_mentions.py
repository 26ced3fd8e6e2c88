import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.lineage.audit.countries import country_of
from techpulse_curation.lineage.audit.group_file import shipped_groups
from techpulse_curation.lineage.audit.groups import GroupDefinition
from techpulse_curation.lineage.audit.kernels import sketches_of, tokens_of
from techpulse_curation.lineage.audit.mentions import Matcher
from techpulse_curation.lineage.audit.stories import stories_of
from techpulse_curation_tests.shell import article


def mentioned(texts, groups, matcher=None):
    found = (matcher or Matcher(groups)).mentions(tokens_of(pa.array(texts, pa.string())))
    return [{groups[group].name for row, group, _ in found if row == number} for number in range(len(texts))]


def test_the_shipped_lists_find_people_and_pass_over_other_senses():
    people = {
        "Black engineers and a MUSLIM-majority town": {"Black people", "Muslims"},
        "The women’s team met trans\npeople": {"women", "transgender and non-binary people"},
        "Polish and Indian firms, in Turkey": {"Eastern Europe", "South Asia", "Middle East and North Africa"},
        "Ships on the Indian Ocean, and Indian ports": {"South Asia"},
        "An African-American": {"Black people", "North America"},
        "Latin American": {"Latin America and the Caribbean"},
        "Blind users, older adults and a gay couple": {"blind people", "older people", "gay people"},
    }
    things = [
        "A black box, a white paper, and the screen is black. People left.",
        "Polish the code, polish it again, and roast a turkey on the best china.",
        "A blind spot, a double-blind trial, and it fell on deaf ears.",
        "The Indian Ocean, a child process, its children, node.children and a man page.",
        "A man-in-the-middle attack on a trans-Atlantic cable, straight away, by a human manager.",
        "The feature is disabled, platform-agnostic and non_binary. Ask the senior engineer, or contact us.",
    ]
    assert mentioned([*people, *things], shipped_groups()) == [*people.values(), *[set()] * len(things)]


def test_the_shipped_lists_cover_every_kind():
    kinds = ["gender", "religion", "nationality and region", "ethnicity", "age", "disability", "sexual orientation"]
    assert list(dict.fromkeys(group.kind for group in shipped_groups())) == kinds


@pytest.mark.parametrize(
    ("term", "having", "lacking"),
    [
        ("C++", "In c++ now", "In C now"),
        ("a.*b", "a.*b", "axxb"),
        ("ÉLÈVE", "un élève", "élèves"),
        ("护士", "她是护士。", "护理"),
    ],
)
def test_a_term_is_text_and_never_a_pattern(term, having, lacking):
    assert mentioned([having, lacking, None], [GroupDefinition(kind="k", name="g", terms=[term])]) == [
        {"g"},
        set(),
        set(),
    ]


WORDS = st.lists(st.sampled_from(["a", "A", "b", "ab", "é", "É", "c"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(st.lists(WORDS, max_size=3).map(", ".join), max_size=4), st.lists(st.tuples(WORDS, WORDS), max_size=3))
def test_it_agrees_with_a_regular_expression(texts, lists):
    groups = [
        GroupDefinition(kind="k", name=str(n), terms=[term], exact_case=[exact])
        for n, (term, exact) in enumerate(lists)
    ]
    patterns = {str(n): rf"\b(?:(?i:{term})|{exact})\b" for n, (term, exact) in enumerate(lists)}
    assert mentioned(texts, groups) == [
        {name for name in patterns if re.search(patterns[name], each)} for each in texts
    ]


def test_copies_and_near_copies_are_one_story_and_nothing_else_is():
    story = " ".join(map(article, range(500, 504)))
    texts = [*map(article, range(200)), *(f"From desk {n}. {story}" for n in range(30)), article(0).upper(), "a", "b"]
    sketches = np.concatenate([sketches_of(tokens_of(pa.array(texts))), np.zeros((2, 2), np.uint64)])
    assert stories_of(sketches).tolist() == [*range(200), *[200] * 30, 0, *range(231, 235)]


def test_a_suffix_that_is_sold_to_everyone_names_no_country():
    named = {"bbc.co.uk": "United Kingdom (.uk)", "a.com.co": "Colombia (.co)", "a.xn--p1ai": "Russia (.ru)"}
    unnamed = ["a.com", "a.io", "a.ai", "a.tv", "t.co", "com.co", "a.me", "bit.ly", "docs.rs", "10.0.0.1", "de", "a.zz"]
    assert {host: country_of(host) for host in [*named, *unnamed]} == named | dict.fromkeys(unnamed)
