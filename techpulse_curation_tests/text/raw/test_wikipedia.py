import bz2

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techpulse_curation.engine import isolation
from techpulse_curation.text.raw.formats import wikipedia
from techpulse_curation.text.raw.formats.wiki_tables import WikiCell, markdown_table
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_dump_is_in_unicode_whatever_the_other_files_are_in(read, encoding):
    dump = ("\ufeff" * (encoding != "utf-8") + wiki_dump(wiki_page("Größe.[[Kategorie:A]]")).decode()).encode(encoding)
    (document,) = read("a.xml", dump, encoding="windows-1252").documents
    assert (document["text"], document["url"]) == ("Größe.", "https://de.wikipedia.org/wiki/A_page")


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
        ('{| class="wikitable"\n! A !! B\n|-\n| style="x" | 1 || [[two]]\n|}', "| A | B |\n| --- | --- |\n| 1 | two |"),
        (
            "Code:\n<syntaxhighlight lang=python>\nif a < b:\n    f(x[0], '')\n</syntaxhighlight>",
            "Code:\n\n```python\nif a < b:\n    f(x[0], '')\n```",
        ),
        (
            "<source>for (;;) main ()</source> and <code>__FILE__ f ()</code>",
            "```\nfor (;;) main ()\n```\n\nand `__FILE__ f ()`",
        ),
        ("Write <nowiki><!--</nowiki> or <nowiki>}}</nowiki>.<ref>x</ref><nowiki/>", "Write <!-- or }}."),
        ("[[std::vector]] and {{code|printf(x)|c}}[[de:Vektor]]", "std::vector and `printf(x)`"),
        ('<span title="a|b">c</span> <span a=">d</span> e="f', 'c d e="f'),
        ("<ul><li>one\n<li>two</ul>", "- one\n- two"),
        ("A vector<int> and {{ stay", "A vector<int> and {{ stay"),
    ],
)
def test_wikitext_becomes_prose(wikitext, expected):
    assert prose(wikitext) == expected


TEMPLATES = {
    "{{formatnum:812}} {{FORMATNUM: 1234567.5}} {{formatnum:{{#expr: 2 * (700 + 5) / 3}}}}": "812 1,234,567.5 470",
    "{{uc:a}}{{lcfirst:BC}} {{#if: |x|y}} {{#ifeq:a|a|x|y}} {{#switch:b|a=1|b=2}} {{plural:2|a|b}}": "AbC y x 2 b",
    "{{convert|1300|km2|sqmi}}, {{cvt|6|ft|2|in|m}}, {{convert|1|-|4|C|0}}": "1,300 km², 6 ft 2 in, 1–4 °C",
    "{{convert|2|x|3|x|4|m}}, {{convert|5|e6m3|abbr=on}}, {{convert|5|mi|0}}": "2 × 3 × 4 m, 5 million m³, 5 mi",
    "{{val|6.241|e=18}}, {{val|1.5|0.2|u=m|up=s}}, 5{{e|-3}}": "6.241×10¹⁸, 1.5 ± 0.2 m/s, 5×10⁻³",
    "{{frac|3}}, 1{{frac|1|2}}, {{frac|2|3|4}}, {{sfrac|n + 1|2}}": "1/3, 1 1/2, 2 3/4, (n + 1)/2",
    "{{birth date|1912|06|23}}, {{start date|2001|1|5|mf=y}}, {{circa|1900}}": "23 June 1912, January 5, 2001, c. 1900",
    "{{as of|2014|5|lc=y}}, {{US$|2 billion}}, {{GBP|1500}}": "as of May 2014, US$2 billion, £1,500",
    "{{HMS|Ajax|22|6}}, {{USS|Hornet|CV-12}}, {{ship|MV|Iris||2}}": "HMS Ajax, USS Hornet (CV-12), Iris",
    "{{chem|NH|4|+}}, {{chem2|H2SO4}}, {{CO2}}, x{{sup|2}}{{sub|ij}}": "NH₄⁺, H₂SO₄, CO₂, x²_{ij}",
    "10<sup>3</sup>, 2<sup>n</sup>, 4<sup>th</sup>, H<sub>2</sub>O": "10³, 2^n, 4th, H₂O",
    "{{keypress|Ctrl|C}}, {{mono|ls -l}}, {{code|lang=c|1=f (a = 1, )}}": "Ctrl+C, `ls -l`, `f (a = 1, )`",
    "{{coord|13|19|N|169|9|W|type:event}}{{coord|1|2|display=title}}, {{Template:Nowrap|a b}}": "13°19′N 169°9′W, a b",
    "{{ill|Gotha|de}}, {{ill|de|Gotha}}, {{FRO}}{{TOC}}, {{nihongo||銃|jū}}": "Gotha, Gotha, FRO, jū",
    "It cost $5 (${{Inflation|US|5|1929}} today).": "It cost $5.",
    "A ({{IPAc-en|x}} or {{respell|y}}; {{lang-fr|B}}; {{IPA-fr|z}}) is {{IPAc-en|eɪ}}": "A (B) is /eɪ/",
    "It runs on the {{never seen|Z80}} at {{clock|4 MHz}}.": "It runs on the Z80 at 4 MHz.",
}


@pytest.mark.parametrize("wikitext", TEMPLATES)
def test_a_template_for_words_or_numbers_leaves_no_gap(wikitext):
    assert prose(wikitext) == TEMPLATES[wikitext]


@pytest.mark.parametrize(
    "template",
    ["cite web|a", "sfn|Smith", "rp|12", "clarify|why", "by whom|May", "Infobox ship|a", "efn|a", "new|date=May"],
)
def test_citations_and_tags_stay_out_wherever_they_stand(template):
    assert prose(f"It was {{{{{template}}}}}built.{{{{new|a}}}} Then {{{{new|b}}}}") == "It was built. Then"


def test_a_page_gives_templates_its_title_its_day_and_its_language(read):
    page = wiki_page("{{PAGENAME}} {{CURRENTYEAR}} {{age|1969|7|20}} {{formatnum:1500}}")
    dump = wiki_dump(page.replace(b"<text>", b"<timestamp>2016-07-19T00:00:00Z</timestamp><text>"))
    assert payloads(read("a.xml", dump)) == ["A page 2016 46 1,500"]
    assert payloads(read("b.xml", dump.replace(b"<mediawiki", b'<mediawiki xml:lang="de"'))) == ["A page 2016 46 1500"]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("If <math>f'' (x) <\n \\frac{{a}}{b} % c</math>, then", "If $f'' (x) < \\frac{{a}}{b}$, then"),
        ("So\n:<math>a</math>.\n<math>b</math> is", "So\n$$a$$.\n$b$ is"),
        ('So <math display="block">a</math> and <chem>H2O</chem>', "So\n$$a$$\nand $\\ce{H2O}$"),
        ('<source lang="C++" line>\n  a;\n\n\n-\n```\n</source>', "````c++\n  a;\n\n\n-\n```\n````"),
        ("<pre><nowiki>a &lt; b &copy=1</nowiki></pre>", "```\na < b &copy=1\n```"),
        ("Use <syntaxhighlight lang=c inline>a`</syntaxhighlight> or <code><tt>b</tt></code>", "Use `` a` `` or `b`"),
        (
            '{|\n|+ Halls\n! A !! colspan=2 | B\n|-\n| rowspan="2" | N || 1 || <math>|x|</math>\n'
            "|-\n| colspan=2 {{yes}}\n|}",
            "Halls\n\n| A | B |  |\n| --- | --- | --- |\n| N | 1 | $\\|x\\|$ |\n| N | Yes |  |",
        ),
        ("{|\n|\n{|\n| a || b\n|}\n| <pre>c\nd</pre>\n|}", "| a | b |\n| --- | --- |\n\n```\nc\nd\n```"),
    ],
)
def test_formulas_code_and_tables_become_markdown(wikitext, expected):
    assert prose(wikitext) == expected


SPANS = st.tuples(st.integers(1, 3), st.integers(1, 3))


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.lists(SPANS, min_size=2, max_size=3), min_size=1, max_size=4))
def test_a_table_keeps_each_cell_in_its_row_and_all_rows_as_wide(spans):
    rows = [[WikiCell(f"r{y}c{x}", *span) for x, span in enumerate(row)] for y, row in enumerate(spans)]
    head, _, *body = markdown_table(rows).split("\n")
    assert len({line.count("|") for line in (head, *body)}) == 1
    assert all(cell.text in line for row, line in zip(rows, (head, *body), strict=True) for cell in row)


def test_spans_cannot_make_a_table_huge():
    assert len(prose("{|\n" + "|-\n| rowspan=999 colspan=999 | a || b\n" * 500 + "|}")) < 10_000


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
