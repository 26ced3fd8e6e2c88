"""Articles with their pictures in place. The texts here are model-written."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.core import Section, Step
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.images.exported import articles
from techpulse_curation.images.exported.placing import Showing, offsets
from techpulse_curation.images.schema import ANNOTATED
from techpulse_curation.operations.publish import deliver, destination_at
from techpulse_curation.publish.interleaved import encode_rows, interleaved_faults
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
    assert split(TEXT, (MENU, FIRST), (THIRD, RELATED)) == [TEXT, ""]
    assert split(TEXT, ("Home A faster scheduler for Linux", "Share"), title="A faster scheduler for Linux") == [TEXT]


def test_pictures_outside_the_article_are_left_out_and_those_between_its_own_stay():
    contexts = [("", MENU), (FIRST, "Gallery"), ("Gallery", "Next"), ("Next", THIRD), (f"{THIRD} {RELATED}", MENU)]
    assert split(TEXT, *contexts) == [None, TEXT[len(FIRST) + 2 :], TEXT[len(FIRST) + 2 :], THIRD, None]
    assert split(TEXT, ("", ""), ("", "")) == ["", ""]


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


PICTURES = [
    {"content": JPEG} | on(1, "", MENU),
    {"content": JPEG} | on(2, FIRST, SECOND_AS_SHOWN),
    {"content": PNG, "width": 200, "height": 120} | on(2, FIRST, SECOND_AS_SHOWN),
    {"content": JPEG, "source_id": picture_id(4)} | on(3, SECOND_AS_SHOWN, THIRD, f"{URL}&utm_source=x#top"),
    {"content": JPEG} | on(1, MENU, FIRST, "saved.html"),
    {"content": JPEG, "source_id": "of an earlier crawl"} | on(4, THIRD, RELATED),
    {"content": JPEG},
]


class DropCopies(Step[Section]):
    """A picture's `source_id` names its survivor."""

    schema = ANNOTATED

    def apply(self, batch):
        survivors = batch.documents["source_id"].combine_chunks()
        is_copy = survivors.is_valid().to_numpy(zero_copy_only=False)
        return batch.adding(reasons={"copy": is_copy}, evidence={"duplicate_of": survivors})


def seed_crawl(store):
    seed_pictures(store, PICTURES, "images/filtered", shard_rows=3)
    for after, asset in (("images/filtered", "images/deduped"), ("images/deduped", "images/annotated")):
        run_stage(stand_in(asset, DropCopies, store, "a", after))
    seed(store, "raw", [{"url": URL}, {"source_id": "saved.html"}, {"url": "https://a.example/bare"}], "a")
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


def test_without_a_text_export_it_is_an_error(store):
    seed_pictures(store, PICTURES)
    for attempt in (export_job(store, interleaved=True).rehearse, lambda: export(store, interleaved=True)):
        with pytest.raises(UserError, match="needs the text export of crawl a"):
            attempt()


def test_validation_finds_a_gap_and_an_empty_row():
    rows = [{"sample_id": "a", "position": number, "modality": "text", "text_content": "x"} for number in (-1, 0, 1)]
    assert list(interleaved_faults("f", encode_rows(rows))) == []
    assert "do not count up" in next(interleaved_faults("f", encode_rows(rows[::2])))
    assert "no content" in next(interleaved_faults("f", encode_rows([rows[0] | {"text_content": None}])))
