import random
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from techpulse_curation.dedup.sketches import SketchLayer
from techpulse_curation.store import Storage
from techpulse_curation.text.deduped import DedupedSettings
from techpulse_curation_tests.text.deduped.reference import passage, prose, similarity
from techpulse_curation_tests.text.deduped.runs import deduplicate, dropped, kept


def test_cat_dog_cat(store):
    result = deduplicate(store, ["cat", "dog", "cat"])
    assert sorted(document["text"] for document in result.documents) == ["cat", "dog"]


def test_texts_without_a_5_gram_are_only_ever_exact_duplicates(store):
    assert len(kept(deduplicate(store, ["C++", "C#", "c", "", "!!!", "???", "a b c d", "A b c d"]))) == 8


def test_without_duplicates_all_stay(store):
    assert kept(deduplicate(store, [prose(number) for number in range(30)])) == list(range(30))


def test_an_empty_crawl_is_a_valid_partition(store):
    assert deduplicate(store, []).manifest.tally.documents_in == 0


def test_of_ten_identical_documents_the_lowest_id_stays(store):
    result = deduplicate(store, [prose(1)] * 10, shard_rows=3)
    survivor = min(row["id"] for row in result.ledger)
    assert [document["id"] for document in result.documents] == [survivor]
    assert [(row["reasons"], row["duplicate_of"], row["similarity"], row["detail"]) for row in dropped(result)] == [
        (["exact_duplicate"], survivor, 1.0, None)
    ] * 9


def test_case_and_punctuation_do_not_count(store):
    (row,) = dropped(deduplicate(store, [prose(1), prose(1).upper().replace(" ", ",\n")]))
    assert (row["source_id"], row["reasons"], row["similarity"]) == ("0", ["near_duplicate"], 1.0)


def test_a_chain_is_not_merged_through_its_middle(store):
    a, b, c = passage(0, 206), passage(15, 220), passage(30, 234)
    assert min(similarity(a, b), similarity(b, c)) > 0.8 > similarity(a, c)
    assert kept(deduplicate(store, [a, b, c])) == [0, 2]


def test_the_threshold_itself_is_enough(store):
    texts = [passage(0, 104), passage(0, 84), passage(1000, 1104), passage(1000, 1083)]
    assert [(row["source_id"], row["similarity"]) for row in dropped(deduplicate(store, texts))] == [("1", 0.8)]


def test_a_copy_of_a_near_duplicate_names_the_document_that_stays(store):
    result = deduplicate(store, [passage(0, 200), passage(0, 200), passage(0, 210)])
    assert [(row["reasons"], row["duplicate_of"], row["similarity"]) for row in dropped(result)] == [
        (["near_duplicate"], result.documents[0]["id"], 196 / 206)
    ] * 2


def test_exact_only(store):
    assert len(kept(deduplicate(store, [passage(0, 200), passage(0, 200), passage(0, 210)], near=False))) == 2


def test_release_notes_that_differ_in_their_numbers_all_stay(store):
    line = "Version {}.{} fixes issue {} in the parser and closes ticket {} for build {}.\n"
    numbers = random.Random(0)
    notes = ["".join(line.format(*numbers.sample(range(9999), 5)) for _ in range(12)) for _ in range(100)]
    assert len(kept(deduplicate(store, notes))) == 100


def test_of_two_chinese_articles_that_differ_in_a_sentence_one_stays(store):
    characters = random.Random(0)
    sentences = ["".join(chr(characters.randrange(0x4E00, 0x5E00)) for _ in range(25)) + "。" for _ in range(81)]
    texts = ["".join(sentences[:40]), "".join([*sentences[:20], sentences[80], *sentences[21:40]])]
    result = deduplicate(store, [*texts, "".join(sentences[40:80])])
    assert [row["similarity"] for row in dropped(result)] == [similarity(*texts)]


def test_a_flood_of_near_copies_leaves_the_longest(store):
    page = prose(1)
    texts = [f"{page} visitor {number}" for number in range(5000)] + [f"{page} the longest copy of all"]
    random.Random(0).shuffle(texts)
    assert [document["text"] for document in deduplicate(store, texts).documents] == [max(texts, key=len)]


def test_boilerplate_neither_merges_articles_nor_hides_their_copies(store):
    template = prose("template", 120)
    articles = [f"{template} {prose(number, 80)}" for number in range(3000)]
    copies = [article.rsplit(" ", 20)[0] for article in articles[:100]]
    assert kept(deduplicate(store, articles + copies)) == list(range(3000))


def test_pages_that_are_nearly_all_boilerplate_are_found_in_its_crowded_buckets(store):
    template = prose("template", 200)
    articles = [f"{template} {prose(number, 70)}" for number in range(1000)]
    stubs = [f"{template} {prose(-number, 15)}" for number in range(1001, 1021)]
    assert len(kept(deduplicate(store, stubs + articles))) == 1001


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8, 0.95])
def test_pairs_at_any_threshold_are_found(store, threshold):
    longer = [prose(number, 104) for number in range(200)]
    shorter = [" ".join(text.split()[: round(100 * threshold) + 4]) for text in longer]
    assert len(dropped(deduplicate(store, longer + shorter, threshold=threshold))) >= 195


@pytest.mark.parametrize("threshold", [0, -1, 1.1])
def test_an_impossible_threshold_is_refused(threshold):
    with pytest.raises(ValidationError):
        DedupedSettings(threshold=threshold)


@pytest.mark.slow
def test_shards_and_workers_do_not_change_the_ledger(tmp_path):
    ends = random.Random(0)
    texts = [passage(start, start + ends.randrange(80, 120)) for start in ends.choices(range(600), k=1500)]
    one = deduplicate(Storage.at(tmp_path / "one"), texts, shard_rows=1500)
    many = deduplicate(Storage.at(tmp_path / "many"), texts, shard_rows=170, workers=2)
    assert len(dropped(one)) > 1000
    assert one.ledger == many.ledger


def test_an_interrupted_run_does_not_sketch_again(store, monkeypatch):
    texts = [passage(0, 200), prose(1), passage(0, 210)]
    with monkeypatch.context() as crash:
        crash.setattr(SketchLayer, "select", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            deduplicate(store, texts, shard_rows=2)
    monkeypatch.setattr(SketchLayer, "build", Mock(side_effect=AssertionError))
    assert kept(deduplicate(store, texts, shard_rows=2)) == [1, 2]


STRETCHES = st.builds(lambda start, length: passage(start, start + length), st.integers(0, 12), st.integers(0, 40))


@settings(max_examples=20)
@given(st.lists(st.lists(STRETCHES, max_size=14), min_size=1, max_size=2), st.sampled_from([0.7, 0.8, 0.9, 1.0]))
@pytest.mark.slow
def test_the_promise_against_brute_force(tmp_path_factory, crawls, threshold):
    store = Storage.at(tmp_path_factory.mktemp("store"))
    survivors = {}
    for number, texts in enumerate(crawls):
        ledger = deduplicate(store, texts, f"c{number}", shard_rows=5, threshold=threshold).ledger
        for text, row in sorted(zip(texts, ledger, strict=True), key=lambda pair: (-len(pair[0]), pair[1]["id"])):
            alike = {key: 1.0 if other == text else similarity(text, other) for key, other in survivors.items()}
            if row["outcome"] == "kept":
                # At the threshold itself, hashing may miss one pair in a hundred.
                assert max(alike.values(), default=0) < min(threshold + 0.05, 1)
                survivors[row["id"]] = text
            else:
                assert row["similarity"] == alike[row["duplicate_of"]] >= threshold
                preferred = list(alike.values())[: list(alike).index(row["duplicate_of"])]
                assert max(preferred, default=0) < min(threshold + 0.05, 1)
