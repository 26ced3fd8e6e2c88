"""`deduped.embedding_model`, with a stand-in for the encoder. `test_multilingual.py` has a real one."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from techpulse_curation.core import Subject
from techpulse_curation.dedup import clusters, gpu
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import MissingExtra, UserError
from techpulse_curation.models import pytorch
from techpulse_curation.models.sentence_encoder import SentenceEncoder
from techpulse_curation.store import Storage
from techpulse_curation.text.languages import LANGUAGES_READ
from techpulse_curation_tests.support import Result, recipe_of, seed
from techpulse_curation_tests.text.deduped.reference import shuffled, topic
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept, stage

NOTE = "not judged for semantic copies, since no model for that reads {}"


@pytest.fixture
def embedded(monkeypatch):
    """The texts that were embedded. A vector is the sum of a random one for each word."""
    seen = []

    def embed(encoder, texts):
        seen.extend(texts)
        width = encoder.checkpoint.config()["width"]
        sums = np.zeros((len(texts), width), np.float32)
        for row, text in enumerate(texts):
            for word in text.split():
                sums[row] += np.random.default_rng(zlib.crc32(word.encode())).normal(size=width)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)

    monkeypatch.setattr(SentenceEncoder, "embed", embed)
    monkeypatch.setattr(SentenceEncoder, "require", lambda encoder: None)
    return seen


def model_in(folder, width=48):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(f'{{"width": {width}}}')
    (folder / "README.md").write_text("---\nlanguage: [en, fr, ja]\n---\n")
    return {"semantic": True, "embedding_model": str(folder)}


@pytest.fixture
def recipe(tmp_path, embedded):
    return model_in(tmp_path / "model")


def wording(subject, number, language):
    return {"text": shuffled(topic(subject, 20), number), "language": language}


def languages_of_the_dropped(result, rows):
    return [rows[int(row["source_id"])]["language"] for row in dropped(result)]


def test_each_language_keeps_its_own_copy(store, recipe):
    rows = [wording(1, number, language) for number, language in enumerate(["en", "fr", "ja"] * 12)]
    result = deduplicate(store, rows, **recipe)
    survivors = {document["id"]: document["language"] for document in result.documents}
    assert sorted(survivors.values()) == ["en", "fr", "ja"]
    assert [survivors[row["duplicate_of"]] for row in dropped(result)] == languages_of_the_dropped(result, rows)
    assert {(*row["reasons"], row["similarity"]) for row in dropped(result)} == {("semantic_duplicate", 1)}


@pytest.mark.parametrize("earlier", ["the same", "another", "built in", "none"])
def test_an_earlier_crawl_is_embedded_again_unless_it_had_this_model(store, tmp_path, recipe, embedded, earlier):
    recipes = {"the same": recipe, "another": model_in(tmp_path / "other", 16), "built in": {"semantic": True}}
    rows = [wording(1, 0, "fr"), wording(1, 0, "fr"), wording(2, 0, "ja")]
    first = deduplicate(store, rows, "01", **recipes.get(earlier, {}))
    embedded.clear()
    (row,) = dropped(deduplicate(store, [wording(2, 1, "ja"), wording(1, 1, "en")], "02", **recipe))
    assert (row["duplicate_of"], row["detail"]) == (first.ledger[2]["id"], "the survivor is in crawl 01")
    assert len(embedded) == (2 if earlier == "the same" else 4)


@pytest.mark.parametrize("shard_rows", [1, 10])
@pytest.mark.parametrize("built_in", [False, True])
def test_a_language_that_is_not_read_is_noted_and_never_embedded(store, recipe, embedded, built_in, shard_rows):
    rows = [wording(1, number, language) for number, language in enumerate(["sw", "sw", None, None, "en"])]
    recipe = {"semantic": True} if built_in else recipe
    result = deduplicate(store, rows, shard_rows=shard_rows, **recipe)
    assert [row["detail"] for row in result.ledger] == [NOTE.format("sw")] * 2 + [None] * 3
    assert kept(result) == [0, 1, 2, 3, 4]
    assert set(embedded) <= {"", rows[4]["text"]}
    assert LANGUAGES_READ.examine(Subject(stage(store, **recipe), result.manifest, None)).faults == [
        "no model for semantic copies reads sw, so 2 documents were not judged for that"
    ]


@pytest.mark.parametrize("passages", [False, True])
def test_only_a_document_that_stays_is_noted(store, passages):
    deduplicate(store, [wording(1, 0, "fr")], "01")
    result = deduplicate(store, [wording(1, 0, "fr"), wording(2, 0, "fr")], "02", semantic=True, passages=passages)
    assert [row["detail"] for row in result.ledger] == ["the survivor is in crawl 01", NOTE.format("fr")]


@pytest.mark.parametrize(("stated", "lost"), [(["sw"], ["sw"]), (["mul"], ["sw", "fr"])])
def test_the_recipe_may_say_what_the_model_reads(store, recipe, stated, lost):
    rows = [wording(1, number, language) for number, language in enumerate(["sw", "sw", "fr", "fr", None, None])]
    deduplicate(store, rows[:1], "01", **recipe)
    result = deduplicate(store, rows[1:], "02", embedding_languages=stated, **recipe)
    assert languages_of_the_dropped(result, rows[1:]) == lost


@pytest.mark.slow
def test_clusters_find_the_pairs_whatever_the_shards(tmp_path, recipe, monkeypatch):
    monkeypatch.setattr(clusters, "_DOCUMENTS_PER_CENTRE", 64)
    rows = [wording(subject, number, "fr") for number in range(2) for subject in range(150)]
    one, many = (deduplicate(Storage.at(tmp_path / str(size)), rows, shard_rows=size, **recipe) for size in (300, 40))
    assert len(dropped(one)) == 150
    assert one.ledger == many.ledger


def test_the_model_is_in_the_version_and_its_batch_size_is_not(store, tmp_path, recipe):
    manifest = deduplicate(store, ["cat"], **recipe).manifest
    assert not why_stale(stage(store, embedding_batch_size=2, **recipe), manifest, deep=True)
    model_in(tmp_path / "model", width=16)
    assert why_stale(stage(store, **recipe), manifest, deep=True).models == ("embedding_model",)


def test_a_gpu_serves_the_model_without_rapids(store, recipe, monkeypatch):
    monkeypatch.setattr(gpu, "find_spec", lambda name: None)
    monkeypatch.setattr(pytorch, "gpu_obstacle", lambda: None)
    seed(store, "extracted", [wording(1, 0, "fr"), wording(1, 1, "fr")])
    job = stage(store, **recipe)
    result = Result(store, Runner().run(job).manifest)
    assert (result.manifest.device, result.manifest.origin.models["k-means"]) == ("cuda", "scikit-learn")
    assert len(dropped(result)) == 1
    assert result.manifest.origin.version != replace(job, device="cpu").origin().version


def test_a_model_without_semantic_is_refused():
    with pytest.raises(UserError, match="embedding_model needs semantic: true"):
        recipe_of({"deduped.embedding_model": "a/b"})


def test_a_missing_extra_is_found_before_the_run_and_after_other_faults(store, tmp_path, monkeypatch):
    monkeypatch.setattr(pytorch, "find_spec", lambda name: None)
    recipe = model_in(tmp_path / "model")
    with pytest.raises(MissingExtra, match=r"needs PyTorch.*\[models\]"):
        stage(store, **recipe).rehearse()
    with pytest.raises(UserError, match="prefer_sources names docs"):
        stage(store, prefer_sources=["docs"], **recipe).rehearse()
    with pytest.raises(UserError, match=r"it has no config\.json"):
        stage(store, semantic=True, embedding_model=str(tmp_path)).rehearse()
