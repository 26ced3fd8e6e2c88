import csv
import io
import re

import pytest

from techpulse_curation.lineage.corpus import listing, search
from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.lineage.crawls import curate, page
from techpulse_curation_tests.releases.releases import blend
from techpulse_curation_tests.shell import article


def counted_links(page):
    return {href: int(text.replace(",", "")) for text, href in page.links("a[href^='/documents?']") if text.isdecimal()}


@pytest.mark.slow
def test_every_count_on_a_crawl_leads_to_that_many_documents(visit):
    counts = counted_links(visit("/")) | counted_links(visit("/crawls/a"))
    assert len(counts) > 40
    assert {href: visit(href).total for href in counts} == counts


@pytest.mark.slow
def test_every_link_leads_to_a_page_and_every_count_to_its_documents(own, tmp_path):
    curate(own.shell, "a", filtered={"min_words": 65})
    curate(own.shell, "b", [page("later", article(40)), page("again", article(0))])
    blend(own.shell.store, "mix", max_documents=5)
    pages = dict(own.walk())
    assert {"/", "/crawls/", "/releases/", "/documents", "/rule", "/compare", "/label"} <= {
        re.match(r"/(crawls/|releases/|[a-z]*)", each)[0] for each in pages
    }
    counts = {href: count for each in pages.values() for href, count in counted_links(each).items()}
    counts = {href: count for href, count in counts.items() if "page=" not in href}
    assert {href: own(href).total for href in counts} == counts


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"reason": "Too_Short"}, ["short-20", "short-30", "short-40"]),
        ({"asset": "Extracted", "outcome": "DROPPED"}, ["german"]),
        ({"edit": "unicode"}, ["broken"]),
        ({"edit": "unicode", "asset": "exported"}, ["broken"]),
        ({"host": "https://WWW.Site1.example/"}, ["article-1"]),
        ({"host": "*.site1.example"}, ["article-1", "broken"]),
        ({"language": "DE"}, ["german"]),
        ({"domain": "food and drink"}, ["soup"]),
        ({"signal": "words", "at_least": "30", "at_most": "50"}, ["short-30", "short-40", "short-50"]),
        ({"signal": "words", "above": "30", "below": "50"}, ["short-40"]),
        (
            {"signal": "words", "at_most": "45", "sort": "words", "order": "descending"},
            ["short-40", "short-30", "short-20"],
        ),
        ({"q": "LENTILS cumin"}, ["soup"]),
        ({"q": '"cumin lentils"'}, []),
        ({"q": "“the  cumin”", "outcome": "dropped"}, ["soup"]),
        ({"q": "FRÜHJAHR"}, ["german"]),
        ({"q": "'; DROP TABLE raw; -- (.*"}, []),
        ({"host": "x' OR 1=1 --", "language": "' OR ''='"}, []),
    ],
)
def test_a_filter_keeps_the_documents_that_it_names(visit, filters, names):
    assert visit("/documents", crawl="a", **filters).names == visit.names(crawl="a", **filters) == names


def test_without_an_asset_each_document_comes_once_in_input_order_with_its_last_verdict(visit, mixed):
    last = {row["source_id"]: (row["asset"], row["reasons"]) for row in mixed.rows("ledger")}
    assert [(row["source_id"], (row["asset"], row["reasons"])) for row in visit.rows(crawl="a")] == list(last.items())


def test_pages_keep_the_view_and_cover_the_list(visit, monkeypatch):
    monkeypatch.setattr(listing, "PAGE", 5)
    names, shown = [], visit("/documents", crawl="a", asset="filtered", sort="words")
    while True:
        names += shown.names
        if not (following := shown.links("[rel=next]")):
            break
        shown = visit(following[0][1])
    assert names == visit.names(crawl="a", asset="filtered", sort="words")
    assert visit("/documents", crawl="a", asset="filtered", sort="words", page=999).names == shown.names


def test_an_address_is_tidied_and_names_its_crawl(visit):
    assert visit("/documents?reason=too_short&q=&host=").response.request.full_path == (
        "/documents?reason=too_short&crawl=a"
    )


def test_a_chip_removes_its_filter_and_those_that_need_it(visit):
    shown = visit("/documents", crawl="a", signal="words", at_most=45, outcome="dropped")
    assert dict(shown.links(".chips a"))["signalwords×"] == "/documents?crawl=a&outcome=dropped"


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("crawl=b", 404, "no crawl b"),
        ("crawl=../a", 404, "no crawl"),
        ("crawl=a@9", 404, "no version 9"),
        ("release=x", 404, "no release x"),
        ("crawl=a&asset=filterd", 404, "did you mean filtered"),
        ("crawl=a&asset=synthetic", 404, "has not been materialized"),
        ("crawl=a&resaon=x", 400, "did you mean reason"),
        ("crawl=a&reason=too_shrot", 400, "did you mean too_short"),
        ("crawl=a&sort=x;--", 400, "no signal"),
        ("crawl=a&at_least=3", 400, "needs a signal"),
        ("crawl=a&signal=words&at_least=0,5", 400, "valid number"),
        ("crawl=a&signal=words&at_least=nan", 400, "finite"),
        ("crawl=a&signal=language&at_least=1", 400, "no number"),
        ("crawl=a&page=0", 400, "page"),
        ("crawl=a&source=news", 400, "names no sources"),
        ("crawl=a&reason=a&reason=b", 400, "twice"),
        ("crawl=a&q=" + "+".join("abcdefghijk"), 400, "1 to 10 words"),
        ("crawl=a&q=" + "x" * 501, 400, "at most 500"),
    ],
)
def test_a_mistake_in_an_address_is_named(visit, query, status, words):
    assert words in visit.refusal(f"/documents?{query}", status)
    assert words in visit.refusal(f"/documents.csv?{query}", status)


def test_a_document_that_its_crawl_no_longer_has_is_listed_without_a_link(own):
    curate(own.shell, "a", [page("other", article(30))], until="raw")
    shown = own("/documents", crawl="a", asset="filtered")
    assert (shown.total, shown.links(".listed h3 a"), "no longer in a" in shown.text()) == (20, [], True)


def test_a_csv_has_the_rows_of_the_list(visit):
    answer = visit("/documents.csv", crawl="a", reason="language").response
    (row,) = csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig")))
    assert (row["source_id"], row["reasons"], row["text"][:22]) == ("german", "language", "Das neue Rechenzentrum")
    assert answer.headers["Content-Disposition"] == "attachment; filename=a-documents.csv"


def test_a_search_that_runs_out_of_time_says_so_and_goes_on(own, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(search, "time", type("Late", (), {"monotonic": lambda: float("inf")}))
        shown = own("/documents", crawl="a", q="lentils")
    assert "24 documents have not been searched yet" in shown.text()
    assert own(shown.links("[role=status] a")[0][1]).names == ["soup"]


def test_many_pages_that_are_stored_only_as_markup_are_searched_when_asked(untidy, monkeypatch):
    monkeypatch.setattr(search, "_MOST_PAGES_UNASKED", 0)
    visit = Visitor(untidy)
    shown = visit("/documents", crawl="a", q="Windräder")
    assert (shown.total, "stored only as pages" in shown.text()) == (0, True)
    assert visit(shown.links("[role=status] a")[0][1]).total == 1


@pytest.mark.slow
def test_named_sources_have_counts_and_a_filter(shell, tmp_path):
    for name, seeds in (("news", (1, 2)), ("blogs", (3,))):
        (tmp_path / name).mkdir()
        for seed in seeds:
            (tmp_path / name / f"{seed}.txt").write_text(article(seed))
    shell("run", tmp_path / "news", tmp_path / "blogs", "--crawl", "a", "--set", "raw.sources={news: {}, blogs: {}}")
    visit = Visitor(shell)
    counts = {href: count for href, count in counted_links(visit("/crawls/a")).items() if "source=" in href}
    assert {href: visit(href).total for href in counts} == counts
    assert visit("/documents", crawl="a", source="News").total == 2
