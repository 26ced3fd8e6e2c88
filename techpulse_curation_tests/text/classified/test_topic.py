import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techpulse_curation.errors import UserError
from techpulse_curation.pipelines.settings import parse_assignments, read_settings
from techpulse_curation.text.classified.described import Topic
from techpulse_curation.text.classified.space import space_of
from techpulse_curation_tests.support import job, recipe_of
from techpulse_curation_tests.text.classified.samples import about, by_name, classify, documents, on_topic, write_rows

SECURITY = "cryptography and the security of software"


@pytest.mark.parametrize(
    ("topic", "subjects"),
    [
        (SECURITY, ["security"]),
        ("recipes", ["cooking"]),
        ("Articles about sport", ["football"]),
        ("laptops and other computer hardware", ["hardware"]),
    ],
)
def test_a_description_keeps_its_subject_alone(store, topic, subjects):
    assert on_topic(classify(store, documents(), topic=topic)) == dict.fromkeys(subjects, 10)


def test_a_score_does_not_depend_on_the_crawl_or_its_shards(store, tmp_path):
    def scores(name, rows, **how):
        result = classify(type(store).at(tmp_path / name), rows, topic=SECURITY, **how)
        return [by_name(result)[f"security-{n}"]["signals"] for n in range(3)]

    assert scores("large", documents(), shard_rows=7) == scores("small", documents(3, ["security"]))


@settings(max_examples=15)
@given(st.text(max_size=40), st.lists(st.text(max_size=80), max_size=2), st.lists(st.text(max_size=200), min_size=1))
def test_any_topic_gives_any_text_a_score_of_its_own(description, others, texts):
    topic, placed = Topic.described(None, description, others, others), space_of(None).of_documents(texts)
    together = topic.scores(placed)
    assert together == pytest.approx([topic.scores(each[None])[0] for each in placed], abs=1e-9)
    assert ((together >= 0) & (together <= 1)).all()


def test_an_exclusion_is_left_out(store):
    both = {"topic": "computers, their hardware and their security"}
    assert on_topic(classify(store, documents(), **both)) == {"security": 10, "hardware": 10}
    assert on_topic(classify(store, documents(), **both, topic_excludes="reviews of laptops")) == {"security": 10}


def test_examples_say_what_a_vague_description_does_not(store, tmp_path):
    examples = write_rows(tmp_path / "liked.jsonl", [{"text": about("cooking", 100 + n)} for n in range(5)])
    assert not on_topic(classify(store, documents(), topic="the things that I follow"))
    found = classify(store, documents(), topic="the things that I follow", topic_examples=examples)
    assert on_topic(found) == {"cooking": 10}


def test_examples_are_in_the_version_and_not_in_the_manifest(store, tmp_path):
    def made_with(seed):
        examples = write_rows(tmp_path / "liked.jsonl", [{"text": about("security", seed)}])
        return classify(store, documents(1), topic=SECURITY, topic_examples=examples).manifest

    assert made_with(100).version != made_with(101).version
    assert about("security", 100)[:30].encode() not in made_with(100).dump()


@pytest.mark.parametrize("typed", ["", " ", '""', "' '", "...", "42"])
def test_an_empty_description_is_refused(typed, tmp_path):
    with pytest.raises(UserError, match="the description is empty"):
        recipe_of(parse_assignments([f"classified.topic={typed}"]))


def test_so_is_one_that_a_recipe_leaves_blank_but_null_turns_it_off(tmp_path):
    (file := tmp_path / "recipe.yaml").write_text("classified:\n  topic:\n")
    with pytest.raises(UserError, match="the description is empty"):
        read_settings(str(file))
    file.write_text("classified:\n  topic: null\n")
    assert read_settings(str(file)) == parse_assignments(["classified.topic=null"]) == {"classified.topic": None}


def test_a_description_on_the_command_line_is_not_yaml():
    assert parse_assignments(["classified.topic=languages: C #1, [Go]"]) == {
        "classified.topic": "languages: C #1, [Go]"
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"topic": "cars", "keep_domains": ["Sports"]}, "takes the place of keep_domains"),
        ({"topic_excludes": ["cars"]}, "need a topic"),
        ({"topic": "cars " * 1000}, "up to 2,000 characters"),
        ({"model_languages": ["fr"]}, "read English alone"),
        ({"embedding_languages": ["fr"]}, "needs an embedding_model"),
    ],
)
def test_a_key_that_cannot_take_effect_is_refused(keys, message):
    with pytest.raises(UserError, match=message):
        recipe_of({"classified": keys})


def test_missing_examples_are_found_before_the_run(store, tmp_path):
    with pytest.raises(UserError, match=r"gone\.jsonl"):
        job("classified", store, topic="cars", topic_examples=str(tmp_path / "gone.jsonl")).rehearse()


def test_a_description_that_the_model_cannot_read_is_warned_of(store):
    result = classify(store, documents(1), topic="la cuisine, les recettes et les restaurants de notre région")
    assert result.manifest.remarks == (("the topic seems to be described in fr, which its model cannot read", True),)
