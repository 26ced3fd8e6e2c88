"""Articles with their pictures in place. The texts here are model-written."""

import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import techpulse_curation as tp
from techpulse_curation.core import Section, Step
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.images.exported import articles
from techpulse_curation.images.exported.placing import Showing, offsets
from techpulse_curation.images.schema import ANNOTATED
from techpulse_curation.operations.publish import deliver, destination_at
from techpulse_curation.operations.removal.forget import Takedown
from techpulse_curation.publish.interleaved import encode_rows, interleaved_faults
from techpulse_curation.store import Storage
from techpulse_curation.text.schema import RAW
from techpulse_curation_tests.images.drawing import folder_of, photo
from techpulse_curation_tests.images.test_exported import (
    JPEG,
    PNG,
    contents,
    export,
    export_job,
    picture_id,
    seed_pictures,
)
from techpulse_curation_tests.support import run_stage, seed, stand_in

FIRST = "The new scheduler moves idle threads between cores without taking the global lock."
SECOND = (
    "Write to <EMAIL> for the **raw figures**, which [the lab](https://lab.example/a/b/c/d/e/f/g) keeps for a year."
)
SECOND_AS_SHOWN = "Write to jane.doe@lab.example for the raw figures, which the lab keeps for a year."
THIRD = "Latency fell by a third on every machine that we tried, and power use did not rise."
TEXT = f"{FIRST}\n\n{SECOND}\n\n{THIRD}"
MENU, RELATED = "Home News Reviews Log in Subscribe now", "Related stories: ten gadgets that you will want this winter"


def split(text, *contexts, title=""):
    """What follows each picture, or None if it is left out."""
    found = offsets(text, [Showing(number, *each) for number, each in enumerate(contexts)], title)
    return [None if offset is None else text[offset:] for offset in found]


def test_a_picture_is_placed_through_markdown_and_redaction_by_either_side():
    for context in ((SECOND_AS_SHOWN, THIRD), (SECOND_AS_SHOWN.upper(), "Advertisement"), ("Photo: A. Smith", THIRD)):
        assert split(TEXT, context) == [THIRD]
    assert split(TEXT, (FIRST[-40:], THIRD)) == [f"{SECOND}\n\n{THIRD}"]  # Between them is its caption.
    assert split(TEXT, (MENU, FIRST), (THIRD, RELATED)) == [TEXT, ""]
    assert split(TEXT, ("Home A faster scheduler for Linux", "Share"), title="A faster scheduler for Linux") == [TEXT]


def test_pictures_outside_the_article_are_left_out_and_those_between_its_own_stay():
    contexts = [("", MENU), (FIRST, "Gallery"), ("Gallery", "Next"), ("Next", THIRD), (f"{THIRD} {RELATED}", MENU)]
    assert split(TEXT, *contexts) == [None, TEXT[len(FIRST) + 2 :], TEXT[len(FIRST) + 2 :], THIRD, None]
    assert split(TEXT, ("", f"Home News {FIRST}"), (MENU, f"By Ann Lee {FIRST}")) == [None, TEXT]
    assert split(TEXT, ("", ""), ("", "")) == ["", ""]


def test_a_teaser_that_quotes_the_article_brings_in_neither_itself_nor_its_neighbours():
    title = "A faster scheduler for Linux"
    contexts = [(FIRST, SECOND_AS_SHOWN), (SECOND_AS_SHOWN, THIRD), (MENU, RELATED), (title, MENU), (RELATED, FIRST)]
    assert split(TEXT, *contexts, title=title)[1:] == [THIRD, None, None, None]


def test_no_picture_splits_a_sentence_a_table_or_a_block_of_code():
    assert split(TEXT, (f"{SECOND_AS_SHOWN} Latency fell", THIRD[13:])) == [THIRD]
    for block in (f"```\n{FIRST}\n\n{THIRD} And more.\n```", f"| {FIRST} |\n| {THIRD} And more. |"):
        assert split(f"{SECOND}\n\n{block}", (FIRST, THIRD)) == [block]


def test_a_repeated_passage_is_told_apart_by_the_order_and_chinese_needs_no_spaces():
    text = f"{FIRST}\n\n{SECOND}\n\n{THIRD}\n\n{FIRST}\n\nEnd"
    assert split(text, (THIRD, ""), (FIRST, ""))[1] == "End"
    assert split("新的调度器在核心之间移动线程。\n\n延迟下降了三分之一。", ("在核心之间移动线程。", "广告")) == [
        "延迟下降了三分之一。"
    ]


def test_every_picture_returns_to_its_place_in_a_random_article():
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("abcdefgh", k=chance.randint(2, 8))) for _ in range(200)]
    for _ in range(40):
        shown = [" ".join(chance.choices(vocabulary, k=chance.randint(8, 50))) + "." for _ in range(12)]
        written = [
            chance.choice(["", "## ", "- "]) + each.replace(chance.choice(vocabulary), "<KEY>") for each in shown
        ]
        places = sorted(chance.choices(range(13), k=5))
        contexts = [(" ".join([MENU, *shown[:at]])[-100:], " ".join([*shown[at:], RELATED])[:100]) for at in places]
        assert split("\n\n".join(written), *contexts) == ["\n\n".join(written[at:]) for at in places]


URL = "https://a.example/post?token=abc"


def on(position, before, after, url=URL):
    return {"pages": [{"url": url, "position": position, "before": before, "after": after}]}


CAPTURES = [{"url": URL}, {"source_id": "saved.html"}, {"url": "https://a.example/bare", "canonical_url": URL}]
PICTURES = [
    {"content": JPEG} | on(1, "", MENU),
    {"content": JPEG} | on(2, FIRST, SECOND_AS_SHOWN),
    {"content": PNG, "width": 200, "height": 120} | on(2, FIRST, SECOND_AS_SHOWN),
    {"content": JPEG, "source_id": picture_id(4)} | on(3, SECOND_AS_SHOWN, THIRD, f"{URL}&utm_source=x#top"),
    {"content": JPEG} | on(1, MENU, FIRST, "saved.html"),
    {"content": JPEG, "source_id": "of an earlier crawl"} | on(4, THIRD, RELATED),
    {"content": JPEG} | on(None, None, None),
]


class DropCopies(Step[Section]):
    """A picture's `source_id` names its survivor."""

    schema = ANNOTATED

    def apply(self, batch):
        survivors = batch.documents["source_id"].combine_chunks()
        is_copy = survivors.is_valid().to_numpy(zero_copy_only=False)
        return batch.adding(reasons={"copy": is_copy}, evidence={"duplicate_of": survivors})


class KeepAddresses(Step[Section]):
    """Like `extracted`, it has canonical addresses in its ledger."""

    schema, screens_takedowns = RAW, True


def seed_crawl(store):
    seed_pictures(store, PICTURES, "images/filtered", shard_rows=3)
    for after, asset in (("images/filtered", "images/deduped"), ("images/deduped", "images/annotated")):
        run_stage(stand_in(asset, DropCopies, store, "a", after))
    seed(store, "raw", [{"text": "any", **each} for each in CAPTURES], "a")
    run_stage(stand_in("extracted", KeepAddresses, store, "a", "raw"))
    seed_articles(store, TEXT, FIRST, THIRD)


def seed_articles(store, *texts):
    seed(store, "exported", [{"text": text, "url": "https://a.example/post?token=<SECRET>"} for text in texts], "a", 2)


def rows_in(folder):
    return pa.concat_tables(map(pq.read_table, sorted(folder.glob("interleaved-*")))).to_pylist()


@pytest.mark.parametrize("rows_in_a_bucket", [2, 1000])
def test_articles_get_their_largest_variants_and_the_survivors_of_copies(store, monkeypatch, rows_in_a_bucket):
    monkeypatch.setattr(articles, "_ROWS_IN_A_BUCKET", rows_in_a_bucket)
    seed_crawl(store)
    result, folder = export(store, interleaved=True)
    rows = rows_in(folder)
    parts = [(row["position"], row["media_id"] or row["text_content"]) for row in rows if row["modality"] != "metadata"]
    assert parts == [*enumerate([FIRST, picture_id(2), SECOND, picture_id(4), THIRD]), (0, picture_id(4)), (1, FIRST)]
    pictures = [(row["content_type"], row["binary_content"]) for row in rows if row["modality"] == "image"]
    assert pictures == [("image/png", PNG), ("image/jpeg", JPEG), ("image/jpeg", JPEG)]
    assert json.loads(rows[0]["text_content"])["id"] == rows[0]["sample_id"]
    assert not any(private in repr(rows) for private in ("jane.doe", "token=abc"))
    assert "3 pictures in 2 of the 3 exported articles" in result.manifest.remarks[0].text
    assert "outside the article: 1." in (folder / "README.md").read_text()


@pytest.mark.slow
def test_datasets_loads_the_articles_as_the_card_says(store, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    seed_crawl(store)
    _, folder = export(store, interleaved=True, shard_bytes=1)
    loaded = datasets.load_dataset(str(folder), data_files="interleaved-*.parquet")["train"]
    assert list(loaded) == rows_in(folder)
    assert len(datasets.load_dataset(str(folder))["train"]) == 5


def test_a_changed_text_export_makes_it_stale_and_a_copy_loses_the_old_articles(store, tmp_path):
    seed_crawl(store)
    before, _ = export(store, interleaved=True, shard_bytes=1)
    deliver(store, "Export", before.manifest, destination_at(store, str(tmp_path / "out")))
    seed_articles(store)
    assert str(why_stale(export_job(store, interleaved=True, shard_bytes=1), before.manifest, deep=False)) == (
        "exported changed"
    )
    after, folder = export(store, interleaved=True, shard_bytes=1)
    deliver(store, "Export", after.manifest, destination_at(store, str(tmp_path / "out")))
    assert contents(tmp_path / "out") == contents(folder)
    assert not list(folder.glob("interleaved-*"))
    assert after.manifest.remarks[0].warns


def test_a_takedown_finds_an_article_that_only_the_export_of_pictures_still_has(store, tmp_path):
    seed_crawl(store)
    result, _ = export(store, interleaved=True)
    deliver(store, "Export", result.manifest, destination_at(store, str(tmp_path / "out")))
    for asset in ("raw", "extracted", "exported", "images/filtered", "images/deduped", "images/annotated"):
        store.files.remove(asset)
    takedown = Takedown.begin(store, Runner(), [URL], keep_copies=True, dry_run=True)
    assert rows_in(tmp_path / "out")[0]["sample_id"] in [each.id for each in takedown.documents]
    assert list(takedown.copies()) == [f"{tmp_path / 'out'} ({result.manifest.folder})"]


def test_without_a_text_export_it_is_an_error(store):
    seed_pictures(store, PICTURES)
    with pytest.raises(UserError, match="needs the text export of crawl a"):
        export(store, interleaved=True)


def test_validation_finds_a_gap_and_an_empty_row():
    rows = [{"sample_id": "a", "position": number, "modality": "text", "text_content": "x"} for number in (-1, 0, 1)]
    assert list(interleaved_faults("f", encode_rows(rows))) == []
    assert "do not count up" in next(interleaved_faults("f", encode_rows(rows[::2])))
    assert "no content" in next(interleaved_faults("f", encode_rows([rows[0] | {"text_content": None}])))


LENIENT = {"filtered.min_words": 5, "classified.keep_domains": [], "classified.min_quality": "Low"}


def page(paragraphs, picture, head=""):
    first, *rest = (f"<p>{each}</p>" for each in paragraphs)
    return f"""<html lang="en"><head><title>News</title>{head}</head><body><nav><img src="logo.jpg"> {MENU}</nav>
    <article>{first}<figure><img src="{picture}"></figure>{"".join(rest)}</article></body></html>""".encode()


def holders(store, words):
    def text_of(path):
        return repr(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()

    return [path for path in Path(store, "images/exported").rglob("*") if path.is_file() and words in text_of(path)]


@pytest.mark.slow
def test_a_takedown_clears_an_article_whose_picture_stays_from_every_version(tmp_path):
    other = [
        "Our compiler now builds the whole browser in four minutes, because it reads each header only once.",
        "The linker was written again as well, and it needs half of the memory that the old one did.",
    ]
    canonical = '<link rel="canonical" href="https://a.example/scheduler">'
    files = {"one.html": page([FIRST, THIRD], "small.jpg", canonical), "two.html": page(other, "large.jpg")}
    files |= {"large.jpg": photo(1), "small.jpg": photo(1).resize((240, 180)), "logo.jpg": photo(2)}
    folder, store = folder_of(tmp_path / "in", files), tp.Store(tmp_path / "store")
    store.run(folder, crawl="a", pipeline=["images", "text"], settings=LENIENT | {"images.exported.interleaved": True})
    rows = rows_in(export(Storage.at(tmp_path / "store"), interleaved=True, shard_bytes=10**7)[1])
    assert [row["modality"] for row in rows] == ["metadata", "text", "image", "text"] * 2
    assert len({row["media_id"] for row in rows if row["media_id"]}) == 1
    assert len(holders(tmp_path / "store", b"idle threads")) == 2
    store.publish(tmp_path / "out", crawl="a", pipeline="images")

    forgotten = store.forget("https://a.example/scheduler", keep_copies=True)
    assert holders(tmp_path / "store", b"idle threads") == []
    assert len(holders(tmp_path / "store", b"reads each header")) == 1
    assert str(tmp_path / "out") in repr(forgotten.reach)
