import gzip
import json
import random
from xml.sax.saxutils import escape

import orjson
import pytest

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.raw.samples import drops, payloads

ARTICLE = '<p>Café one.</p><pre><code class="language-c">if (a &lt; b)\n    go();</code></pre><p>Two &amp; three.</p>'
TEXT = "Café one.\n\n```c\nif (a < b)\n    go();\n```\n\nTwo & three."
CONTENT = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
ATOM = "http://www.w3.org/2005/Atom"


def rss(*items, start='<?xml version="1.0"?>'):
    head = f'<rss version="2.0" {CONTENT}><channel><title>Site</title><link>https://site.test/blog/</link>'
    return f"{start}\n{head}\n{''.join(items)}</channel></rss>\n"


def item(description, more=""):
    return f"<item>{more}<description>{description}</description></item>\n"


def texts(result):
    return [each["text"] or read_page(each["html"]).text for each in result.documents]


FEEDS = {
    "RSS 2.0": rss(
        item(
            "Summary",
            "<title>Vec&lt;T&gt; &amp; co</title><link>one</link><pubDate>Tue, 05 Mar 2024 23:30:00 -0500</pubDate>"
            f"<content:encoded><![CDATA[{ARTICLE}]]></content:encoded>",
        )
    ),
    "RSS 0.91": '<!DOCTYPE rss PUBLIC "-//Netscape Communications//DTD RSS 0.91//EN" "rss.dtd">'
    '<rss version="0.91"><channel><item><title>Vec&lt;T&gt; & co</title><link>https://site.test/blog/one</link>'
    f"<pubDate>5 Mar 24 23:30 EST</pubDate><description>{escape(ARTICLE).replace('é', '&eacute;')}</description>"
    "</item></channel></rss>",
    "RSS 1.0": '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><items><rdf:Seq/></items></channel><item rdf:about="x">'
    "<title>Vec&lt;T&gt; &amp; co</title><link>https://site.test/blog/one</link>"
    f"<dc:date>2024-03-05T23:30:00-05:00</dc:date><description>{escape(ARTICLE)}</description></item></rdf:RDF>",
    "Atom": f'<feed xmlns="{ATOM}" xml:base="https://site.test/"><entry xml:base="blog/"><link rel="edit" href="e"/>'
    '<link href="one"/><title>Vec&lt;T&gt; &amp; co</title><updated>2025-01-01T00:00:00Z</updated>'
    "<published>2024-03-05T23:30:00-05:00</published><summary>Summary</summary>"
    f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{ARTICLE}</div></content></entry></feed>',
    "Atom with a prefix": f'<a:feed xmlns:a="{ATOM}"><a:link rel="self" href="https://site.test/blog/atom"/><a:entry>'
    '<a:link href="one"/><a:title type="html">&lt;b>Vec&amp;lt;T&amp;gt;&lt;/b> &amp;amp; co</a:title>'
    f'<a:updated>2024-03-05T23:30:00-05:00</a:updated><a:content type="html">{escape(ARTICLE)}</a:content>'
    "</a:entry></a:feed>",
    "JSON Feed": json.dumps(
        {
            "version": "https://jsonfeed.org/version/1.1",
            "feed_url": "https://site.test/blog/feed.json",
            "items": [
                {
                    "id": 1,
                    "url": "one",
                    "title": "Vec<T> & co",
                    "summary": "Summary",
                    "content_html": ARTICLE,
                    "date_published": "2024-03-05T23:30:00-05:00",
                }
            ],
        }
    ),
}


@pytest.mark.parametrize("kind", FEEDS)
def test_each_kind_gives_the_same_article(read, kind):
    result = read("feed", FEEDS[kind])
    (document,) = result.documents
    assert (document["title"], document["url"]) == ("Vec<T> & co", "https://site.test/blog/one")
    assert document["date"] == "2024-03-05T23:30:00-05:00"
    assert texts(result) == [TEXT]
    assert [row["position"] for row in result.ledger] == ["entry 1"]


@pytest.mark.parametrize(
    ("encoding", "word"), [("ISO-8859-1", "Café"), ("windows-1251", "Привет"), ("Shift_JIS", "表示"), ("UTF-16", "é")]
)
def test_a_declared_encoding_comes_before_the_recipe(read, encoding, word):
    feed = rss(item(word), start=f'<?xml version="1.0" encoding="{encoding}"?>')
    assert payloads(read("a.xml.gz", gzip.compress(feed.encode(encoding)), encoding="koi8-r")) == [word]


def test_all_of_an_entry_is_content(read):
    contents = [
        "One <b>two</b>.\n\nThree.<pre>a\n\nb</pre>",
        "Plain &amp; simple.\n\nVec<T>",
        "<html><head><title>No</title></head><body><nav>Parts</nav><main><p>Share this.</p></main><aside>Note</aside>",
        "<p>Write </item><item> last.</p>",
    ]
    assert texts(read("a.rss", rss(*(item(f"<![CDATA[{each}]]>") for each in contents)))) == [
        "One two.\n\nThree.\n\n```\na\n\nb\n```",
        "Plain & simple.\n\nVec<T>",
        "Parts\n\nShare this.\n\nNote",
        "Write last.",
    ]


def test_what_is_carried(read):
    more = "<guid>17</guid><category>rust</category><pubDate>01/02/2024</pubDate>"
    result = read("a.xml", rss(item("Words", more)))
    (document,) = result.documents
    assert (document["source_id"], document["url"], document["date"]) == ("17", None, None)
    assert orjson.loads(document["carried"]) == {"date": "01/02/2024", "tags": ["rust"]}
    assert dict(result.ledger[0]["edits"]) == {"ambiguous_date": 1}


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (item("a <b>c"), "unreadable"),
        (item("<![CDATA[open"), "unreadable"),
        ("<item><description>open</description>", "unreadable"),
        ("<description>no start</description></item>", "unreadable"),
        (item("\udcff"), "unreadable"),
        ("<item/>", "empty"),
        (item("long " * 20_000), "too_large"),
    ],
    ids=lambda each: ascii(each[:30]),
)
@pytest.mark.parametrize("after", ["two", "<![CDATA[two]]>"])
def test_a_broken_entry_spares_the_others(read, broken, reason, after):
    feed = rss(item("one"), broken, item(after), item("three")).encode(errors="surrogateescape")
    result = read("a.xml", feed, max_record_bytes=70_000)
    assert (payloads(result), drops(result)) == (["one", "two", "three"], [("entry 2", reason)])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["xml", "json"])
def test_a_cut_is_one_ledger_row_wherever_it_falls(read, form):
    words = [f"word{number}" for number in range(5)]
    items = [{"id": each, "content_text": each} for each in words]
    feed = json.dumps({"version": "https://jsonfeed.org/version/1", "items": items})
    feed, end = (feed, '"}') if form == "json" else (rss(*map(item, words)).rstrip(), "</item>")
    for cut in (*random.Random(2).sample(range(feed.index("word2"), len(feed) - 1), 6), feed.rindex(end) + len(end)):
        result, whole = read(f"{cut}.{form}", feed[:cut]), feed[:cut].count(end)
        assert (payloads(result), drops(result)) == (words[:whole], [(f"entry {whole + 1}", "unreadable")])


def test_no_entity_is_expanded(read, tmp_path):
    (secret := tmp_path / "own.txt").write_text("from the disk")
    start = f'<!DOCTYPE rss [<!ENTITY own "expanded"><!ENTITY file SYSTEM "{secret.as_uri()}">]>'
    assert payloads(read("a.xml", rss(item("&own; &file;"), start=start))) == ["&own; &file;"]


def test_rows_that_mention_a_feed_stay_rows(read):
    row = {"text": FEEDS["JSON Feed"], "feed": {"version": "https://jsonfeed.org/version/1"}}
    assert payloads(read("a.jsonl", json.dumps(row))) == [row["text"]]
