import pytest
from botocore.exceptions import ClientError, EndpointConnectionError, ReadTimeoutError

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources.listing import list_sources
from techpulse_curation.store import s3
from techpulse_curation_tests.text.raw.samples import (
    jsonl,
    members,
    noise,
    parquet,
    payloads,
    read_inputs,
    response,
    write,
)


@pytest.fixture
def bucket(s3_bucket):
    objects = {
        "drop/": b"",
        "drop/_SUCCESS": b"",
        "drop/a.jsonl": jsonl(["a"]),
        "drop/deep/b.parquet": parquet({"text": ["b"]}),
        "drop-2/c.jsonl": jsonl(["c"]),
    }
    for key, content in objects.items():
        s3_bucket.put(key, content)
    return s3_bucket


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("drop/a.jsonl", "a"),
        ("drop", "ab"),
        ("drop/", "ab"),
        ("", "cab"),
        ("*/*.jsonl", "ca"),
        ("drop/**/*.parquet", "b"),
        ("drop-?", "c"),
    ],
)
def test_objects_prefixes_and_globs(store, bucket, key, expected):
    assert payloads(read_inputs(store, bucket.uri(key))) == list(expected)


def test_a_new_or_overwritten_object_is_noticed(store, bucket):
    first = read_inputs(store, bucket.uri("drop")).manifest
    assert read_inputs(store, bucket.uri("drop")).manifest == first
    bucket.put("drop/a.jsonl", jsonl(["x"]))
    bucket.put("drop/new.md", b"y")
    assert payloads(read_inputs(store, bucket.uri("drop"))) == ["x", "b", "y"]


def test_a_large_object_is_divided_and_read_as_the_same_file_on_disk(store, s3_bucket, tmp_path):
    content = members(response(noise(number)) for number in range(20))
    local = read_inputs(store, write(tmp_path / "a.warc.gz", content), shard_bytes=2000).manifest
    remote = read_inputs(store, s3_bucket.put("a.warc.gz", content), shard_bytes=2000).manifest
    assert (remote.digest, remote.tally.documents_out) == (local.digest, 20)


def test_a_store_under_the_prefix_is_no_input(bucket):
    assert [source.name for source in list_sources([bucket.uri("drop")], bucket.uri("drop/deep"))] == ["a.jsonl"]


def test_what_is_missing_is_named(store, bucket):
    for location in (bucket.uri("gone"), bucket.uri("drop/*.warc"), "s3://no-such-bucket/a"):
        with pytest.raises(MissingInput) as error:
            read_inputs(store, location)
        assert location in str(error.value)


def test_an_object_that_changes_during_the_run_fails_it(bucket):
    (source,) = list_sources([bucket.uri("drop/a.jsonl")], "store")
    with source.file.open() as opened:
        bucket.put("drop/a.jsonl", jsonl(["x"]))
        with pytest.raises(UserError, match="changed during the run"):
            opened.read()
    with pytest.raises(UserError, match="changed during the run"):
        source.file.open().read()


def test_credentials_in_the_location_are_refused_unseen(store, bucket):
    with pytest.raises(UserError, match="usual settings") as error:
        read_inputs(store, bucket.uri("drop").replace("//", "//KEY:hunter2@"))
    assert "hunter2" not in str(error.value)


def answer(status, code):
    reply = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
    return ClientError(reply, "GetObject")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (answer(503, "SlowDown"), PassingFault),
        (answer(500, "InternalError"), PassingFault),
        (EndpointConnectionError(endpoint_url="server"), PassingFault),
        (ReadTimeoutError(endpoint_url="server"), PassingFault),
        (answer(403, "AccessDenied"), UserError),
        (answer(404, "NoSuchKey"), MissingInput),
    ],
)
def test_only_a_fault_that_may_pass_is_worth_another_try(bucket, monkeypatch, fault, kind):
    def fail(*_, **__):
        raise fault

    (source,) = list_sources([bucket.uri("drop/a.jsonl")], "store")
    monkeypatch.setattr(s3.client(), "get_object", fail)
    with pytest.raises(UserError, match=source.file.location) as error:
        source.file.open().read()
    assert error.type is kind
