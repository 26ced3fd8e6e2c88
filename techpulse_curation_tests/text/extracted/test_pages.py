import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.extracted.samples import BODY, GERMAN, LINKS, PARAGRAPHS, framed, prose

COMMENTS = [prose(number, 3) for number in range(6)]


@pytest.mark.parametrize("links", [LINKS, "<li><a href='/'>Home</a></li>"])
@pytest.mark.parametrize("wrapper", ["<article>{}</article>", "<main>{}</main>", "<div>{}</div>", "{}"])
def test_the_article_comes_without_what_surrounds_it(wrapper, links):
    text = read_page(framed(wrapper.format(f"<h1>A faster compiler</h1>{BODY}"), links)).text
    assert text.removeprefix("# A faster compiler\n\n") == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One sentence.</p>", "One sentence."),
        ("cat", "cat"),
        (f"<div>{GERMAN}<br><br>Zweiter Absatz.<br>Neue Zeile.</div>", f"{GERMAN}\n\nZweiter Absatz.\nNeue Zeile."),
        ("<p>新しいコンパイラは速い。</p><p>春に公開される。</p>", "新しいコンパイラは速い。\n\n春に公開される。"),
        ("<p>un<b>believ</b>able\n  <i>and</i> <a href=x>true</a> &amp;lt;</p>", "unbelievable and true &lt;"),
        ("<h2>Use<a href='#use'>¶</a></h2><ul><li>one<li>two</ul>", "## Use\n\n- one\n- two"),
        ("<script>var a = 1</script><style>p {}</style><!-- note -->", ""),
        ("<frameset><frame src=x></frameset>", ""),
    ],
)
def test_a_tiny_page_keeps_all_of_its_text(html, text):
    assert read_page(html).text == text


@pytest.mark.parametrize("section", ["<section id='comments'>{}</section>", "<ol class='commentList'>{}</ol>", "{}"])
def test_comments_are_left_out_even_when_they_outweigh_the_article(section):
    comments = section.format("".join(f"<div class='comment'><p>{comment}</p></div>" for comment in COMMENTS))
    text = read_page(framed(f"<article><h1>A faster compiler</h1>{BODY}</article>{comments}")).text
    assert all(paragraph in text for paragraph in PARAGRAPHS)
    assert not any(comment in text for comment in COMMENTS)


@pytest.mark.parametrize("url", ["https://example.com/forum/7", None])
@pytest.mark.parametrize("name", ["post", "message", "reply", "answer", "comment"])
def test_a_thread_keeps_its_replies(name, url):
    posts = "".join(
        f"<div class='{name}'><div class='author'><a href='/u'>user{number}</a></div><div><p>{post}</p></div></div>"
        for number, post in enumerate(COMMENTS)
    )
    text = read_page(framed(f"<h1>A faster compiler</h1><div>{posts}</div>"), url).text
    assert all(post in text for post in COMMENTS)


def test_a_manual_keeps_its_section_about_comments():
    section = f"<section id='comments'><h2>Comments</h2><p>{COMMENTS[0]}</p><pre># so</pre></section>"
    assert COMMENTS[0] in read_page(f"<main><h1>Syntax</h1><section>{BODY}</section>{section}</main>").text


@pytest.mark.parametrize(
    ("markup", "date"),
    [
        ("<meta property='article:published_time' content='2026-03-04T23:00:00-08:00'>", "2026-03-04"),
        ("<meta name='DC.date' content='4 March 2026'>", "2026-03-04"),
        ("<meta name='date' content='Wed, Mar 4th, 2026 10:11'>", "2026-03-04"),
        ('<script type="application/ld+json">{"datePublished": "2026/3/4"}</script>', "2026-03-04"),
        ("<time datetime='20260304'>today</time>", "2026-03-04"),
        ("<meta name='date' content='03/04/2026'>", None),
        ("<meta name='date' content='2026-02-31'>", None),
        ("<meta name='date' content='2026-11'>", None),
    ],
)
def test_the_date_is_read_or_left_out_but_never_guessed(markup, date):
    assert read_page(markup + BODY).date == date


@pytest.mark.parametrize(
    ("html", "limit"),
    [
        ("<div>" * 100_000, "10,000 deep"),
        ("<div>" * 50_000 + "x" + "</div>" * 50_000, "10,000 deep"),
        ("<UL><li>" * 20_000, "10,000 deep"),
        ("<div></span><!--</div>-->" * 20_000, "10,000 deep"),
        ("<li><dd>x" * 20_000, "10,000 deep"),
        ("<br>" * 200_001, "200,000 tags"),
        ("<p>" + "".join(f"<b id={number}>" for number in range(500)) + "<p>x" * 50_000, "200,000 tags"),
        ("<p " + " ".join(f"a{number}=1" for number in range(50_000)) + ">", "5,000 attributes"),
        ("<p>1 < 2 <div " + " ".join(f"a{number}" for number in range(20_000)) + ">", "5,000 attributes"),
        ("<p " + " ".join(f"a{number}='>'" for number in range(20_000)) + ">", "5,000 attributes"),
        ("<svg><style><p " + " ".join(f'a{number} = "<b>"' for number in range(20_000)) + ">", "5,000 attributes"),
        ("".join(f"<body a{number}>" for number in range(20_000)), "5,000 attributes"),
    ],
    ids=range(12),
)
def test_markup_past_a_limit_is_refused_by_name(html, limit):
    assert limit in read_page(html).unreadable


def test_a_page_within_the_limits_is_read_however_deep_or_long():
    assert read_page("<div>" * 3000 + PARAGRAPHS[0]).text == PARAGRAPHS[0]
    script = "<script>if (a<b " + "c " * 20_000 + ")</script>"
    assert read_page(script + "<p>word<br>" * 6000).text.count("word") == 6000

    assert read_page(f"<p title='{'a ' * 20_000}'>word<!-- <b {'a ' * 20_000}> -->").text == "word"


def test_a_page_deeper_than_browsers_go_reads_the_same():
    deep = "<div>" * 2000 + "<p>in<b>side</b></p>" + "</div>" * 2000
    html = f"<div hidden>{deep}</div><table><tr><td>a<td>b</table>{deep}after"
    assert read_page(html).text == "| a | b |\n\ninside\n\nafter"


@pytest.mark.parametrize("opening", ["<div>", "<span>", "<table><tr><td>", "<ul><li><font>", "<li><dd>"])
def test_text_keeps_its_form_at_any_depth(opening):
    text = read_page(opening * 2000 + "<pre>a\n  b</pre><span hidden>secret</span><math><mi>x</mi></math>").text
    assert text.startswith("```\na\n  b\n```")
    assert text.endswith("$x$")
    assert "secret" not in text


def test_boxes_that_are_never_closed_still_part_their_texts():
    assert read_page("<div>word" * 2000).text == "\n\n".join(["word"] * 2000)


TAGS = ["p", "div", "a", "b", "pre", "table", "tr", "td", "li", "h1", "br", "svg", "div class=comment", "time", "title"]


@given(
    st.lists(st.sampled_from([*(f"<{end}{tag}>" for tag in TAGS for end in ("", "/")), "word ", " ", "\0", "é" * 50]))
)
def test_any_tag_soup_can_be_read(pieces):
    page = read_page("".join(pieces))
    assert page.unreadable is None
    assert "\0" not in page.text
