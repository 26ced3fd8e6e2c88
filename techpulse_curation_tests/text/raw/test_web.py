import bz2
import gzip
import hashlib
import json
import traceback

import pytest

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation_tests.text.raw import downloading
from techpulse_curation_tests.text.raw.samples import (
    jsonl,
    members,
    noise,
    parquet,
    payloads,
    raw_stage,
    read_inputs,
    response,
    warc_record,
    wiki_dump,
    wiki_page,
)
from techpulse_curation_tests.text.raw.server import Server

TEXTS = [noise(number, 4000) for number in range(100)]
CONTENT = gzip.compress(jsonl(TEXTS))

server, waits = downloading.server, downloading.waits
pytestmark = pytest.mark.usefixtures("waits")


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_that_fails_halfway_goes_on(store, server, ranges):
    server.ranges, server.faults = ranges, ["halfway", 503, "halfway"]
    assert payloads(read_inputs(store, server.put("/a.jsonl.gz", CONTENT))) == TEXTS
    assert server.requests[2][1]["Range"] == f"bytes={len(CONTENT) // 2}-"


def test_a_busy_server_is_asked_less_and_less_often(store, server, waits):
    server.faults = [503, 429, 503, 503]
    assert payloads(read_inputs(store, server.put("/a.jsonl.gz", CONTENT))) == TEXTS
    assert waits == [7, 4, 8]  # The first retry is at once, and the second when the server said.


@pytest.mark.parametrize(
    ("faults", "message"),
    [([503] * 20, "HTTP 503"), ([403], "HTTP 403"), (["halfway"] + ["nothing"] * 20, "keeps ending after")],
)
def test_a_failed_download_commits_nothing_and_shows_no_secret(store, server, faults, message):
    server.faults = list(faults)
    url = server.put("/a.jsonl.gz", CONTENT).replace("//", "//me:hunter" + "2@") + "?Signature=hunter" + "2"
    with pytest.raises(UserError, match=f"a.jsonl.gz.*{message}") as error:
        read_inputs(store, url)
    assert isinstance(error.value, PassingFault) == (faults != [403])
    assert "hunter2" not in "".join(traceback.format_exception(error.value))
    assert store.current("raw", "2026-01") is None


def test_an_unreachable_server_is_named(store):
    with Server() as closed:
        url = f"{closed.url}/a.jsonl"
    with pytest.raises(PassingFault, match=f"^cannot download {url}: ConnectionError$"):
        read_inputs(store, f"{url}?token=abc")


def test_a_file_that_is_replaced_during_its_download_is_not_spliced(store, server):
    server.faults = ["halfway", lambda: server.put("/a.jsonl", jsonl(TEXTS[::-1]))]
    with pytest.raises(UserError, match="size, ETag or date differs"):
        read_inputs(store, server.put("/a.jsonl", jsonl(TEXTS)))


@pytest.mark.parametrize("lacking", [(), ("etags",), ("ranges",), ("etags", "ranges", "lengths")])
def test_the_version_follows_the_content_on_any_server(store, server, lacking):
    for feature in lacking:
        setattr(server, feature, False)
    url = server.put("/a.parquet", parquet({"text": TEXTS}, row_group_size=30))
    first = read_inputs(store, url)
    assert payloads(first) == TEXTS
    assert read_inputs(store, url).manifest == first.manifest
    server.put("/a.parquet", parquet({"text": TEXTS[::-1]}, row_group_size=30))
    assert payloads(read_inputs(store, url)) == TEXTS[::-1]


def test_a_page_is_read_with_its_address_and_headers(store, server):
    server.headers = {"Content-Type": "text/html; charset=latin1", "X-Robots-Tag": "noai", "Set-Cookie": "a=b"}
    url = server.put("/news/chips", "<b>größer</b>".encode("latin1"))
    (page,) = read_inputs(store, url).documents
    assert (page["url"], page["html"], page["headers"]) == (url, "<b>größer</b>", [("x-robots-tag", "noai")])


def test_secrets_are_sent_but_not_stored(store, server):
    urls = [server.put(f"/get?id={text}&token=hunter2", jsonl([text])).replace("//", "//me:hunter2@") for text in "ab"]
    result = read_inputs(store, *urls)
    assert payloads(result) == ["a", "b"]
    assert server.requests[0][1]["Authorization"].startswith("Basic ")
    assert "hunter2" not in f"{result.ledger} {raw_stage(store, *urls)} {raw_stage(store, *urls).steps[0].listed}"
    assert not any(b"hunter2" in store.files.read(path) for path in store.files.sizes(""))


@pytest.fixture
def common_crawl(server):
    for folder, kind in [("CC-MAIN-2024-10", "warc"), ("CC-MAIN-2024-10", "wet"), ("CC-NEWS/2024/03", "warc")]:
        paths = [f"crawl-data/{folder}/{kind}/{number}.{kind}.gz" for number in range(3)]
        server.put(f"/crawl-data/{folder}/{kind}.paths.gz", gzip.compress("\n".join(paths).encode()))
        for number, path in enumerate(paths):
            text = f"{folder[3:7]} {kind} {number}".encode()
            record = warc_record(text, "conversion", content_type="text/plain") if kind == "wet" else response(text)
            server.put(f"/{path}", members([record]))
    return server


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("CC-MAIN-2024-10?", ["MAIN warc 0"]),
        ("commoncrawl://CC-MAIN-2024-10?format=wet&files=2&", ["MAIN wet 0", "MAIN wet 1"]),
        ("commoncrawl://cc-news-2024-03?files=all&", ["NEWS warc 0", "NEWS warc 1", "NEWS warc 2"]),
    ],
)
def test_common_crawl_by_name(store, common_crawl, location, expected):
    common_crawl.faults = [503, "halfway", None, 429, "halfway"]
    assert payloads(read_inputs(store, f"{location}mirror={common_crawl.url}/")) == expected


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("commoncrawl://CC-MAIN-2099-01?", "Common Crawl has no CC-MAIN-2099-01"),
        ("commoncrawl://2024?", "as in commoncrawl://CC-MAIN-2024-10"),
        ("CC-MAIN-2024-10?format=wat&", "must be warc or wet"),
        ("CC-NEWS-2024-03?format=wet&", "no WET files"),
        ("CC-MAIN-2024-10?files=0&", "files must be"),
        ("CC-MAIN-2024-10?file=2&", "no option 'file'"),
        ("wikipedia://en/latest?", "as in wikipedia://en/20240601"),
        ("wikipedia://en/20010101?", "no dump of enwiki from 20010101"),
        ("gopher://a?", "an input is a path, or begins with"),
    ],
)
def test_a_wrong_name_is_explained(store, server, location, message):
    with pytest.raises(UserError, match=message):
        read_inputs(store, f"{location}mirror={server.url}")


def test_a_missing_file_is_a_missing_input(store, server):
    with pytest.raises(MissingInput, match="HTTP 404"):
        raw_stage(store, f"{server.url}/gone.jsonl").gathered("files")


def publish_wikipedia(server, status="done", **overrides):
    files = {}
    for number in (10, 2):
        name, content = f"dewiki-pages-articles{number}.xml.bz2", bz2.compress(wiki_dump(wiki_page(f"Part {number}")))
        server.put(f"/dewiki/20240601/{name}", content)
        files[name] = {"size": len(content), "sha1": hashlib.sha1(content).hexdigest()} | overrides
    jobs = {"articlesdump": {"status": status, "files": files}}
    server.put("/dewiki/20240601/dumpstatus.json", json.dumps({"jobs": jobs}).encode())
    return f"wikipedia://de/2024-06-01?mirror={server.url}"


def test_wikipedia_by_name(store, server, monkeypatch):
    monkeypatch.setenv("TECHPULSE_CONTACT", "data@example.org")
    location = publish_wikipedia(server)
    server.faults = [None, "halfway", 429]
    assert payloads(read_inputs(store, location)) == ["Part 10", "Part 2"]
    assert payloads(read_inputs(store, f"{location}&files=1")) == ["Part 2"]
    assert server.requests[0][1]["User-Agent"].endswith(" (data@example.org)")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"sha1": "0" * 40}, "published checksum"),
        ({"size": 5}, "size, ETag or date"),
        ({"status": "waiting"}, "not finished"),
    ],
)
def test_a_dump_that_is_not_as_published_is_refused(store, server, fault, message):
    with pytest.raises(UserError, match=message):
        read_inputs(store, publish_wikipedia(server, **fault))


def test_two_versions_of_a_file_without_an_etag_are_not_joined(store, server):
    def replace_it():
        server.headers = {"Last-Modified": "Tue, 06 Jan 2026 00:00:00 GMT"}

    server.etags, server.headers = False, {"Last-Modified": "Mon, 05 Jan 2026 00:00:00 GMT"}
    server.faults = ["halfway", replace_it]
    with pytest.raises(UserError, match="not the file that was listed"):
        read_inputs(store, server.put("/a.jsonl.gz", CONTENT))


@pytest.mark.slow
def test_a_query_is_remembered_and_a_lost_secret_is_asked_for(shell, server):
    server.put("/posts", jsonl(["someone else's"]))
    shell("run", server.put("/posts?author=bob", jsonl(["Bob's"])), "--crawl", "a", "--until", "raw")
    shell("refresh", "--set", "raw.limit=9")
    private = server.put("/posts?author=eve&token=hunter2", jsonl(["Eve's"]))
    shell("run", private, "--crawl", "b", "--until", "raw")
    refusal = shell.refusal("refresh", "--set", "raw.limit=9")
    assert "/posts?author=eve needs its password or token" in refusal
    assert [row["text"] for row in shell.rows("cat", "raw")] == ["Bob's", "Eve's"]
    assert shell.stale() == []
