import pyarrow as pa
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import techpulse_curation as tp
from techpulse_curation.core import Batch
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.images.schema import EXTRACTED
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.images.drawing import chart, photo, screenshot
from techpulse_curation_tests.images.runs import curate, reasons
from techpulse_curation_tests.support import commit, run_stage

PHOTO = photo(1)
VERDICTS = {
    "photo.jpg": (PHOTO, []),
    "small.jpg": (PHOTO.resize((200, 200)), []),
    "chart.png": (chart(1), []),
    "sparse chart.png": (chart([1, 2], size=(1000, 700)), []),
    "dim terminal.png": (ImageEnhance.Brightness(screenshot(["$ ls", "notes.txt"])).enhance(0.25), []),
    "two lines.png": (screenshot(2, (1500, 110)), []),
    "long page.png": (screenshot(2, (300, 2400)), []),
    "blurred.jpg": (PHOTO.filter(ImageFilter.GaussianBlur(4)), ["blurred"]),
    "dark.jpg": (ImageEnhance.Brightness(PHOTO).enhance(0.2), ["underexposed"]),
    "pale.jpg": (PHOTO.point(lambda level: 205 + level // 5), ["overexposed"]),
    "blank.png": (Image.new("RGB", (400, 300), "#88f"), ["blank"]),
    "icon.png": (chart(1).resize((128, 128)), ["icon"]),
    "advert.png": (screenshot(2, (970, 250)), ["banner"]),
    "strip.jpg": (photo(1, (900, 150)), ["odd_shape"]),
    "pixel.gif": (Image.new("P", (1, 1)), ["blank", "icon", "too_small", "tracking_pixel"]),
}


def test_each_fault_has_its_reason_and_photo_rules_spare_graphics(store):
    result = curate(store, {name: picture for name, (picture, _) in VERDICTS.items()}, "filtered")
    assert reasons(result) == {name: wanted for name, (_, wanted) in VERDICTS.items()}
    signals = {row["source_id"]: row["signals"] for row in result.ledger}
    assert (signals["chart.png"]["sharpness"], signals["photo.jpg"]["aspect_ratio"]) == (None, 1.333)


@tp.signal
def redness(document):
    return document.image.getpixel((0, 0))[0] if document.content.startswith(b"\x89PNG") else document.width


@tp.edit
def shouted(document):
    return "!"


def test_own_signals_see_the_picture_and_rules_read_any_column(store):
    pictures = {"a.png": chart(1), "b.png": screenshot(1), "c.jpg": PHOTO}
    rules = {"redness": {"at_least": 100}, "kind": {"one_of": ["graphic"]}}
    result = curate(store, pictures, "filtered", filtered={"steps": [f"{__name__}:redness"], "rules": rules})
    assert reasons(result) == {"a.png": [], "b.png": ["redness"], "c.jpg": ["kind"]}
    with pytest.raises(UserError, match="shouted edits a text, and a picture has none"):
        curate(store, pictures, "filtered", filtered={"steps": [f"{__name__}:shouted"]})


@pytest.fixture
def judged(store):
    """The reasons of pictures on several hosts, under some settings of the pictures' recipe."""
    shown = {
        "plain": ("https://cdn.example/1", ["https://news.example/a"], None),
        "own host": ("https://img.spam.example/2", ["https://news.example/a"], None),
        "second page": ("https://cdn.example/3", ["https://news.example/a", "https://spam.example/b"], None),
        "refused": ("https://cdn.example/4", ["https://news.example/c"], "a page that shows it says noai"),
    }
    decoded = {"width": 300, "height": 300, "format": "png", "frames": 1, "kind": "graphic", "measurements": {"ink": 1}}
    rows = [
        {"id": name, "source_id": name, "crawl": "a", "url": url, "opt_out": refusal}
        | {"pages": [{"url": each} for each in pages], **decoded}
        for name, (url, pages, refusal) in shown.items()
    ]
    commit(store, "images/extracted", "a", EXTRACTED, [lambda: [Batch(pa.Table.from_pylist(rows, EXTRACTED))]])

    def judge(**keys):
        settings = {f"images.filtered.{key}": value for key, value in keys.items()}
        found = reasons(run_stage(Crawl(IMAGES, "a", settings=settings).job("filtered", store)))
        return {name: each for name, each in found.items() if each}

    return judge


def test_opt_outs_and_hosts_hold_for_a_picture_and_for_each_of_its_pages(judged, tmp_path):
    blocked = {"own host": ["blocked_host"], "second page": ["blocked_host"]}
    assert judged() == {"refused": ["opt_out"]}
    assert judged(opt_out=False, blocked_hosts=["spam.example"]) == blocked
    (tmp_path / "hosts.txt").write_text("spam.example\n")
    assert judged(opt_out=False, blocked_hosts_file=str(tmp_path / "hosts.txt")) == blocked
    assert judged(allowed_hosts=["spam.example"]) == {"plain": ["unlisted_host"], "refused": ["unlisted_host"]}


def test_the_hosts_that_the_crawls_text_recipe_blocks_are_blocked_for_its_pictures(judged, store):
    judged()
    Crawl(TEXT, "a", settings={"extracted.blocked_hosts": ["spam.example"]}).save(store)
    stored = store.current("images/filtered", "a")
    assert str(why_stale(Crawl(IMAGES, "a").job("filtered", store), stored, deep=False)).startswith("the text recipe")
    assert judged() == {"own host": ["blocked_host"], "second page": ["blocked_host"], "refused": ["opt_out"]}
