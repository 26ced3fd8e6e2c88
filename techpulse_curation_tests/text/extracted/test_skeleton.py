"""The skeleton must read a page as a parser does."""

import pytest
import turbohtml
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.extracted.page.skeleton import skeleton_of

PIECES = [
    *(f"<{end}{tag}>" for tag in ("p", "DIV", "b", "a", "td", "table", "script", "style", "xmp") for end in ("", "/")),
    *("<p class='a>b'>", '<i title="', "<u x=", "<!--", "-->", "--!>", "<!", "<?", "</", "<script ", "</script"),
    *("<", ">", '"', "'", "=", "/", "-", "&amp;", " ", "one", "é"),
]


def letters(html):
    page = turbohtml.parse(b"<!doctype html><body>" + html, encoding="utf-8")
    for element in page.select("script, style"):
        element.decompose()
    return sorted("".join(page.select_one("body").text.split()))


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_it_has_the_text_that_a_parser_finds_in_the_page(pieces):
    html = "".join(pieces).encode()
    assert letters(skeleton_of(html).markup) == letters(html)


@pytest.mark.parametrize(
    "unseen",
    [
        "<script><!-- document.write('<script src=a></script>') // secret --></script>",
        "<SCRIPT>a = '</scripts>' + secret</SCRIPT >",
        "<script><!-- secret </script>",
        "<svg><title>secret</title><style>a{}</style><text>secret</text><path/></svg>",
        "<svg/>",
        "<textarea><p>secret</textarea>",
        "<?php secret ?>",
    ],
)
def test_what_has_no_text_ends_where_a_browser_ends_it(unseen):
    assert read_page(f"<p>The gate{unseen}way restarts.").text == "The gateway restarts."


def test_a_drawing_that_is_never_closed_hides_no_text():
    assert read_page("<div><svg><path d=1><p>The gateway restarts.</p></div>").text == "The gateway restarts."


def test_an_old_page_that_never_closes_its_fonts_is_read():
    assert read_page("<p><font face=Arial size=2>word" * 9000).text.count("word") == 9000


@pytest.mark.parametrize("ending", ["<a href/", "<a href=", "<a href='x", "<", "</", "<script", "<!-"])
def test_a_page_may_be_cut_anywhere(ending):
    assert read_page(f"<p>The gateway {ending}").text.rstrip(" </") == "The gateway"


def test_an_address_keeps_what_only_looks_like_an_entity():
    page = read_page("<LINK REL=Canonical HREF='/a?b=1&copy=2&amp;c=3'><title>R&amp;D</title><p>Text")
    assert (page.canonical_url, page.title) == ("/a?b=1&copy=2&c=3", "R&D")
