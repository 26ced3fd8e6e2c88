import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.markup import without_markup
from techpulse_curation_tests.text.extracted.samples import BODY, LINKS, PARAGRAPHS, extract, in_article, prose

FORMS = [
    ("<h2>Use<a href='#use'>¶</a></h2><h4>Two<br>lines</h4>", "## Use\n\n#### Two lines", "Use\n\nTwo lines"),
    ("<ol start=9><li>nine<li>ten<li value=20>twenty</ol>", *["9. nine\n10. ten\n20. twenty"] * 2),
    ("<ol reversed><li>two<li>one</ol>", *["2. two\n1. one"] * 2),
    (
        "<ol><li>Fetch it<ul><li>by hand<li>by script</ul><li><p>Build it.<p>It takes a while.</ol>",
        "1. Fetch it\n   - by hand\n   - by script\n2. Build it.\n\n   It takes a while.",
        "1. Fetch it\n- by hand\n- by script\n2. Build it.\n\nIt takes a while.",
    ),
    ("<ul><li>one</li><ul><li>inner</li></ul><li>two</li></ul>", "- one\n  - inner\n- two", "- one\n- inner\n- two"),
    ("<ul><li>one</ul><ul><li>two</ul>", *["- one\n\n- two"] * 2),
    (
        "<blockquote><p>It was<br>slow.<blockquote>Very slow.</blockquote><footer>A user</footer></blockquote>",
        "> It was\n> slow.\n>\n> > Very slow.\n>\n> A user",
        "It was\nslow.\n\nVery slow.\n\nA user",
    ),
    ("<blockquote><ul><li>one<li>two</ul></blockquote>", "> - one\n> - two", "- one\n- two"),
    (
        "<ol><li>Run <code>it</code>:<pre>make\n  all</pre><li>Wait.</ol>",
        "1. Run `it`:\n\n```\nmake\n  all\n```\n\n2. Wait.",
        "1. Run it:\n\n```\nmake\n  all\n```\n\n2. Wait.",
    ),
]


@pytest.mark.parametrize(("markup", "markdown", "plain"), FORMS)
def test_structure_is_markdown_or_plain(markup, markdown, plain):
    assert read_page(markup).text == in_article(markup) == markdown
    assert in_article(markup, markdown=False) == plain


def test_the_key_chooses_plain_text(store):
    markup, markdown, plain = FORMS[0]
    texts = [extract(store, [{"html": markup}], **key).documents[0]["text"] for key in ({}, {"markdown": False})]
    assert texts == [markdown, plain]


TAGS = ["p", "h2", "ul", "ol", "li", "blockquote", "code", "br", "div"]


@given(st.lists(st.sampled_from([*(f"<{end}{tag}>" for tag in TAGS for end in ("", "/")), " one ", " two "])))
def test_both_forms_have_every_word_once(pieces):
    forms = [read_page("".join(pieces), markdown=markdown).text for markdown in (True, False)]
    words = [piece.strip() for piece in pieces if "<" not in piece]
    assert [text.split() for text in without_markup(pa.array(forms)).to_pylist()] == [words] * 2


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("2<sup>32</sup> and 10<sup>−9</sup>", "2^32 and 10^−9"),
        ("the 2<sup>nd</sup> m<sup>2</sup> of H<sub>2</sub>O<sup>®</sup>", "the 2nd m^2 of H2O®"),
        ("x<sub>i</sub><sup>n+1</sup> is 101<sub>2</sub>", "x_i^(n+1) is 101_2"),
        ("It is so.<sup><a href='#note'>[1]</a></sup> Next", "It is so. Next"),
    ],
)
def test_what_is_raised_or_lowered_keeps_its_value(markup, text):
    assert read_page(f"<p>{markup}").text == text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            "<thead><tr><th></th><th>Old</th><th>New</th></tr></thead>"
            "<tr><td>a|b<td> <td><p>2 s<p>or so</tr><tr><td><code>link</code><td><td>",
            "|  | Old | New |\n| --- | --- | --- |\n| a\\|b |  | 2 s or so |\n| `link` |  |  |",
        ),
        ("<caption>Halls</caption><tr><td rowspan=2>a<td>b<tr><td>c", "Halls\n\n| a | b |\n| a | c |"),
        ("<tr><td>a<td rowspan=2>b<td>c<tr><td>d<td>e", "| a | b | c |\n| d | b | e |"),
        (
            "<tr><td>a<td rowspan=0>b<tr><td>c<tr><td>d<tbody><tr><td>e<td>f",
            "| a | b |\n| c | b |\n| d | b |\n| e | f |",
        ),
        (
            "<tr><td colspan=2 rowspan=2>a<td>b<tr><td>c<tr><td>d<td>e<td>f",
            "| a |  | b |\n| a |  | c |\n| d | e | f |",
        ),
        ("<tr><td>a<td rowspan=3>b<tr></tr><tr><td>c<tr><td>d<td>e", "| a | b |\n| c | b |\n| d | e |"),
        ("<tr><td colspan=9999>a<tr><td>b<td hidden>x<td>c", "| a |  |\n| b | c |"),
        (
            "<tr><td>share<td><math display=block><mfrac><mn>1</mn><mn>2</mn></mfrac></math>",
            r"| share | $$\frac{1}{2}$$ |",
        ),
    ],
)
def test_a_table_keeps_its_columns(rows, text):
    assert in_article(f"<table>{rows}</table>") == text


@given(
    st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=2, max_size=4), min_size=1, max_size=5)
)
def test_rows_are_equally_long_whatever_they_span(rows):
    cell = "<td colspan={} rowspan={}>c{}x{}"
    markup = "".join(
        "<tr>" + "".join(cell.format(*spans, y, x) for x, spans in enumerate(row)) for y, row in enumerate(rows)
    )
    lines = read_page(f"<table>{markup}</table>").text.split("\n")
    assert len({line.count("|") for line in lines}) == 1
    assert all(f"c{y}x{x}" in lines[y] for y, row in enumerate(rows) for x in range(len(row)))


def test_a_table_that_lays_out_the_page_is_not_data():
    page = f"<body><table><tr><td><ul>{LINKS}</ul></td><td>{BODY}</td></tr></table>"
    assert read_page(page).text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>It is <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> full.", r"It is $\frac{1}{2}$ full."),
        ("<p>So <script type='math/tex; mode=display'>a < b</script> holds.", "So\n\n$$a < b$$\n\nholds."),
        (r"<p>The tide is \(a \sin t\) high.", r"The tide is $a \sin t$ high."),
        ("<p>Take <span class=math>x^2</span> now.", "Take $x^2$ now."),
        ("<p>Take <img src='/latex.php?latex=x%5E2' alt=''> now.", "Take $x^2$ now."),
        (r"<p>Take <img src=1.png alt='$\alpha$'> now.", r"Take $\alpha$ now."),
        (r"<p>It costs $5, and <code>\(a\)</code> matches.", r"It costs $5, and `\(a\)` matches."),
    ],
)
def test_a_formula_is_noticed_wherever_it_shows(markup, text):
    assert in_article(markup) == text


def test_a_quotation_that_only_makes_a_margin_has_no_marks():
    assert in_article("<blockquote><blockquote>It was slow.</blockquote></blockquote>") == "> It was slow."
    paragraphs = [prose(number, 2) for number in range(20)]
    assert read_page("<body><blockquote><p>" + "<p>".join(paragraphs)).text == "\n\n".join(paragraphs)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<td style='visibility:hidden'>secret", ""),
        ("<td class=line>up", "up"),
        ("<td><code>a<br>b</code>", "a b"),
        ("<td><math><mo>|</mo><mi>x</mi><mo>|</mo></math>", r"$\vert{}x\vert{}$"),
    ],
)
def test_an_unusual_cell_keeps_its_row_aligned(cell, text):
    assert read_page(f"<table><tr><td>1<td>2<td>3<tr><td>4{cell}<td>6").text == f"| 1 | 2 | 3 |\n| 4 | {text} | 6 |"


def test_a_few_cells_cannot_stand_for_a_vast_text():
    html = "<table><tr><th>a" + f"<td rowspan=0>{'word ' * 15}" * 90 + "<tr><td>x" * 1000
    assert read_page(html).text.count("word") == 15 * 90
