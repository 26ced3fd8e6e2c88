import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.pipelines.settings import flatten, parse_assignments, read_settings
from techpulse_curation_tests.support import recipe_of

CLEAN = "filtered:\n  min_words: 80\nextracted:\n  languages: [de]\n"


def read(tmp_path, content):
    (tmp_path / "recipe.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_settings(str(tmp_path / "recipe.yaml"))


def test_the_fixed_keys_have_their_defaults():
    assert recipe_of(read_settings("techpulse")) == recipe_of()
    assert (
        flatten({name: each.model_dump() for name, each in vars(recipe_of()).items()}).items()
        >= {
            "deduped.threshold": 0.8,
            "deduped.semantic": False,
            "filtered.min_words": 50,
            "classified.min_quality": "Medium",
        }.items()
    )
    assert (recipe_of().extracted.languages, recipe_of().filtered.benchmarks) == (("en",), ())
    assert recipe_of().classified.keep_domains == ("Computers_and_Electronics", "Internet_and_Telecom")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n# My recipe\n\ndeduped:\n{CLEAN}",
        "filtered.min_words: '80'\nextracted.languages: de",
        '{"filtered": {"min_words": 80.0}, "extracted": {"languages": ["DE"]}}',
    ],
)
def test_a_recipe_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == {"filtered.min_words": 80, "extracted.languages": ["de"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("filterd: {min_words: 1}", "did you mean filtered?"),
        ("filtered:\nmin_words: 1", "did you mean filtered.min_words?"),
        ("deduped: {min_words: 1}", "did you mean filtered.min_words?"),
        ("filtered: {min-words: 1}", "did you mean filtered.min_words?"),
        ("filtered: {min_words: 1}\nfiltered: {}", "filtered is given twice"),
        ("filtered: {min_words: 1}\nfiltered.min_words: 2", "filtered.min_words is given twice"),
        ("filtered:\n  min_words:1", "must hold `key: value` pairs"),
        ("filtered:\n\tmin_words: 1", "line 2"),
        ("deduped:\n  threshold: 0,8", "deduped.threshold cannot be '0,8'"),
        ("deduped: {threshold: 80}", "deduped.threshold cannot be 80"),
        ("checks: {raw_drop_ratio: [0.9, 0.1]}", "lowest and the highest"),
        ("- filtered", "maps assets to their keys"),
        (b"# gr\xf6\xdfer", "UTF-8"),
        pytest.param("[" * 2000, "not valid YAML", id="deep"),
        pytest.param("#" * 2**21, "too large", id="huge"),
    ],
)
def test_a_faulty_recipe_gets_one_line_that_names_the_cause(tmp_path, content, message):
    with pytest.raises(UserError) as refusal:
        read(tmp_path, content)
    assert message in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_path_in_a_recipe_is_relative_to_the_recipe(tmp_path):
    (tmp_path / "exam.jsonl").touch()
    assert read(tmp_path, "filtered: {benchmarks: [exam.jsonl]}") == {"filtered.benchmarks": [f"{tmp_path}/exam.jsonl"]}


def test_set_takes_yaml_values():
    assert parse_assignments(["blended.crawls=[x, 1]", "raw.id_column=x=y", "raw.limit=null"]) == {
        "blended.crawls": ["x", 1],
        "raw.id_column": "x=y",
        "raw.limit": None,
    }
    with pytest.raises(UserError, match=r"ASSET\.KEY=VALUE"):
        parse_assignments(["filtered.min_words"])


@pytest.mark.parametrize(
    "assignment",
    [
        "filtered.benchmarks=https://me:hunter2@host/b.jsonl",
        "filtered.benchmarks=https://host/b.jsonl?sig=hunter2",
        "synthetic.endpoint=http://me:hunter2@h/v1",
    ],
)
def test_a_secret_is_refused_without_being_repeated(assignment):
    with pytest.raises(UserError) as refusal:
        recipe_of(parse_assignments([assignment]))
    assert "hunter2" not in str(refusal.value)
