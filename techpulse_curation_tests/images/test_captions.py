import json
import random

import pytest

from techpulse_curation.images.annotated.wording import LONGEST_CAPTION, is_junk, is_slug, shortened, tidied
from techpulse_curation_tests.images.captioning import annotated

MAIL = "jane.doe@northwind-labs.com"


def page(position=1, url="https://news.test/a", **fields):
    return {"url": url, "position": position, "title": "Chips", "before": "Before.", "after": "After."} | fields


@pytest.mark.parametrize(
    "caption",
    [
        *("image", "Photo 3", "IMG_1234", "DSC01234", "1024x768", "***", "undefined", "Figure 2.", "[object Object]"),
        *("Screen Shot 2024-01-05 at 10.00.00 AM", "No alt text provided for this image", "图片", "{{ post.title }}"),
        *("chip.JPG", "File:Mona Lisa, by Leonardo.jpg", "/uploads/a.png?w=600", "https://a.test/b", "www.a.test"),
        *("Photo: Jane Doe/Getty Images", "(Image credit: Future)", "© 2024 Acme Inc. All rights reserved."),
        *("Photo by Jan van Dam on Unsplash", "Getty Images", "AP Photo/Jeff Chiu", "Source: nvidia.com"),
        *("Click to enlarge", "(Click on the image for a larger version)", "Tap to zoom.", "See adjacent text."),
    ],
)
def test_junk_is_known(caption):
    assert is_junk(tidied(caption))


@pytest.mark.parametrize(
    "caption",
    [
        *("cat", "RTX 4090", "Mona Lisa", "Figure 2: Latency by region", "一只猫坐在桌子上", "Фото: инженеры в цехе"),
        *("Photo: engineers test the chip", "A wafer. (Photo: Reuters)", "The plot, saved as loss.png", "Node.js"),
        *("Source code of the parser", "Copyright claims rose in 2024", "Reuters Building", "Screenshot of Vim"),
        *("The <div> element and Vec<T>", "R&D at AT&T", "A button that says click to enlarge", "Wi-Fi"),
        "Bell Labs, Murray Hill, 1947, via Wikimedia Commons",
    ],
)
def test_a_real_caption_stays_as_it_is(caption):
    assert (tidied(caption), is_junk(caption), is_slug(caption)) == (caption, False, False)


@pytest.mark.parametrize(
    "written",
    [
        "\ufeff Tom\xa0&amp;\n\tJerry’s chip\u200b ",
        "Tom &amp;amp; Jerry&#8217;s chip",
        '<p>Tom &amp; <a href="/j">Jerry</a>’s<br>chip</p>',
        "Enlarge / Tom & Jerry’s chip (click to enlarge)",
    ],
)
def test_a_caption_reads_the_same_however_it_was_written(written):
    assert tidied(written) == "Tom & Jerry’s chip"


def test_any_text_becomes_one_short_line():
    chance = random.Random(1)
    pieces = ["&", "amp;", "&#0;", "&#xD800;", "<p", ">", "</p>", " ", "\n", "\x00", "click to zoom", "a", ".png", "©"]
    for _ in range(200):
        caption = shortened(tidied("".join(chance.choices(pieces, k=chance.choice([1, 5, 30, 3000])))))
        assert caption == " ".join(caption.split())
        assert len(caption.encode().decode()) <= LONGEST_CAPTION
        assert is_junk(caption) or any(map(str.isalpha, caption))


def test_the_input_comes_before_the_printed_caption_and_that_before_alt_text(store):
    pages = [page(alt="A die"), page(url="https://b.test/", caption="The die, enlarged")]
    result = annotated(
        store,
        [
            {"captions": ["image", "A wafer", None, " A  wafer", "golden_retriever"], "pages": pages},
            {"captions": ["IMG_1.jpg"], "pages": pages},
            {"pages": [page(2, caption="Photo: Reuters", alt="A fab")]},
            {"pages": [page(3, alt="new-chip-launch-2")]},
            {"captions": ["Word. " * 1000]},
            {},
        ],
    )
    assert [(row["caption"], row["caption_source"], row["other_captions"]) for row in result.documents] == [
        ("A wafer", "file", ["golden_retriever"]),
        ("The die, enlarged", "caption", []),
        ("A fab", "alt", []),
        (None, None, []),
        (("Word. " * 666).strip(), "file", []),
        (None, None, []),
    ]
    assert [row["edits"] for row in result.ledger] == [*[{"junk_captions": 1}] * 4, {"shortened_captions": 1}, {}]
    required = annotated(store, rules={"caption_words": {"at_least": 1}})
    assert [row["reasons"] for row in required.ledger] == [[], [], [], ["caption_words"], [], ["caption_words"]]


@pytest.mark.parametrize("shard_rows", [1, 100])
def test_an_alt_text_on_several_of_a_pages_pictures_describes_none(store, shard_rows):
    stock = [{"pages": [page(position, alt="Our big review")]} for position in (1, 2, 3)]
    elsewhere = {"pages": [page(url="https://b.test/", alt="Our big review")]}
    sizes = [{"pages": [page(4, alt="A fan")]}] * 3
    shown_often = {"pages": [page(position, alt="A cable") for position in (5, 6, 7)]}
    captions = [
        row["caption"] for row in annotated(store, [*stock, elsewhere, *sizes, shown_often], shard_rows).documents
    ]
    assert captions == [None] * 3 + ["Our big review"] + ["A fan"] * 3 + ["A cable"]


def test_every_column_from_the_crawl_is_redacted_and_each_picture_keeps_its_own(store):
    address, words = f"https://news.test/?to={MAIL}", f"Write to {MAIL}"
    private = {
        "captions": [words, f"Or to {MAIL}"],
        "pages": [page(), page(url=address, title=words, alt=words, caption=words, before=words, after=words)],
        "carried": json.dumps({"author": MAIL}),
        **dict.fromkeys(("url", "canonical_url", "source_id"), address),
    }
    plain = [
        {},
        {"pages": []},
        {"captions": ["A chip", "A die"], "pages": [page(alt="A fab")], "url": "https://a.test"},
    ]
    rows = [*plain, private, *plain]
    result, untouched = annotated(store, rows), annotated(store, redact=False)
    assert repr(result.documents) == repr(untouched.documents).replace(MAIL, "[EMAIL]")
    assert [row["edits"] for row in result.ledger] == [{}] * 3 + [{"redacted_email": 10}] + [{}] * 3
    assert {(each["before"], each["after"]) for row in untouched.documents for each in row["pages"] or ()} == {
        (None,) * 2
    }
    assert annotated(store, redact_except=["email"]).documents == untouched.documents


def test_an_empty_crawl_has_no_captions(store):
    assert annotated(store, []).documents == []
