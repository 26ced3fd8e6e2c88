import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from techpulse_curation.engine import jobs
from techpulse_curation.engine.runner import Runner
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.operations.removal.versions import Version, stored_versions
from techpulse_curation.orchestration.local.instance import open_instance
from techpulse_curation.pipelines.request import Request
from techpulse_curation_tests.shell import Shell, article
from techpulse_curation_tests.support import ASSETS

SECRET = "Quillfeather"
LEAK = f"{article(1)} The engineer behind the software is called {SECRET} by the team."
URL = "https://leak.example/story"
CRAWLS = {
    "a": [{"id": "a-other", "url": "https://fine.example/a", "text": article(2)}],
    "b": [
        {"id": "leak", "url": URL, "text": LEAK},
        {"id": "near", "url": "https://mirror.example/near", "text": LEAK[:-13] + "."},
        {"id": "twice", "url": "https://fine.example/b", "text": article(3)},
    ],
    "c": [
        {"id": "copy", "text": LEAK},
        {"id": "twice", "url": "https://blog.leak.example/c", "text": article(4)},
    ],
}


def curate(shell, folder, key, rows, assets=ASSETS, **changes):
    source = folder / f"{key}.jsonl"
    source.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    for asset in assets:
        materialize(asset, key, Request((str(source),), changes=changes), shell.store, Runner())
    source.unlink()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("removal")
    shell = Shell(folder / "store")
    curate(shell, folder, "a", CRAWLS["a"])
    curate(shell, folder, "b", CRAWLS["b"], **{"filtered.min_words": 10})
    curate(shell, folder, "b", CRAWLS["b"], **{"filtered.min_words": 20})
    curate(shell, folder, "c", CRAWLS["c"])
    shell("blend", "v1")
    shell("report")
    return shell


@pytest.fixture
def shell(original, tmp_path):
    return Shell(shutil.copytree(original.location, tmp_path / "store"))


def files_holding(shell, word):
    def content(file):
        if file.suffix == ".parquet":
            return str(pq.read_table(file).to_pydict()).encode()
        return pa.input_stream(file).read()

    files = (file for file in Path(shell.location).rglob("*") if file.is_file())
    return [file for file in files if word.lower().encode() in content(file).lower()]


def snapshot(shell, pattern="*"):
    return {file: file.stat().st_mtime_ns for file in Path(shell.location).rglob(pattern) if file.is_file()}


def source_ids(shell, asset):
    return sorted(row["source_id"] for row in shell.rows("cat", asset))


@pytest.mark.slow
def test_forget_clears_a_page_and_its_copies_from_every_file_without_the_sources(shell):
    untouched = snapshot(shell, "*/a/*/*/*")
    assert {file.relative_to(shell.location).parts[0] for file in files_holding(shell, SECRET)} >= {*ASSETS, "blended"}

    output = shell("forget", "HTTP://www.leak.example/story/").out
    assert files_holding(shell, SECRET) == []
    assert source_ids(shell, "exported") == source_ids(shell, "blended") == ["a-other", "twice", "twice"]
    forgotten = [row for row in shell.rows("ledger", "--asset", "raw") if row["reasons"] == ["forgotten"]]
    assert [row["source_id"] for row in forgotten] == ["leak", "near", "copy"]
    assert "b.jsonl, line 1 (crawl b)" in output
    assert snapshot(shell, "*/a/*/*/*") == untouched
    assert [name for name in shell.stale() if name.split("/")[0] in ASSETS] == []


@pytest.mark.slow
def test_later_runs_keep_it_out_by_address_and_by_text(shell, tmp_path):
    shell("forget", "leak")
    before = shell.store.current("raw", "b")
    curate(shell, tmp_path, "b", CRAWLS["b"])
    assert shell.store.current("raw", "b") == before

    page = f"<html><body><article><p>{LEAK}</p></article></body></html>"
    rows = [{"url": URL, "text": article(5)}, {"text": f" {LEAK.upper()}"}, {"html": page}, {"text": article(6)}]
    curate(shell, tmp_path, "d", rows)
    dropped = [(row["asset"], row["reasons"]) for row in shell.rows("ledger", "--crawl", "d") if row["reasons"]]
    assert dropped == [("raw", ["forgotten"]), ("raw", ["forgotten"]), ("extracted", ["forgotten"])]
    shell("forget", "leak")
    assert files_holding(shell, SECRET) == []


@pytest.mark.slow
def test_with_keep_copies_a_copy_takes_its_place(shell, tmp_path):
    with jobs.announced(shell.store, shell.store.current("raw", "a").origin):
        assert "is being computed" in shell.refusal("forget", URL, "--keep-copies")
    shell("forget", URL)  # It goes on as it began.
    assert source_ids(shell, "exported") == ["a-other", "near", "twice", "twice"]
    survivor = shell.json("explain", "near")[0]["id"]
    assert [row["duplicate_of"] for row in shell.json("explain", "copy") if row["reasons"]] == [survivor]


@pytest.mark.slow
def test_a_host_goes_with_its_subdomains(shell):
    shell("forget", "leak.example")
    assert [row["url"] for row in shell.rows("cat", "raw")] == ["https://fine.example/a", "https://fine.example/b"]


@pytest.mark.slow
def test_a_page_that_only_an_old_version_held_goes_and_its_successor_stays(shell, tmp_path):
    curate(shell, tmp_path, "a", [{"id": "a-other", "url": "https://fine.example/new", "text": article(7)}])
    shell("blend", "v2")
    shell("forget", "https://fine.example/a")
    assert article(7) in [row["text"] for row in shell.rows("cat", "blended")]
    assert [row["text"] for row in shell.rows("cat", "exported", "--crawl", "a")] == [article(7)]
    assert files_holding(shell, article(2)) == []


@pytest.mark.slow
def test_an_interrupted_takedown_is_finished_by_the_same_command(shell, monkeypatch):
    delete = Version.delete_unless_needed

    def die_after_the_last_raw_version(version):
        if delete(version) and (version.asset, version.key) == ("raw", "c"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Version, "delete_unless_needed", die_after_the_last_raw_version)
        assert shell.attempt("forget", URL).status != 0
    assert files_holding(shell, SECRET)
    assert f"techpulse forget {URL}" in shell("status").err
    shell("forget", URL)
    assert files_holding(shell, SECRET) == []
    assert "forget" not in shell("status").err


def test_a_dry_run_and_a_refusal_change_nothing(shell):
    before = snapshot(shell)
    assert "Documents to forget: 3" in shell("forget", URL, "--dry-run").out
    assert "2 documents have the source id twice" in shell.refusal("forget", "twice")
    assert "neither a URL nor a host" in shell.refusal("forget", "example")
    assert "Would delete 2 versions" in shell("prune", "--dry-run").out
    assert "there is no crawl" in shell.refusal("remove", "..")
    assert snapshot(shell) == before


def old_versions(shell):
    return sorted(f"{each.asset}/{each.key}" for each in stored_versions(shell.store) if not each.is_current())


def test_prune_spares_what_is_current_or_pinned_by_a_release(shell, tmp_path):
    curate(shell, tmp_path, "a", [{"text": article(8)}])
    shell.store.files.write(f"raw/never-finished/{'0' * 20}/documents/x", b"")
    before = shell("ledger").out, shell("cat", "blended").out
    shell("prune")
    assert old_versions(shell) == ["exported/a"]
    assert (shell("ledger").out, shell("cat", "blended").out) == before


def test_a_running_job_keeps_its_work_and_its_input_until_it_is_dead(shell, tmp_path, monkeypatch):
    origin = shell.store.current("extracted", "a").origin.model_copy(update={"code_version": 99})
    with jobs.announced(shell.store, origin):
        shell.store.files.write(f"{shell.store.version_folder(origin)}/scratch/x", b"")
        curate(shell, tmp_path, "a", [{"text": article(8)}], assets=["raw"])
        shell("prune")
        assert old_versions(shell) == ["extracted/a", "raw/a"]
        assert "is being computed" in shell.refusal("remove", "a")

        monkeypatch.setattr(jobs, "SECONDS_UNTIL_PRESUMED_DEAD", 0)
        shell("prune")
        assert old_versions(shell) == []


@pytest.mark.slow
def test_remove_stales_what_drew_on_the_crawl(shell):
    with open_instance(shell.store) as instance:
        instance.add_dynamic_partitions("crawls", ["a", "b"])
    shell.store.files.write("raw/b/my-own-source.jsonl", b"")
    shell("remove", "b")
    assert {"deduped/c", "blended/releases/v1"} <= set(shell.stale())
    assert not [name for name in shell.stale() if name.endswith("/a")]
    assert [path.name for path in Path(shell.location).glob("*/b*/*")] == ["my-own-source.jsonl"]
    with open_instance(shell.store) as instance:
        assert instance.get_dynamic_partitions("crawls") == ["a"]
    shell("refresh")
    assert "copy" in source_ids(shell, "exported")
