from functools import partial

import pyarrow as pa
import pytest

from techpulse_curation.core import Batch
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.errors import UserError
from techpulse_curation.store.schema import SOURCE
from techpulse_curation.text import schema
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.support import commit, run_stage
from techpulse_curation_tests.text.deduped.reference import passage, prose, shuffled, topic
from techpulse_curation_tests.text.deduped.runs import dropped

SOURCES = {"docs": {}, "news": {}, "mirror": {}}


def ranked_job(store, crawl="01", sources=SOURCES, **keys):
    settings = {"raw.sources": sources} | {f"deduped.{key}": value for key, value in keys.items()}
    return Crawl(TEXT, crawl, settings=settings).job("deduped", store)


def deduplicate(store, rows, crawl="01", **keys):
    """Each row is a source and a text. Ids ascend, and each row is a shard."""

    def shard(number, source, text):
        row = {"id": f"{crawl}-{number}", "crawl": crawl, "language": "en", "source": source, "text": text}
        yield Batch(pa.Table.from_pylist([row], schema.TEXT.append(SOURCE)))

    commit(store, "extracted", crawl, schema.TEXT, [partial(shard, number, *row) for number, row in enumerate(rows)])
    return run_stage(ranked_job(store, crawl, **keys))


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("exact_duplicate", [prose(1)] * 4),
        ("near_duplicate", [passage(0, length) for length in (206, 204, 202, 200)]),
        ("semantic_duplicate", [shuffled(topic(1), number) + " so" * (3 - number) for number in range(4)]),
    ],
)
@pytest.mark.parametrize(
    ("preferred", "best"), [([], "mirror"), (["docs", "news"], "docs"), (["news"], "news"), ("other", "other")]
)
@pytest.mark.slow
def test_the_best_sources_copy_stays_whatever_its_length_or_place(store, reason, texts, preferred, best):
    rows = list(zip(["mirror", "other", "news", "docs"], texts, strict=True))
    result = deduplicate(store, rows, prefer_sources=preferred, semantic=reason == "semantic_duplicate")
    (survivor,) = result.documents
    assert survivor["source"] == best
    assert {(*row["reasons"], row["duplicate_of"]) for row in dropped(result)} == {(reason, survivor["id"])}


def test_an_exact_copy_in_the_best_source_beats_a_longer_near_copy(store):
    rows = [("mirror", passage(0, 200)), ("news", passage(0, 210)), ("docs", passage(0, 200))]
    assert [each["source"] for each in deduplicate(store, rows, prefer_sources=["docs", "news"]).documents] == ["docs"]


def test_the_best_source_holds_a_passage(store):
    rows = [(name, f"{prose(name)} {passage(0, 60)}") for name in ("mirror", "news", "docs")]
    result = deduplicate(store, rows, prefer_sources=["docs", "news"], passages=True)
    assert [each["text"] for each in result.documents] == [prose("mirror"), prose("news"), rows[2][1]]
    assert [row["signals"]["passage_holders"] for row in result.ledger] == ["01-2", "01-2", None]


@pytest.mark.slow
def test_an_earlier_crawl_still_wins(store):
    deduplicate(store, [("mirror", prose(1)), ("mirror", passage(0, 60))])
    rows = [("docs", prose(1)), ("docs", f"{prose(2)} {passage(0, 60)}")]
    later = deduplicate(store, rows, "02", prefer_sources=["docs"], passages=True)
    assert [each["text"] for each in later.documents] == [prose(2)]


@pytest.mark.parametrize(
    ("sources", "preferred", "message"),
    [
        (SOURCES, ["docs", "blog"], "names blog, but the sources of crawl 01 are docs, news, mirror, other"),
        ({}, ["other"], "names other, but crawl 01 has no raw.sources"),
        (SOURCES, ["docs", "docs"], "only one rank"),
    ],
)
def test_a_ranking_that_cannot_take_effect_is_refused(store, sources, preferred, message):
    with pytest.raises(UserError, match=message):
        ranked_job(store, sources=sources, prefer_sources=preferred).rehearse()
