import pytest

from techpulse_curation_tests.shell import write_crawl


@pytest.mark.slow
def test_run_makes_samples_only_once_there_is_an_endpoint(shell, model, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    source = write_crawl(tmp_path / "a.jsonl", [1, 2, 3])
    shell("run", source, "--crawl", "a")
    assert "synthetic" not in shell.json("status")["a"]

    keys = [f"endpoint={model.address}", "model=writer", "kinds=summary", "max_requests=1"]
    output = shell("run", source, "--crawl", "a", *(part for key in keys for part in ("--set", f"synthetic.{key}")))
    assert "Unchanged: raw, extracted, deduped, filtered, classified, exported" in output.out
    assert "the budget stopped synthetic" in output.err
    shell("refresh", "--set", "synthetic.max_requests=null")
    assert [row["source_id"] for row in shell.rows("ledger", "--asset", "synthetic")] == [
        row["id"] for row in shell.rows("cat", "exported")
    ]
    assert all(row["model_written"] for row in shell.rows("cat", "synthetic"))
    assert len(model.requests) == len(shell.rows("cat", "exported")) > 1
    assert shell.stale() == []
    assert not any(b"sk-secret" in file.read_bytes() for file in (tmp_path / "store").rglob("*") if file.is_file())

    shell("publish", tmp_path / "out", "--crawl", "a", "--synthetic")
    assert '"messages"' in (tmp_path / "out" / "train-00000.jsonl").read_text()
    shell("refresh", "--set", "synthetic.endpoint=null")
    assert shell.stale() == []
