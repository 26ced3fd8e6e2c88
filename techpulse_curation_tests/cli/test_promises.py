"""A recipe is checked whole and then remembered, and a failure is one line."""

import errno
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request, remember
from techpulse_curation.pipelines.settings import parse_assignments
from techpulse_curation.store.files import LocalFiles
from techpulse_curation_tests.lineage.crawls import curate
from techpulse_curation_tests.shell import Shell, article, write_crawl
from techpulse_curation_tests.support import recall

ENDPOINT = ("--set", "synthetic.endpoint=http://127.0.0.1:9/v1", "--set", "synthetic.model=writer")


@pytest.fixture
def two_crawls(shell):
    return curate(curate(shell, "a", [{"text": article(1)}]), "b", [{"text": article(2)}])


def remembered(shell):
    return [recall(shell.store, key) for key in "ab"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("filtered.benchmarks=[gsm8k.jsnol]", "does not exist"),
        ("classified.heads=heads.jsno", "not a file"),
        ("extracted.blocked_hosts=block.txt", "looks like a file"),
        ("extracted.blocked_hosts=[jane@a.example]", "not a host name"),
        ("synthetic.prompts=promts", "holds no .txt file"),
        ("synthetic.request_options={max_tokens: 2k}", "must be a whole number"),
    ],
)
@pytest.mark.slow
def test_a_mistake_in_any_section_is_not_remembered(two_crawls, tmp_path, assignment, message):
    before = remembered(two_crawls)
    assert message in two_crawls.refusal("refresh", "--set", assignment)
    assert message in two_crawls.refusal(
        "run", tmp_path / "a.jsonl", "--crawl", "a", "--until", "raw", "--set", assignment
    )
    with pytest.raises(UserError, match=message):  # As from the Launchpad.
        materialize("raw", "a", Request(changes=parse_assignments([assignment])), two_crawls.store, Runner())
    assert remembered(two_crawls) == before


def test_a_mistake_that_an_earlier_release_remembered_can_be_seen_and_mended(two_crawls):
    crawl = recall(two_crawls.store, "a")
    remember(two_crawls.store, replace(crawl, settings=crawl.settings | {"extracted.blocked_hosts": ["block.txt"]}))
    assert "extracted/a" in two_crawls.stale()
    assert "looks like a file" in two_crawls.refusal("refresh")
    two_crawls("refresh", "--set", "extracted.blocked_hosts=[]")
    assert two_crawls.stale() == []


def test_a_killed_refresh_leaves_its_recipe_with_every_crawl(two_crawls, monkeypatch):
    def die(*_):
        raise UserError("killed")

    monkeypatch.setattr(Runner, "run", die)
    assert "killed" in two_crawls.refusal("refresh", *ENDPOINT)
    assert two_crawls.stale() == ["synthetic/a", "synthetic/b"]


def test_an_input_may_name_its_crawl(shell, tmp_path):
    request = Request(inputs=(str(tmp_path / "{crawl}/*.jsonl"),), until="raw")
    for number, key in enumerate("ab"):
        write_crawl(tmp_path / key / "pages.jsonl", [number])
        materialize("raw", key, request, shell.store, Runner())
    assert [(row["crawl"], row["text"]) for row in shell.rows("cat", "raw")] == [("a", article(0)), ("b", article(1))]
    assert shell.stale() == []


@pytest.mark.slow
def test_a_release_of_stale_crawls_is_stale(two_crawls):
    curate(two_crawls, "0", [{"text": article(2)}])  # An earlier crawl, so `b` now holds a duplicate.
    assert "is stale" in two_crawls("blend", "v1").out
    assert two_crawls.json("status")["releases/v1"]["blended"]["cause"] == "exported/a is stale"
    assert two_crawls.json("explain", two_crawls.rows("cat", "raw")[1]["id"])[-1]["stale"] == "exported/a is stale"
    two_crawls("refresh")
    two_crawls("blend", "v1")
    assert (two_crawls.stale(), len(two_crawls.rows("cat", "blended"))) == ([], 2)


@pytest.mark.parametrize("location", ["", "s3:/bucket", "s3:bucket", " s3://bucket"])
def test_a_mistyped_store_is_no_local_folder(location):
    with pytest.raises(UserError, match="the store"):
        Shell(location)


@pytest.mark.slow
def test_a_disk_that_fills_during_a_step_is_one_line(shell, tmp_path, monkeypatch):
    write = LocalFiles.write

    def fill(files, path, content):
        if path.startswith("deduped/"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(files, path, content)

    monkeypatch.setattr(LocalFiles, "write", fill)
    assert "No space left" in shell.refusal("run", write_crawl(tmp_path / "a.jsonl", [1]), "--crawl", "a")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
@pytest.mark.slow
def test_a_disk_that_is_full_for_dagsters_log_or_for_the_output_is_one_line(demo_copy):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("wb") as full:
        for command, options in ((("status",), {"stdout": full}), (("demo",), {"preexec_fn": limit_files})):
            ended = subprocess.run(
                demo_copy.command(*command), stderr=subprocess.PIPE, text=True, env=buffered, **options
            )
            assert (ended.returncode, ended.stderr[:6], ended.stderr.count("\n")) == (1, "error:", 1), ended.stderr


def test_a_run_in_a_shells_background_does_not_leave_sigterm_ignored(demo_copy):
    before = signal.getsignal(signal.SIGTERM)
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        demo_copy("blend", "v1")
    finally:
        signal.signal(signal.SIGINT, interrupt)
    assert signal.getsignal(signal.SIGTERM) == before
