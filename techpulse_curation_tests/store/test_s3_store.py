import io
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from random import Random

import pyarrow as pa
import pytest
from botocore.awsrequest import AWSResponse
from botocore.response import StreamingBody
from urllib3 import HTTPResponse

from techpulse_curation.errors import PassingFault, UserError
from techpulse_curation.store import Storage, s3
from techpulse_curation_tests.servers import MINIO, free_port
from techpulse_curation_tests.shell import Shell
from techpulse_curation_tests.support import seed


@pytest.fixture
def remote(s3_bucket):
    return Storage.at(s3_bucket.uri("some/store/"))


@pytest.fixture(params=["store", pytest.param("remote", marks=pytest.mark.s3)])
def files(request):
    return request.getfixturevalue(request.param).files


@pytest.fixture
def hook(remote, monkeypatch):
    """Registers a handler for one of the client's events. Retries do not wait."""
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with ExitStack() as stack:

        def register(event, handler):
            s3.client().meta.events.register(event, handler)
            stack.callback(s3.client().meta.events.unregister, event, handler)

        yield register


def answers(*faults):
    """Answers the next requests with these statuses and codes, and lets later ones through."""
    remaining = list(faults)

    def answer(**_):
        if not remaining:
            return None
        status, code = remaining.pop(0)
        body = io.BytesIO(f"<Error><Code>{code}</Code><Message>no</Message></Error>".encode())
        return AWSResponse("", status, {}, HTTPResponse(body, preload_content=False))

    return answer


def test_both_kinds_of_store_list_and_remove_alike(files):
    assert (files.names("a"), files.sizes("a"), files.exists("a")) == ([], {}, False)
    for path in ("a/b/c", "a/b-2", "a/b.x/d", "a/é +%20", "a/.hidden", "ab"):
        files.write(path, path.encode())
    assert files.names("a") == ["b", "b-2", "b.x", "é +%20"]
    assert files.sizes("a/b") == {"a/b/c": 5}
    assert files.modified("a/b") == {"a/b/c": pytest.approx(time.time(), abs=600)}
    assert [files.exists(path) for path in ("a", "a/b", "a/b/c", "a/b-", "a/é")] == [True, True, True, False, False]
    for path in ("a/b", "a/é +%20", "never"):
        files.remove(path)
    assert files.sizes("").keys() == {"a/b-2", "a/b.x/d", "ab"}


def test_both_kinds_of_store_read_alike(files):
    content = Random(0).randbytes(300_000)
    files.write("file", content)
    files.write("empty", b"")
    spans = [(0, 1), (5, 5), (100_000, 250_000), (299_990, 400_000), (400_000, 400_001)]
    assert files.read_ranges("file", spans) == [content[start:stop] for start, stop in spans]
    with files.open("file") as stream, files.open("empty") as empty:
        for start, stop in spans:
            stream.seek(start)
            assert stream.read(stop - start) == content[start:stop]
        assert (stream.seek(-3, io.SEEK_END), stream.read(), empty.read()) == (299_997, content[-3:], b"")
    for read in (files.read, files.open):
        with pytest.raises(FileNotFoundError):
            read("missing")


def test_listings_and_removals_go_past_one_page(remote, hook, monkeypatch):
    monkeypatch.setattr("techpulse_curation.store.s3_files._MOST_KEYS_PER_DELETE", 2)
    hook("provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2))
    for number in range(5):
        remote.files.write(f"folder/{number}/file", b"")
    assert (remote.files.names("folder"), len(remote.files.sizes("folder"))) == (list("01234"), 5)
    remote.files.remove("folder")
    assert not remote.files.exists("folder")


def test_a_few_columns_do_not_cost_the_whole_shard(remote, hook):
    texts = [Random(row).randbytes(20_000) for row in range(100)]
    file = remote.put_table("shard", pa.table({"id": range(100), "text": texts}))
    fetched = []
    hook("after-call.s3.GetObject", lambda parsed, **_: fetched.append(parsed["ContentLength"]))
    assert pickle.loads(pickle.dumps(remote)).read_table(file, ["id"])["id"].to_pylist() == list(range(100))
    assert sum(fetched) < file.size / 10


def test_of_racing_writers_one_wins(remote):
    manifest = seed(remote, "deduped", ["text"]).manifest
    # moto checks the condition and then writes, without a lock. So there the writers only take turns.
    start = threading.Barrier(6 if MINIO else 1)

    def commit(version):
        start.wait()
        try:
            remote.commit(manifest.model_copy(update={"version": version}), after=1)
        except UserError as error:
            return str(error)
        return version

    with ThreadPoolExecutor(start.parties) as pool:
        outcomes = list(pool.map(commit, "abcdef"))
    outcomes.remove(remote.current("deduped", "2026-01").version)
    assert outcomes == ["another run changed deduped of crawl 2026-01 meanwhile; run again"] * 5


def test_a_commit_whose_answer_was_lost_still_counts(remote, hook):
    manifest = seed(remote, "deduped", ["text"]).manifest
    hook("needs-retry.s3.PutObject", lambda attempts, **_: 0 if attempts == 1 else None)
    remote.commit(manifest.model_copy(update={"version": "next"}), after=1)
    assert (remote.last_commit("deduped", "2026-01"), remote.current("deduped", "2026-01").version) == (2, "next")


def test_passing_faults_are_retried(remote, hook):
    hook("before-send", answers((503, "SlowDown"), (500, "InternalError"), (409, "ConditionalRequestConflict")))
    remote.files.create("file", b"content")
    cut_short = [StreamingBody(io.BytesIO(b"con"), 7)]
    hook("after-call.s3.GetObject", lambda parsed, **_: parsed.update(Body=cut_short.pop()) if cut_short else None)
    assert (remote.files.read("file"), cut_short) == (b"content", [])


def test_a_fault_that_does_not_pass_is_not_taken_for_a_damaged_file(remote, hook):
    file = remote.put_table("shard", pa.table({"id": [1]}))
    hook("before-send", answers(*[(503, "SlowDown")] * s3.ATTEMPTS))
    with pytest.raises(PassingFault, match=r"^S3 keeps failing"):
        remote.read_table(file, ["id"])


def test_a_bucket_that_is_missing_or_out_of_reach_gets_one_line(s3_bucket, monkeypatch):
    for command in ("status", "demo"):
        assert Shell("s3://no-such-bucket/x").refusal(command).endswith(": the bucket no-such-bucket does not exist")
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    assert f"cannot reach s3://{s3_bucket.name}/" in Shell(s3_bucket.uri()).refusal("status")


@pytest.mark.parametrize(("operation", "command"), [("ListObjectsV2", "status"), ("PutObject", "demo")])
def test_a_denied_request_gets_one_line(remote, hook, operation, command):
    hook(f"before-send.s3.{operation}", answers(*[(403, "AccessDenied")] * 99))
    assert f"is denied ({operation}: AccessDenied)" in Shell(remote.files.location()).refusal(command)


@pytest.mark.parametrize(
    "location", ["s3://", "s3:///x", "s3://host:9000/x", "s3://key:hunter2@b/x", "s3://key:hunter2/x@b", "gs://b/x"]
)
def test_a_location_that_is_no_bucket_is_refused_without_its_password(location):
    with pytest.raises(UserError) as refusal:
        Storage.at(location)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.slow
def test_the_commands_give_the_same_answers_on_s3(demo, s3_bucket, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = Shell(s3_bucket.uri("store").replace("s3:", "S3:"))
    shell("demo")
    assert shell.stale() == []
    for command in (["cat", "exported"], ["ledger"], ["explain", "https://wire.example/laptop-chip", "--json"]):
        assert shell(*command).out.replace(shell.store.files.location(), demo.location) == demo(*command).out
    assert (shell.store.files.local_folder / "dagster").is_dir()
    assert list(tmp_path.iterdir()) == []
