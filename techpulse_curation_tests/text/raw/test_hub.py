"""Datasets on the Hub, their clones, and what `save_to_disk` writes."""

import json
import pickle
import random
from pathlib import Path

import pytest
import yaml
from huggingface_hub import constants

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources.listing import list_sources, moved_input
from techpulse_curation_tests.support import run_stage
from techpulse_curation_tests.text.exported.test_exported import export
from techpulse_curation_tests.text.raw import downloading
from techpulse_curation_tests.text.raw.hub import REPOSITORY, TOKEN, ReadableHub
from techpulse_curation_tests.text.raw.samples import jsonl, noise, parquet, payloads, raw_stage, read_inputs, write
from techpulse_curation_tests.text.raw.server import Server
from techpulse_curation_tests.text.raw.test_arrow import arrow

server, waits = downloading.server, downloading.waits
pytestmark = pytest.mark.usefixtures("waits")

DATASET = f"hf://datasets/{REPOSITORY}"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def card(**metadata):
    return f"---\n{yaml.safe_dump(metadata)}---\n# A dataset\n"


def rows(*paths):
    return {path: jsonl([path]) for path in paths}


CONFIGS = [
    {
        "config_name": "en",
        "data_files": [{"split": "train", "path": "en/a*"}, {"split": "test", "path": ["en/t.jsonl"]}],
    },
    {"config_name": "de", "data_dir": "de", "default": True},
    {"config_name": "all", "data_files": "**/*.jsonl"},
]
CONFIGURED = {"README.md": card(configs=CONFIGS)} | rows(
    "de/test.jsonl", "de/train.jsonl", "en/a 1.jsonl", "en/a#2.jsonl", "en/t.jsonl"
)


@pytest.fixture
def hub(server, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "token"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    with Server.running() as storage:
        yield ReadableHub(server, storage)


def names(*inputs):
    return [source.name for source in list_sources(list(map(str, inputs)), "store")]


def folder_of(folder, files):
    for path, content in files.items():
        write(folder / path, content)
    return folder


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("", "de/test de/train"),
        ("?split=train", "de/train"),
        ("/?config=en&split=test", "en/t"),
        ("?config=en&split=test+train", "en/a_1 en/a#2 en/t"),
        ("@main/en/t.jsonl", "en/t"),
        ("/de", "de/test de/train"),
        ("/de?split=test", "de/test"),
        ("/*/t???.jsonl?revision=main", "de/test"),
        ("/**n.jsonl", "de/train"),
        ("/**", "de/test de/train en/a_1 en/a#2 en/t"),
        ("?revision=v1", "old"),
        ("@refs/pr/1", "proposed"),
        ("@refs%2Fpr%2F1/*.jsonl", "proposed"),
    ],
)
def test_configs_splits_revisions_and_paths(hub, ending, expected):
    hub.commit(rows("old.jsonl"), "v1")
    hub.commit(rows("proposed.jsonl"), "refs/pr/1")
    hub.commit(CONFIGURED)
    assert names(DATASET + ending) == [f"{name.replace('_', ' ')}.jsonl" for name in expected.split()]


def test_a_dataset_and_its_clone_give_the_same_documents(store, hub, tmp_path):
    hub.commit(CONFIGURED)
    remote = read_inputs(store, f"{DATASET}?config=all")
    assert payloads(remote) == list(CONFIGURED)[1:]
    assert read_inputs(store, folder_of(tmp_path / "clone", CONFIGURED)).documents == remote.documents


def test_a_text_file_has_a_row_on_each_line(store, hub):
    hub.commit({"train.txt": "one\ntwo\n", "LICENSE.txt": "Terms."})
    assert payloads(read_inputs(store, DATASET)) == ["one", "two"]


@pytest.mark.parametrize(
    ("files", "location", "message"),
    [
        ({}, "hf://datasets/techpulse/gone", "no dataset techpulse/gone; if it is private, set HF_TOKEN"),
        ({}, "hf://techpulse/news", "as hf://datasets/OWNER/NAME"),
        ({}, f"{DATASET}@v9", "no branch, tag or commit v9"),
        ({}, f"{DATASET}@a?revision=b", "two revisions"),
        ({}, f"{DATASET}?subset=en", "no option 'subset', only config, split, revision"),
        ({}, f"{DATASET}/en?config=en", "both a path and a config"),
        (CONFIGURED, f"{DATASET}?config=fr", "no config fr; choose from en, de, all"),
        (CONFIGURED, f"{DATASET}?split=trian", "no split trian; did you mean train"),
        (CONFIGURED, f"{DATASET}/*.csv", "matches no files"),
        (CONFIGURED, f"{DATASET}/fr/*", "no such folder"),
        ({"README.md": card(configs=CONFIGS[::2])}, DATASET, r"no default config; add \?config= with one of en, all"),
        ({"README.md": card(configs=CONFIGS[:1])}, DATASET, "names files for the split train, but there are none"),
        ({"README.md": card(configs=[{"data_files": 3}])}, DATASET, "not a list of config_name and data_files"),
        ({"README.md": "---\nconfigs: [\n---\n"}, DATASET, "not valid YAML"),
        ({"README.md": "", "a.png": ""}, DATASET, "holds no data files"),
        ({"news.py": "", "urls.txt": "", "dataset_infos.json": "{}"}, DATASET, "script news.py, which is never run"),
    ],
)
def test_a_mistake_is_explained(hub, files, location, message):
    hub.commit(files)
    with pytest.raises(UserError, match=message):
        names(location)


@pytest.mark.parametrize(("lock", "message"), [("is_gated", "gated.*HF_TOKEN"), ("is_private", "private.*HF_TOKEN")])
def test_the_token_goes_to_the_hub_and_nowhere_else(store, hub, monkeypatch, caplog, lock, message):
    hub.commit({"a.parquet": parquet({"text": ["a"]})})
    setattr(hub, lock, True)
    with pytest.raises(UserError, match=message):
        read_inputs(store, DATASET)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    caplog.set_level("DEBUG")
    assert payloads(read_inputs(store, DATASET)) == ["a"]
    assert {headers["Authorization"] for _, headers in hub.storage.requests} == {None}
    traces = [caplog.text.encode(), pickle.dumps(list_sources([DATASET], "store"))]
    assert not any(TOKEN.encode() in each for each in [*traces, *map(store.files.read, store.files.sizes(""))])


def test_a_busy_hub_is_asked_again(hub, waits):
    hub.commit(rows("a.jsonl"))
    answer = hub.server.answer
    hub.server.answer = lambda *request: (503, {}) if len(hub.server.requests) < 3 else answer(*request)
    assert names(DATASET) == ["a.jsonl"]
    hub.server.answer = lambda *_: (503, {})
    with pytest.raises(PassingFault, match="HTTP 503"):
        names(DATASET)


def test_a_run_stays_on_its_commit_and_the_next_one_moves_on(store, hub):
    commit = hub.commit({"train.jsonl": jsonl(["first"]), "test.jsonl": jsonl(["first"])})
    answer = hub.server.answer

    def moving(*request):
        reply = answer(*request)
        hub.commit({"train.jsonl": jsonl(["later"]), "test.jsonl": jsonl(["later"])})
        return reply

    hub.server.answer = moving
    first = run_stage(raw_stage(store, f"{DATASET}?split=train", f"{DATASET}?split=test"))
    hub.server.answer = answer
    checksums = first.manifest.origin.inputs.values()
    assert (payloads(first), set(checksums)) == (["first"] * 2, {f"commit:{commit}"})
    assert moved_input([DATASET], checksums) == f"{DATASET} has moved to commit {hub.refs['main'][:7]}"
    assert read_inputs(store, f"{DATASET}@{commit}").manifest == first.manifest
    second = read_inputs(store, DATASET)
    assert payloads(second) == ["later"] * 2
    assert [row["id"] for row in second.documents] == [row["id"] for row in first.documents]
    assert moved_input([DATASET], second.manifest.origin.inputs.values()) is None
    hub.server.answer = lambda *_: (503, {})
    assert moved_input([DATASET], checksums) is None


@pytest.mark.slow
def test_status_notices_a_moved_branch_and_refresh_follows_it(shell, hub):
    commit = hub.commit(rows("a.jsonl"))
    shell("run", DATASET, "--crawl", "branch", "--until", "raw")
    shell("run", f"{DATASET}@{commit}", "--crawl", "pinned", "--until", "raw")
    assert shell.stale() == []
    hub.commit(rows("b.jsonl"))
    assert shell.stale() == ["raw/branch"]
    shell("refresh")
    assert ([row["text"] for row in shell.rows("cat", "raw")], shell.stale()) == (["b.jsonl", "a.jsonl"], [])
    hub.commit({})
    assert "holds no data files" in shell.refusal("refresh")


def test_parquet_is_read_by_range(store, hub):
    texts = [noise(number, 40_000) for number in range(200)]
    content = parquet({"text": texts}, row_group_size=10, compression="none")
    hub.commit({"a.parquet": content})
    assert payloads(read_inputs(store, DATASET, limit=3)) == texts[:3]
    assert hub.storage.sent < len(content) / 3
    hub.storage.sent, hub.storage.faults = 0, [None, 403, None, "halfway", 503]  # The link expires.
    assert payloads(read_inputs(store, DATASET, shard_bytes=2**21)) == texts
    assert hub.storage.sent < len(content) * 1.8


def test_a_hub_that_ignores_ranges_is_still_read(store, hub):
    hub.commit({"a.parquet": parquet({"text": [noise(1, 400_000), "b"]}, row_group_size=1)})
    hub.storage.ranges = False
    assert payloads(read_inputs(store, DATASET))[1] == "b"


@pytest.mark.slow
def test_splits_are_those_that_datasets_finds(hub, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    folders = ["", "", "data/", "train/", "data/test_1/", "my-dev/", "attest/", "__old/", ".hidden/"]
    stems = [
        "a",
        "train",
        "train0",
        "x_test",
        "contest",
        "valid-1",
        "dev",
        "eval.b",
        "train-00000-of-00002",
        "extra-00000-of-00001",
    ]
    layouts = [(CONFIGURED, config["config_name"]) for config in CONFIGS]
    for seed in range(20):
        chance = random.Random(seed)
        paths = [f"{chance.choice(folders)}{chance.choice(stems)}.jsonl" for _ in range(chance.randint(1, 5))]
        layouts.append((rows("b.jsonl", *paths) | {"README.md": "Hello.", "dataset_infos.json": "{}"}, "default"))
    for number, (files, config) in enumerate(layouts):
        hub.commit(files)
        clone = folder_of(tmp_path / str(number), files)
        found = datasets.load_dataset_builder(str(clone), config, cache_dir=str(tmp_path)).config.data_files
        expected = {
            split: sorted({Path(path).relative_to(clone).as_posix() for path in found[split]}) for split in found
        }
        assert {split: names(f"{DATASET}?config={config}&split={split}") for split in expected} == expected
        assert set(names(f"{DATASET}?config={config}")) == {path for paths in expected.values() for path in paths}


@pytest.mark.parametrize(
    "marks",
    [
        {"README.md": card(pretty_name="News"), "docs/method.md": "How."},
        {"README.md": "\ufeff" + card(task_categories=["text-generation"]).replace("\n", "\r\n")},
        {"README.md": card(license="mit")},
        {"README.md": "# News", ".gitattributes": "*.parquet filter=lfs diff=lfs merge=lfs -text\n"},
        {"README.md": card(configs=["old_style"]), "dataset_infos.json": "{}", "news.py": ""},
    ],
)
@pytest.mark.parametrize(("given", "prefix"), [("in/clone", ""), ("in/clone/**", ""), ("in", "clone/")])
def test_a_clones_card_and_metadata_are_no_documents(tmp_path, marks, given, prefix):
    folder_of(tmp_path / "in/clone", marks | rows("data/a.jsonl", "b.jsonl") | {"LICENSE": "", "CHANGELOG.md": ""})
    assert names(tmp_path / given) == [f"{prefix}b.jsonl", f"{prefix}data/a.jsonl"]


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "# Guide", "install.md": "", "example.csv": ""},
        {"README.md": "# Posts", "posts.jsonl": ""},
        {"README.md": card(title="Guide", tags=["a"]), "example.csv": ""},
        {"README.md": card(license="mit"), "install.md": "", "example.json": ""},
        {"README.md": "---\n: [\n---\n", "state.json": "", "example.json": ""},
    ],
)
def test_any_other_readme_is_a_document(tmp_path, files):
    assert names(folder_of(tmp_path, files)) == sorted(files)


def test_a_file_that_the_card_leaves_out_is_mentioned_and_can_be_named(tmp_path, caplog):
    folder_of(tmp_path, CONFIGURED | {"stats.csv": ""})
    assert "stats.csv" not in names(tmp_path)
    assert "leaves out stats.csv" in caplog.text
    assert names(tmp_path / "stats.csv", tmp_path / "README.md") == ["README.md", "stats.csv"]


def test_a_clone_in_s3(s3_bucket):
    files = {"README.md": "# News", ".gitattributes": "*.jsonl filter=lfs"} | rows("a.jsonl")
    for path, content in files.items():
        s3_bucket.put(f"in/clone/{path}", content)
    assert names(s3_bucket.uri("in")) == ["clone/a.jsonl"]


@pytest.mark.parametrize("file_format", ["jsonl", "parquet"])
def test_our_own_export_is_such_a_folder(store, file_format):
    result, folder = export(store, format=file_format)
    assert payloads(read_inputs(store, folder)) == [row["text"] for row in result.documents]


@pytest.mark.parametrize("given", ["", "data/a.parquet"])
def test_a_git_lfs_pointer_is_explained(tmp_path, given):
    folder_of(tmp_path, {"README.md": card(pretty_name="News"), "data/a.parquet": POINTER})
    with pytest.raises(UserError, match=r"a\.parquet is a Git LFS pointer.*git lfs pull"):
        names(tmp_path / given)


def test_any_other_pointer_gets_a_ledger_row(store, tmp_path):
    result = read_inputs(store, folder_of(tmp_path / "in", {"a.md": "Text.", "b.md": POINTER}))
    assert (payloads(result), "Git LFS pointer" in result.ledger[1]["detail"]) == (["Text."], True)


def saved(folder, text):
    state = json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]})
    stale = dict.fromkeys(["cache-0123456789abcdef.arrow", "data-00000-of-00002.arrow"], arrow({"text": ["stale"]}))
    files = {"state.json": state, "dataset_info.json": "{}", "data-00000-of-00001.arrow": arrow({"text": [text]})}
    return folder_of(folder, files | stale)


def test_a_saved_dataset_is_the_files_that_its_state_names(store, tmp_path):
    write(tmp_path / "in" / "dataset_dict.json", '{"splits": ["train", "test"]}')
    train, _ = saved(tmp_path / "in" / "train", "a"), saved(tmp_path / "in" / "test", "b")
    assert [row["file"] for row in read_inputs(store, train).ledger] == ["data-00000-of-00001.arrow"]
    assert payloads(read_inputs(store, tmp_path / "in")) == ["b", "a"]
    assert "more.jsonl" in names(write(train / "more.jsonl", "").parent)
    (train / "data-00000-of-00001.arrow").unlink()
    with pytest.raises(MissingInput, match=r"state\.json names the file data-00000-of-00001\.arrow, which is missing"):
        names(train)


@pytest.mark.slow
def test_what_datasets_saves_is_read_as_it_loads_it(store, tmp_path):
    datasets = pytest.importorskip("datasets")
    splits = {name: {"text": [f"{name} {number}" for number in range(2500)]} for name in ("test", "train")}
    whole = datasets.DatasetDict({name: datasets.Dataset.from_dict(each) for name, each in splits.items()})
    for shards in (3, 2):
        whole.save_to_disk(tmp_path / "in", num_shards=dict.fromkeys(splits, shards))
    loaded = datasets.load_from_disk(tmp_path / "in")
    loaded.map(lambda row: {"text": "stale"})
    assert list((tmp_path / "in").glob("*/cache-*.arrow"))
    assert payloads(read_inputs(store, tmp_path / "in")) == [row["text"] for name in splits for row in loaded[name]]


@pytest.mark.parametrize("mark", [{".gitattributes": "*.gz filter=lfs"}, {"README.md": "---\nlicense: mit\n---"}])
def test_a_repository_of_mixed_files_is_no_clone(tmp_path, mark):
    folder = folder_of(tmp_path / "in", {"README.md": "Notes.", "a.jsonl": "", "b.warc": "", "c.rss": ""} | mark)
    assert names(folder) == ["README.md", "a.jsonl", "b.warc", "c.rss"]


def test_files_that_the_hubs_layout_leaves_out_are_mentioned(hub, caplog):
    hub.commit(rows("dev-notes.jsonl", "a.jsonl"))
    assert names(DATASET) == ["dev-notes.jsonl"]
    assert "leaves out a.jsonl" in caplog.text


def test_any_other_state_file_is_no_saved_dataset(tmp_path):
    folder = folder_of(tmp_path / "in", {"dataset_info.json": "{}", "state.json": "{}"})
    assert names(folder) == ["dataset_info.json", "state.json"]
