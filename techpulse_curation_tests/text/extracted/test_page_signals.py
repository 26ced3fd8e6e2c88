import pytest

from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation_tests.text.extracted.samples import BODY, ENGLISH, GERMAN, PYTHON, extract, framed, prose
from techpulse_curation_tests.text.extracted.test_content import linked_data

BY_SA = "https://creativecommons.org/licenses/by-sa/4.0/"


@pytest.mark.parametrize(
    ("markup", "author"),
    [
        ("<meta name=author content=' By  The Build Team'>", "The Build Team"),
        ("<meta name=citation_author content=One><meta name=citation_author content=Two>", "One, Two"),
        (linked_data({"author": [{"name": "R&amp;D"}, "Support"]}), "R&D, Support"),
        (linked_data({"@graph": [{"author": {"@id": "#a"}}, {"@id": "#a", "name": "Editors"}]}), "Editors"),
        ("<a rel=author href=/a><span>Editors</span></a>", "Editors"),
        ("<meta property=article:author content='https://social.example/a'>", None),
        ("<meta name=author content='desk@example.com'>", None),
        (linked_data({"author": {"name": [5]}, "@type": {}}), None),
        ("<script type='application/ld+json'>" + "[" * 100_000 + "</script>", None),
        ("<div itemprop=author><span>Posted by</span> <span itemprop=name>editors</span></div>", "editors"),
        ("<p class=byline><span>Compilers</span> <span>By The Build Team</span></p>", "The Build Team"),
        ("<a rel='external author' href=/a>View all posts</a>", None),
        ("<div class=comment><b itemprop=author>A Reader</b> Thanks.</div>", None),
    ],
    ids=range(13),
)
def test_the_author_is_a_name(markup, author):
    assert read_page(framed(BODY + markup)).page_author == author


@pytest.mark.parametrize(
    ("markup", "licence"),
    [
        (f"<link rel=license href='{BY_SA}'>", "cc-by-sa"),
        (
            "<footer><a rel='noopener license' href='//creativecommons.org/licenses/by-nc-nd/3.0/de'>x</a>",
            "cc-by-nc-nd",
        ),
        ("<footer>Text is under <a href='http://creativecommons.org/publicdomain/zero/1.0/'>CC0</a></footer>", "cc0"),
        (linked_data({"license": {"url": "https://opensource.org/licenses/MIT"}}), "mit"),
        ("<meta name=DC.rights content='Creative Commons Attribution-NonCommercial 4.0'>", "cc-by-nc"),
        ("<meta name=license content='CC BY 4.0'>", "cc-by"),
        ("<link rel=license href=/terms>", "other"),
        (f"<figure><figcaption>A harbour, <a href='{BY_SA}'>CC BY-SA</a></figcaption></figure>", None),
        (f"<figure><figcaption>A harbour, <a rel=license href='{BY_SA}'>CC BY-SA</a></figcaption></figure>", None),
        (f"<p>We wrote about <a href='{BY_SA}'>a popular licence</a> last year.</p>{BODY}", None),
        ("<meta name=copyright content='Example Media'>", None),
        ("<meta name=copyright content='MIT Press Office'>", None),
        ("<meta name=license content='Creative Commons Attribution 3.0 Non-Commercial'>", "cc-by-nc"),
        ("<footer><a rel=license href=/licence>CC BY-SA 4.0</a></footer>", "cc-by-sa"),
        (
            "<footer>Text is available under the <a href=/a>Creative Commons Attribution-ShareAlike License</a>",
            "cc-by-sa",
        ),
        ("<footer>User contributions are licensed under CC BY-SA 4.0.</footer>", "cc-by-sa"),
        ("<p>The model's weights are licensed under CC BY-NC 4.0.</p>", None),
    ],
    ids=range(17),
)
def test_the_licence_is_the_one_declared_for_the_page(markup, licence):
    assert read_page(framed(BODY + markup)).page_licence == licence


POSTS = "".join(
    f"<div class=post><div class=user><a href=/u>user{number}</a></div>"
    f"<div class=message>{prose(number, 2)}</div></div>"
    for number in range(6)
)
MANUAL = f"<section><h2>walk</h2><p>Call <code>walk</code> so. {ENGLISH}</p><pre>{PYTHON}</pre></section>" * 4
PRODUCT = (
    "<div class=product><h1>A router</h1><div class=price>$49</div><form class=cart><select></select>Add to cart</form>"
    f"<div class=product-description>{ENGLISH}</div></div>"
)


@pytest.mark.parametrize(
    ("url", "markup", "kind"),
    [
        ("/2026/01/a-faster-compiler-for-all", f"<article><h1>A faster compiler</h1>{BODY * 3}</article>", "article"),
        ("/forum/7", POSTS, "thread"),
        ("/docs/api/tree", f"<div class=document>{MANUAL}</div>", "documentation"),
        ("/products/router", linked_data({"@type": "Product"}) + PRODUCT, "product"),
    ],
    ids=range(4),
)
def test_the_kind_of_page(url, markup, kind):
    assert read_page(framed(markup), f"https://example.com{url}").page_kind == kind


def test_rules_can_use_the_signals_and_a_column_keeps_its_name(store):
    rows = [{"html": framed(BODY, head=f"<link rel=license href={BY_SA}>")}, {"html": framed(BODY)}, {"text": ENGLISH}]
    rows = [row | {"carried": '{"licence": "mine"}'} for row in rows]
    rules = {"page_licence": {"one_of": ["cc-by-sa"]}, "licence": {"one_of": ["mine"]}}
    assert [row["reasons"] for row in extract(store, rows, rules=rules).ledger] == [
        [],
        ["page_licence"],
        ["page_licence"],
    ]


FOREIGN = f"<html lang=de-AT><link rel=canonical href=https://a.example/b><body>{f'<p>{GERMAN}</p>' * 20}"


def test_a_page_in_an_unwanted_language_is_refused_before_its_text_is_sought(store):
    mislabelled = FOREIGN.replace(GERMAN, ENGLISH)
    rows = [{"html": html} for html in (FOREIGN, f"{FOREIGN}<article>{BODY}</article>", mislabelled)]
    refused, mixed, english = extract(store, rows).ledger
    assert (refused["reasons"], refused["signals"]["language"]) == (["language"], "de")
    assert (refused["detail"], refused["canonical_url"]) == ("its main text was not sought", "https://a.example/b")
    assert (mixed["detail"], english["reasons"]) == (None, [])

    wanted = extract(store, rows, languages=["de"])
    assert wanted.ledger[0]["detail"] is None
    assert GERMAN in wanted.documents[0]["text"]
