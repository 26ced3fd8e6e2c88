import json

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from techpulse_curation.publish.datasheet import makeup_section
from techpulse_curation.publish.makeup import FACETS, Makeup
from techpulse_curation.publish.screenings import screenings
from techpulse_curation_tests.lineage.crawls import SOUP
from techpulse_curation_tests.support import job, run_stage, seed


def makeup_of(**columns):
    table = pa.table({name: pa.array(values, pa.string()) for name, values in columns.items()})
    (makeup := Makeup(len(table))).count(table)
    return makeup


def test_the_figures_are_right():
    licences = [json.dumps({"licence": each}) for each in ("CC BY-SA 4.0", "MIT or Apache-2.0", "Ask Jo")]
    makeup = makeup_of(
        url=["https://www.a.de/1", "http://A.de/2", "https://b.de", "https://10.0.0.1/", None],
        date=["2020-01-01", "2020", "1999-12", "soon", None],
        carried=[*licences, '{"note": "licence"}', None],
        text=["é" * each for each in (1, 2, 3, 4, 100)],
    )
    assert makeup.commonest("hosts") == {"a.de": 2, "b.de": 1, "(other)": 1, "(not known)": 1}
    assert makeup.commonest("years") == {"2020": 2, "1999": 1, "(not known)": 2}
    assert makeup.commonest("licences") == {"apache or mit": 1, "cc-by-sa": 1, "(other)": 1, "(not known)": 2}
    assert makeup.concentration == pytest.approx((3, 0.5, 1, 16 / 6))
    assert makeup.percentiles == {10: 1, 50: 3, 90: 100, 99: 100}


@given(st.lists(st.none() | st.text("ab.`*[]()<>|_:/ \n", max_size=12), min_size=1, max_size=15))
def test_each_facet_adds_up_and_no_value_becomes_markup(values):
    makeup = makeup_of(url=values, language=values, domain=values, date=values)
    assert {sum(makeup.commonest(facet, 3).values()) for facet in FACETS} == {len(values)}
    tokens = MarkdownIt().enable("table").parse(makeup_section(makeup))
    assert {each.type for token in tokens for each in token.children or ()} <= {"text", "code_inline"}
    assert sum(token.type == "tr_open" for token in tokens) == 1 + len(FACETS)


def test_not_checked_is_not_none_found(store, tmp_path):
    question = "How many routers does it take to carry one packet from the first office to the last one on the line"
    (tmp_path / "test.txt").write_text(question)
    mail = "Write to jo@mailhost.org or al@mailhost.org."
    seed(store, "deduped", [f"{SOUP} {mail}", mail, f"{SOUP} {question}?", SOUP])

    def screened(**keys):
        manifest = run_stage(job("filtered", store, **keys)).manifest
        return [str(each) for each in screenings(store, {"a": [manifest]}, manifest.shards).values()][1:]

    assert screened(redact=False) == [
        "not checked (filtered.redact is off)",
        "not checked (filtered.benchmarks is not set)",
    ]
    assert screened(benchmarks=[str(tmp_path / "test.txt")], max_benchmark_matches=None, redact_except=["phone"]) == [
        "found in 2 documents, of which the result has 1 (replaced there: email 2); not checked for phone",
        "found in 1 document, of which the result has 1",
    ]
