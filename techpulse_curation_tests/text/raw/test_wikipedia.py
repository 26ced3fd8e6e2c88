import bz2

import pytest

from techpulse_curation.engine import isolation
from techpulse_curation.text.raw.formats import wikipedia
from techpulse_curation.text.raw.formats.wikitext import prose
from techpulse_curation_tests.text.extracted.faults import stall_on_request
from techpulse_curation_tests.text.raw.samples import drops, payloads, read_inputs, wiki_dump, wiki_page, write


def test_a_dump_gives_articles_and_records_the_rest(read):
    dump = wiki_dump(
        wiki_page("Ein [[Chip]].\n[[Kategorie:Technik]]", title="Größe &amp; Form"),
        wiki_page("#WEITERLEITUNG [[Chip]]", extra='<redirect title="Chip" />'),
        wiki_page("Talk.", namespace=1),
        wiki_page("Broken.", title="a < b"),
        wiki_page("{{Only a template}}"),
    )
    result = read("dewiki.xml-p1p5.bz2", bz2.compress(dump))
    (document,) = result.documents
    assert (document["text"], document["title"], document["source_id"]) == ("Ein Chip.", "Größe & Form", "7")
    assert document["url"] == "https://de.wikipedia.org/wiki/Gr%C3%B6%C3%9Fe_%26_Form"
    assert drops(result) == [
        ("page 2", "redirect"),
        ("page 3", "not_article"),
        ("page 4", "unreadable"),
        ("page 5", "empty"),
    ]


@pytest.mark.parametrize("missing", [13, 30])
def test_a_cut_dump_is_reported(read, missing):
    result = read("a.xml", wiki_dump(*[wiki_page("Text.")] * 3, wiki_page("Last."))[: -missing - 5])
    assert (payloads(result), drops(result)) == (["Text."] * 3, [("page 4", "unreadable")])


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("'''Bold''' and ''[[link|linked]]'' [[word]]s", "Bold and linked words"),
        ("{{Infobox|a={{b}}}}\nText.<ref name=a>Note {{cite|x}}</ref><ref name=a /><!-- hidden -->", "Text."),
        ("[[File:A.png|thumb|A [[caption]]]]Text [[de:Text]][[Category:A]]", "Text"),
        ("See [https://example.org the site][https://example.org] &amp; more", "See the site & more"),
        ("Paris ({{IPAc-en|x}}) is {{convert|3|to|5|km|mi}} {{lang|fr|loin}}", "Paris is 3 to 5 km loin"),
        (
            "== A ==\n=== B ===\nText.\n== Notes ==\n{{reflist}}\n== C ==\nMore.\n== D ==",
            "A\n\nB\n\nText.\n\nC\n\nMore.",
        ),
        ("* one\n** two\n# three", "- one\n- two\n- three"),
        ('{| class="wikitable"\n! A !! B\n|-\n| style="x" | 1 || [[two]]\n|}', "A | B\n1 | two"),
        (
            "Code:\n<syntaxhighlight lang=python>\nif a < b:\n    f(x[0], '')\n</syntaxhighlight>",
            "Code:\n\nif a < b:\n    f(x[0], '')",
        ),
        ("<source>for (;;) main ()</source> and <code>__FILE__ f ()</code>", "for (;;) main () and __FILE__ f ()"),
        ("Write <nowiki><!--</nowiki> or <nowiki>}}</nowiki>.<ref>x</ref><nowiki/>", "Write <!-- or }}."),
        ("[[std::vector]] and {{code|printf(x)|c}}[[de:Vektor]]", "std::vector and printf(x)"),
        ('<span title="a|b">c</span> <span a=">d</span> e="f', 'c d e="f'),
        ("<ul><li>one\n<li>two</ul>", "- one\n- two"),
        ("A vector<int> and {{ stay", "A vector<int> and {{ stay"),
    ],
)
def test_wikitext_becomes_prose(wikitext, expected):
    assert prose(wikitext) == expected


@pytest.mark.parametrize("opener", ["{{a|", "[[a|", "<a ", "<div>", "<code>", "<pre>", "[http://a "])
def test_unclosed_markup_is_plain_text(opener):
    assert prose(opener * 20_000) == (opener * 20_000).strip()


def test_a_page_that_stalls_the_parser_costs_only_itself(store, tmp_path, monkeypatch):
    monkeypatch.setattr(wikipedia, "prose", stall_on_request)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.2)
    dump = wiki_dump(wiki_page("one"), wiki_page("stall", title="Slow"), wiki_page("two"))
    result = read_inputs(store, write(tmp_path / "a.xml", dump))
    assert [(row["url"][-4:], row["reasons"]) for row in result.ledger if row["reasons"]] == [("Slow", ["stalled"])]
    assert [row["text"] for row in result.documents] == ["one", "two"]
