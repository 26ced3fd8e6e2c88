"""What is content, and what is not."""

import html
import json
from pathlib import Path

import pytest

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.extracted.samples import BODY, ENGLISH, PARAGRAPHS, framed, in_article, prose

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text().splitlines()]
ARTICLE = "\n\n".join(PARAGRAPHS)


def test_the_cases(shell, tmp_path):
    (tmp_path / "in").mkdir()
    for case in CASES:
        name = case.get("file", f"{case['name']}.html")
        (tmp_path / "in" / name).write_bytes((FOLDER / name).read_bytes() if "file" in case else case["html"].encode())
    shell("run", tmp_path / "in", "--crawl", "a", "--until", "extracted")
    names = {row["id"]: Path(row["file"]).stem for row in shell.rows("ledger", "--asset", "raw")}
    texts = {names[row["id"]]: row["text"] for row in shell.rows("cat", "extracted")}
    for case in CASES:
        assert [each for each in case["must_have"] if each not in texts[case["name"]]] == []
        assert [each for each in case["must_not_have"] if each in texts[case["name"]]] == []


@pytest.mark.parametrize(
    "unseen",
    [
        "<span hidden>secret</span>",
        "<span style='color: red; DISPLAY : none !important'>secret</span>",
        "<span style='display:block;visibility:hidden'>secret</span>",
        "<span style='position:absolute;left:-9999px'>secret</span>",
        "<span class='a sr-only'>secret</span>",
        "<a href=x class=screen-reader-text>secret</a>",
        "<span class=any-visually-hidden>secret</span>",
        "<noscript>secret</noscript>",
        "<template>secret</template>",
        "<i class='material-icons'>search</i>",
        "<span class=material-symbols-outlined> arrow_forward </span>",
        "<mat-icon>home</mat-icon>",
        "<span class=icon>chevron_right</span>",
        "<i class=fa>\uf0c1</i>",
        "&shy;&#8203;&#8288;",
    ],
)
def test_what_a_reader_never_sees_stays_out(unseen):
    assert in_article(f"<p>The gate{unseen}way restarts by itself.</p>") == "The gateway restarts by itself."


@pytest.mark.parametrize("hiding", ["hidden", "style='display:none'", "class=d-none"])
@pytest.mark.parametrize("sentences", [1, 30])
def test_a_hidden_block_stays_out_however_long(hiding, sentences):
    assert in_article(f"<div {hiding}><p>{prose(1, sentences)}</p></div>") == ""


@pytest.mark.parametrize(
    "shown",
    [
        "<p class='hidden md:block'>{}</p>",
        "<p hidden=until-found>{}</p>",
        "<p>{}<span class=icon-label></span></p>",
        "<div role=tabpanel hidden><p>{}</p></div>",
        "<details><p>{}</p></details>",
    ],
)
def test_what_a_wide_screen_or_a_click_shows_stays(shown):
    assert in_article(shown.format(prose(1, 2))) == prose(1, 2)


@pytest.mark.parametrize(
    "holder",
    [
        "<div style='display:none'>{}</div><p>Loading…</p>",
        "<div><div hidden><div class=hidden>{}</div></div></div>",
        "<main style='visibility:hidden'>{}</main>",
        "<noscript>{}</noscript>",
        "<article><video></video><footer>{}</footer></article>",
        "<footer>{}</footer>",
        f"<div id=wrap style='visibility:hidden'><h2>News</h2>{{}}<p>{prose(1, 40)}</div><div>{prose(2, 4)}</div>",
        "<nav><a href=/>Home</a>{}",
    ],
)
def test_the_main_content_stays_wherever_it_is(holder):
    assert ARTICLE in read_page(framed(holder.format(BODY))).text


def test_a_body_that_a_script_reveals_stays():
    assert read_page(f"<body style='display:none'>{BODY}").text == ARTICLE


def linked_data(value):
    return f"<script type='application/ld+json'>{json.dumps(value).replace('</', '<' + chr(92) + '/')}</script>"


@pytest.mark.parametrize("body", [ARTICLE, ARTICLE.replace("\n\n", "\r\n"), BODY, html.escape(BODY)])
@pytest.mark.parametrize("shown", ["<div id=root></div>", f"<h1>A faster compiler</h1><p>{PARAGRAPHS[0][:60]}…</p>"])
def test_an_article_is_found_in_linked_data(body, shown):
    head = linked_data({"@graph": [{"@type": "WebSite"}, {"@type": ["NewsArticle"], "articleBody": body}]})
    page = read_page(framed(shown, head=head))
    assert (page.text, page.page_kind) == (ARTICLE, "article")


def test_the_page_is_preferred_to_its_linked_data():
    head = linked_data({"@type": "Article", "articleBody": ENGLISH})
    assert read_page(framed(f"<article>{BODY}</article>", head=head)).text == ARTICLE


@pytest.mark.parametrize("label", ["Advertisement", "ADVERTISEMENT - Continue reading below", "Anzeige"])
@pytest.mark.parametrize("advert", ["<div class=ad-slot><span>{}</span></div>", "<p>{}</p>"])
def test_an_article_is_joined_around_advertisements(advert, label):
    pieces = (f"<section><div class=text><p>{each}</p></div></section>" for each in PARAGRAPHS)
    assert read_page(framed(f"<main>{advert.format(label).join(pieces)}</main>")).text == ARTICLE


def test_a_fragment_is_all_content():
    links = "<p><a href=a>The manual</a></p><ul><li><a href=b>One</a><li><a href=c>Two</a></ul>"
    fragment = f"{links}<p>{ENGLISH}<p>{ENGLISH}<div class=comment>Please share this.</div><footer>By me</footer>"
    assert (
        read_page(fragment).text
        == f"The manual\n\n- One\n- Two\n\n{ENGLISH}\n\n{ENGLISH}\n\nPlease share this.\n\nBy me"
    )


@pytest.mark.parametrize(
    "closing",
    [
        "<p>Sign up for our newsletter, and get the week's best stories every Friday morning.</p>",
        "<p>If you enjoyed this post, please share it with your friends.</p><p>Follow us on Twitter and Facebook.</p>",
        "<p>© 2026 Example Media. This material may not be rewritten or passed on.</p>",
        "<p>Copyright 2026 Example Media.</p>",
        "<h3>About the author</h3><p>The author has written about compilers for ten years, and lives by the sea.</p>",
        "<div class=author-box><p>The author has written on compilers for ten years, and lives by the sea.</p></div>",
        "<p><b>Related articles:</b></p><ul><li><a href=a>A faster linker</a> is on its way, and here is why.</ul>",
        "<p>Read more: <a href=a>A faster linker</a> is on its way, and its authors tell us why.</p>",
        "<p>Abonnieren Sie unseren Newsletter, damit Sie keine Neuigkeit mehr verpassen.</p>",
        "<h2>Comments</h2>",
        "<p>Enjoyed this post? Subscribe to my feed.</p><p>Copyright Example Inc. 2012</p>",
        "<p><a href=a>Our rooms</a> | <a href=b>Contact us</a></p><p><a href=#top>Top of page</a></p>",
        "<table class=navbox><tr><th>Compilers<td>Quick ones, slow ones, and those that were never finished</table>",
        "<p>This page was last updated on 4 March 2026.</p>",
    ],
)
def test_closing_boilerplate_goes(closing):
    assert read_page(framed(f"<article>{BODY}{closing}</article>")).text == ARTICLE


@pytest.mark.parametrize(
    "ending",
    [
        "Clients subscribe to a topic, and the broker then shares each message among them.",
        "The copyright in the old code stays with the university, which has agreed to the change.",
        "Last modified time is kept in the inode.",
        "(c) 2048 bytes are reserved for each task.",
        "To get the newsletter module working, set the host in its settings.",
        "Related work on linkers has shown much the same, although the gains there were smaller.",
    ],
)
def test_an_ending_that_only_sounds_like_boilerplate_stays(ending):
    assert read_page(framed(f"<article>{BODY}<p>{ending}</p></article>")).text.endswith(ending)


def test_the_toolbar_of_the_internet_archive_goes():
    toolbar = f"<div id=wm-ipp-base style='display:block'><p>{ENGLISH}</p></div><div id=wm-ipp-print>The archive</div>"
    assert read_page(f"<body>{toolbar}<p>A short page.</p>").text == "A short page."


SECTIONS = "".join(f"<li><a href=#{word}>How to {word} it</a>" for word in ("install", "set up", "start", "stop"))


@pytest.mark.parametrize(
    "signpost",
    [
        "<p><b>Related:</b> <a href=/a>The fifteen oddest compilers of the year</a></p>",
        "<p>Lesen Sie auch: <a href=/a>Die fünfzehn seltsamsten Übersetzer des Jahres</a></p>",
        f"<h2>Table of contents</h2><ul>{SECTIONS}</ul>",
    ],
)
def test_a_signpost_amid_the_text_goes(signpost):
    assert in_article(signpost) == ""


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<h2>Speed</h2><h2>Speed</h2>", "## Speed"),
        ("<ul><li><span>•</span>It is quick.<li>• It is small.</ul>", "- It is quick.\n- It is small."),
        ("<p>js</p><pre class=language-js>run();</pre>", "```js\nrun();\n```"),
        ("<p>Or:</p><pre class=language-js>run();</pre>", "Or:\n\n```js\nrun();\n```"),
    ],
)
def test_nothing_is_said_twice(markup, text):
    assert in_article(markup) == text


@pytest.mark.parametrize("heading", ["Recommended", "Share with other threads", "Like this:"])
def test_a_last_section_that_only_sounds_like_links_stays(heading):
    assert read_page(framed(f"<article>{BODY}<h2>{heading}</h2><p>{prose(1, 1)}</article>")).text.endswith(prose(1, 1))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("one&#13;two&#xD;é", "one two é"),
        ("<div>one <div hidden>secret</div>two</div>", "one two"),
        ("<p>Take <span>1</span><span class=sr-only>/</span><span>2</span> of it", "Take 1/2 of it"),
        ("<p>Set <my-tip><my-word>this</my-word></my-tip> here", "Set this here"),
        ("<div>Click <button>OK</button> to go on</div>", "Click OK to go on"),
        ("<p>It takes <del>10</del><ins>20</ins> s", "It takes 10 20 s"),
    ],
)
def test_words_are_neither_joined_nor_parted(markup, text):
    assert read_page(markup).text == text


@pytest.mark.parametrize("disguise", ["<svg><title>An icon</title></svg>", "<!-- <body> -->"])
def test_a_fragment_stays_one_whatever_it_mentions(disguise):
    assert read_page(disguise + BODY).page_kind is None


def test_a_post_in_linked_data_may_have_inline_markup():
    head = linked_data({"@type": "DiscussionForumPosting", "text": ARTICLE.replace("graph", "<code>graph</code>")})
    assert read_page(framed("", head=head)).text == ARTICLE.replace("graph", "`graph`")
