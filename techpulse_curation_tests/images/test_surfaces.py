"""Takedowns, `explain` and the browser, on a crawl of pages and their pictures."""

import io
import shutil

import pytest
from PIL import Image

import techpulse_curation as tp
from techpulse_curation.errors import UserError
from techpulse_curation.store.tombstones import Tombstone, tombstones
from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.images.drawing import folder_of
from techpulse_curation_tests.images.newsroom import (
    CONTACT,
    FRONT,
    OTHER,
    PICTURES,
    STORY,
    Newsroom,
    address,
    page,
    write_warc,
)

INTERLEAVED = {"images.exported.interleaved": True, "classified.keep_domains": [], "classified.min_quality": "Low"}


@pytest.fixture(scope="module")
def warc(tmp_path_factory):
    return write_warc(tmp_path_factory.mktemp("site") / "site.warc")


@pytest.fixture(scope="module")
def site(warc):
    """Only its pictures are curated."""
    (room := Newsroom(warc.parent / "pictures")).run(warc)
    return room


@pytest.fixture(scope="module")
def whole_site(warc):
    (room := Newsroom(warc.parent / "both")).run(warc, pipelines=("images", "text"), **INTERLEAVED)
    return room


def copy_of(room, tmp_path):
    return Newsroom(shutil.copytree(room.location, tmp_path / "store"))


def names(documents):
    return {each.url.rpartition("/")[2] for each in documents}


@pytest.mark.parametrize(
    ("target", "keep_copies", "taken"),
    [
        (FRONT, False, {"shared.jpg"}),
        (STORY + "/?utm_source=mail", False, {"lead.jpg", "small-lead.jpg", "shared.jpg", "chart.png"}),
        (STORY, True, {"lead.jpg", "shared.jpg", "chart.png"}),
        ("example.org", True, {"small-lead.jpg", "alone.jpg", "cut.jpg"}),
        (address("small-lead.jpg"), False, {"lead.jpg", "small-lead.jpg"}),
    ],
)
def test_a_dry_run_names_the_pictures_of_a_page_or_the_copies_of_a_picture(site, target, keep_copies, taken):
    assert names(site.forget(target, keep_copies=keep_copies, dry_run=True).reach.documents) == taken
    assert site.pictures() == set(PICTURES)


@pytest.mark.slow
def test_a_pages_pictures_go_stay_out_and_return_once_that_is_lifted(site, warc, tmp_path):
    room, left = copy_of(site, tmp_path), {"alone.jpg", "cut.jpg"}
    assert room.holding("file lead has")
    assert "the same picture files" in repr(room.forget(STORY))
    assert (room.pictures(), room.stale()) == (left, [])
    for trace in ("file lead has", "file shared has", "mark of page1", PICTURES["lead.jpg"][-300:]):
        assert room.holding(trace) == []
    room.run(folder_of(tmp_path / "later", PICTURES), "b", until="raw")
    assert room.pictures() == left
    room("forget", "--lift", STORY)
    room.refresh()
    assert room.pictures() == set(PICTURES)


@pytest.mark.slow
def test_forgetting_an_article_takes_its_pictures_and_its_interleaved_text(whole_site, tmp_path):
    room = copy_of(whole_site, tmp_path)
    assert any(path.startswith("images/exported") for path in room.holding("mark of page2"))
    room.forget(room.json("explain", OTHER)[0]["id"], keep_copies=True)
    assert (room.pictures(), room.stale()) == ({"lead.jpg", "shared.jpg", "chart.png"}, [])
    assert room.holding("mark of page2") == room.holding("file alone has") == []
    assert any(path.startswith("images/exported") for path in room.holding("mark of page1"))


@pytest.mark.slow
def test_forgetting_a_picture_spares_its_page_and_the_pages_other_pictures(whole_site, tmp_path):
    room = copy_of(whole_site, tmp_path)
    room.forget(room.json("explain", address("lead.jpg"))[0]["source_id"])
    assert room.pictures() == set(PICTURES) - {"lead.jpg", "small-lead.jpg"}
    assert STORY in [row["url"] for row in room.rows("cat", "exported")]
    assert not any(each.lacks_sketches for each in tombstones(room.store))


@pytest.mark.slow
def test_a_saved_page_leads_to_its_pictures_whether_or_not_it_states_an_address(tmp_path):
    pages = {
        "plain.html": page(1, ["lead.jpg"], source=str),
        "stated.html": page(2, ["alone.jpg"], f'<link rel="canonical" href="{OTHER}">', source=str),
    }
    files = {name: PICTURES[name] for name in ("lead.jpg", "alone.jpg", "chart.png")}
    folder = folder_of(tmp_path / "saved", files | {name: html.encode() for name, html in pages.items()})
    (room := Newsroom(tmp_path / "store")).run(folder, pipelines=("text", "images"), until="raw")
    assert [row["source_id"] for row in room.json("explain", "stated.html")[0]["shows"]] == ["alone.jpg"]
    room.forget(*pages)
    assert room.pictures() == {"chart.png"}


def test_containing_searches_captions_and_the_words_around_them(site):
    store = tp.Store(site.location)
    assert names(store.containing("FILE  shared has").documents) >= {"shared.jpg"}
    assert names(store.containing("mark of page0").documents) == {"shared.jpg"}
    assert len(store.containing(CONTACT).documents) == len(PICTURES)


def test_explain_goes_from_a_page_to_its_pictures_and_back(site):
    (row,) = site.json("explain", STORY)
    assert [each["url"] for each in row["shows"]] == list(map(address, ["lead.jpg", "shared.jpg", "chart.png"]))
    assert site.json("explain", address("shared.jpg"))[0]["shown_on"] == [FRONT, STORY]
    assert "Out: dropped by images/extracted (truncated)." in site("explain", OTHER).out


@pytest.mark.slow
def test_a_record_that_both_pipelines_saw_has_the_story_of_the_one_that_read_it(whole_site):
    for url, first in ((STORY, "raw"), (address("small-lead.jpg"), "images/raw")):
        story = whole_site.json("explain", url)
        assert [row["asset"] for row in story if row["asset"].endswith("raw")] == [first]
        assert whole_site.json("explain", story[0]["id"]) == whole_site.json("explain", story[0]["source_id"]) == story
    assert story[-1]["survivor"][-1]["asset"] == "images/exported"
    visit = Visitor(whole_site)
    assert len(visit.story(STORY).css("#shows img")) == 3
    assert [label for label, _ in visit("/crawls/a").links(".pipelines a")] == ["Text", "Images"]
    query = 'select count(*) as n from "images/raw" join raw on "images/raw".canonical_url = raw.url'
    assert tp.Store(whole_site.location).sql(query).to_pylist() == [{"n": len(PICTURES)}]


def test_questions_go_to_the_pipeline_that_has_run(site):
    assert "Curation report on images" in site.store.files.local_folder.joinpath(site("report").out.strip()).read_text()
    assert site.json("whatif", "--set", "images.filtered.min_long_side=500")["images/filtered"]["newly_dropped"] == 4
    assert "has not been run through the pipeline text" in site.refusal("diff", "a", "--pipeline", "text")
    assert "one pipeline at a time" in site.refusal(
        "whatif", "--set", "filtered.min_words=1", "--set", "images.filtered.min_long_side=1"
    )


def test_a_run_of_text_on_pictures_names_the_other_pipeline(tmp_path):
    room, folder = Newsroom(tmp_path / "store"), folder_of(tmp_path / "in", PICTURES)
    hint = "`--pipeline images` reads pictures, of which the input has 6"
    assert room.run(folder, pipelines=("text",), until="raw").advice == [f"{hint}."]
    (folder / "metadata.jsonl").write_text('{"file_name": "lead.jpg", "caption": "A scene"}\n')
    with pytest.raises(UserError, match=hint):
        room.run(folder, "b", pipelines=("text",), until="raw")


def test_the_gallery_shows_each_picture_and_a_copy_beside_its_survivor(site):
    visit = Visitor(site)
    gallery = visit(dict(visit("/").links())["Pictures"])
    assert gallery.names == list(PICTURES)
    assert "320 × 240 · photo · JPEG" in gallery.text()
    answers = [visit.client.get(each.attributes["src"], follow_redirects=True) for each in gallery.css(".thumbnail")]
    assert [each.mimetype for each in answers] == ["image/jpeg"] * 6 + ["image/svg+xml"]
    assert [Image.open(io.BytesIO(each.data)).size for each in answers[3:5]] == [(280, 210), (320, 240)]
    assert visit("/documents", q="file chart").names == ["chart.png"]


@pytest.mark.slow
def test_no_page_shows_personal_data_or_the_words_around_a_picture(site):
    visit = Visitor(site)
    story = visit.story(address("cut.jpg"))
    assert (story.text("#captions dd"), story.links("#pages a")[0][0]) == (
        "What the file cut has to show, says [EMAIL]",
        "Page 2",
    )
    addresses = ("/documents", "/documents.jsonl", "/documents.csv", "/crawls/a", "/rule?signal=long_side", "/audit")
    for shown in (story, visit.story(address("small-lead.jpg")), visit.story(STORY), *map(visit, addresses)):
        assert CONTACT not in shown.html
        assert "mark of page" not in shown.html


def test_a_takedown_hides_a_pages_pictures_before_it_has_deleted_them(site, tmp_path):
    room = copy_of(site, tmp_path)
    Tombstone(target=STORY, urls=frozenset([STORY])).save(room.store)
    visit, shared = Visitor(room), room.json("explain", address("shared.jpg"))[0]["id"]
    assert visit("/documents", stored=1).names == ["small-lead.jpg", "alone.jpg", "cut.jpg"]
    visit(f"/media/picture/{shared}", 404, asset="images/raw")
