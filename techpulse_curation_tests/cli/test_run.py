import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from techpulse_curation.api import progress
from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation_tests.shell import Shell, article, write_crawl
from techpulse_curation_tests.support import ASSETS


def commits(shell, crawl="a"):
    return [shell.store.last_commit(asset, crawl) for asset in ASSETS]


def everything(shell):
    export = shell.store.current("exported", "a")
    return shell("ledger").out, [shell("cat", asset).out for asset in ASSETS], [file.sha256 for file in export.files]


@pytest.mark.slow
def test_only_what_changed_is_computed_again(shell, tmp_path):
    source = write_crawl(tmp_path / "in.jsonl", [1, 2, article(3)[:400]])
    shell("run", source, "--crawl", "a")
    assert f"Unchanged: {', '.join(ASSETS)}" in shell("run", source, "--crawl", "a").out
    assert commits(shell) == [1] * 6

    # The same documents pass, so only the card, which states the recipe, follows.
    shell("run", source, "--crawl", "a", "--set", "filtered.min_words=49")
    assert commits(shell) == [1, 1, 1, 2, 1, 2]

    shell("run", source, "--crawl", "a", "--set", "filtered.min_words=100", "--until", "filtered")
    assert shell.stale() == ["classified/a", "exported/a"]
    assert len(shell.rows("cat", "exported")) == 3
    shell("refresh")
    assert (commits(shell), shell.stale()) == ([1, 1, 1, 3, 2, 3], [])
    assert len(shell.rows("cat", "exported")) == 2
    assert "up to date" in shell("refresh").out


@pytest.mark.slow
def test_a_changed_source_is_stale_and_a_deleted_one_is_not(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_crawl("drop/one.jsonl", [1])
    shell("run", "drop", "--crawl", "a", "--until", "extracted")
    monkeypatch.chdir("/")
    write_crawl(tmp_path / "drop/two.jsonl", [2])
    assert shell.stale() == ["raw/a", "extracted/a"]
    shell("refresh")
    assert len(shell.rows("cat", "extracted")) == 2

    (tmp_path / "drop/one.jsonl").unlink()
    assert shell.stale() == []
    assert "one.jsonl is gone" in shell.refusal("refresh", "--set", "raw.shard_bytes=100000")
    shutil.rmtree(tmp_path / "drop")
    shell("refresh", "--set", "extracted.languages=[de]")
    assert (len(shell.rows("cat", "raw")), shell.rows("cat", "extracted")) == (2, [])


def test_a_mistyped_input_changes_nothing(demo_copy, tmp_path):
    before = demo_copy("status", "--json").out
    assert "*.jsnol" in demo_copy.refusal("run", tmp_path / "*.jsnol", "--crawl", "demo")
    assert demo_copy("status", "--json").out == before


@pytest.mark.slow
def test_limit_samples_and_out_copies(shell, tmp_path):
    shell("run", write_crawl(tmp_path / "in.jsonl", range(9)), "--crawl", "a", "--limit", 3, "--out", tmp_path / "out")
    copied = [json.loads(line) for line in (tmp_path / "out/train-00000.jsonl").read_text().splitlines()]
    assert [row["source_id"] for row in copied] == ["in-0", "in-1", "in-2"]
    assert copied == shell.rows("cat", "exported")


@pytest.mark.slow
def test_an_empty_result_is_exported_with_a_warning(shell, tmp_path):
    output = shell("run", write_crawl(tmp_path / "in.jsonl", ["cat", "dog"]), "--crawl", "a")
    assert "warning: filtered dropped 100.0%" in output.err
    assert (shell.rows("cat", "exported"), shell.stale()) == ([], [])


def test_inputs_without_a_record_get_a_warning(shell, tmp_path):
    output = shell("run", write_crawl(tmp_path / "in.jsonl", []), "--crawl", "a", "--until", "raw")
    assert "warning: the inputs hold no records" in output.err


def test_ctrl_c_gets_one_line(shell, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "as_log_lines", lambda log: lambda *_: signal.raise_signal(signal.SIGINT))
    assert "interrupted" in shell.refusal("run", write_crawl(tmp_path / "in.jsonl", [1]), "--crawl", "a")


@pytest.mark.slow
def test_a_late_crawl_stales_later_ones_and_refresh_gives_the_in_order_result(tmp_path):
    sources = {key: write_crawl(tmp_path / f"{key}.jsonl", [0, number]) for number, key in enumerate("abc", start=1)}
    ordered, shuffled = Shell(tmp_path / "ordered"), Shell(tmp_path / "shuffled")
    for shell, keys in ((ordered, "abc"), (shuffled, "cba")):
        for key in keys:
            shell("run", sources[key], "--crawl", key, "--until", "deduped")
    assert (ordered.stale(), shuffled.stale()) == ([], ["deduped/b", "deduped/c"])
    shuffled("refresh")
    assert shuffled.stale() == []
    assert shuffled("ledger").out == ordered("ledger").out
    assert [row["source_id"] for row in shuffled.rows("cat", "deduped")] == ["a-0", "a-1", "b-1", "c-1"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    texts = [*range(300), *range(30), *(f"{article(seed)} Updated today." for seed in range(30, 60)), "short"]
    arguments = ["run", write_crawl(folder / "in.jsonl", texts), "--crawl", "a", "--set", "raw.shard_bytes=30000"]
    shell = Shell(folder / "store")
    shell(*arguments, "--workers", 1)
    assert len(shell.store.current("classified", "a").shards) > 8
    return arguments, everything(shell)


@pytest.mark.slow
def test_two_workers_give_the_same_bytes_as_one(shell, undisturbed):
    arguments, expected = undisturbed
    subprocess.run(shell.command(*arguments, "--workers", 2), check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert everything(shell) == expected


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_ends_undisturbed(shell, undisturbed):
    arguments, expected = undisturbed
    for sign in ("raw/a/*/*/*", "extracted/a/*/receipts/*", "deduped/a/*/*", "classified/a/*/receipts/*"):
        with subprocess.Popen(shell.command(*arguments, "--workers", 1)) as process:
            while process.poll() is None and not any(Path(shell.location).glob(sign)):
                time.sleep(0.002)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    shell(*arguments, "--workers", 1)
    assert everything(shell) == expected
    with open_instance(shell.store) as instance:
        assert [run.status.value for run in instance.get_runs()] == ["SUCCESS", *["FAILURE"] * 4]
