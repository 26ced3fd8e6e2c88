"""Wikimedia and Common Crawl, against servers that enforce their limits."""

import bz2
import gzip
import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import pytest

from techpulse_curation.errors import MissingInput, PassingFault, UserError
from techpulse_curation.sources import aws, common_crawl, connections, services
from techpulse_curation.sources.listing import list_sources
from techpulse_curation_tests.shell import Shell
from techpulse_curation_tests.text.raw import downloading
from techpulse_curation_tests.text.raw.samples import (
    members,
    noise,
    payloads,
    raw_stage,
    read_inputs,
    response,
    wiki_dump,
    wiki_page,
)
from techpulse_curation_tests.text.raw.test_web import publish_wikipedia

server, waits = downloading.server, downloading.waits
pytestmark = pytest.mark.usefixtures("waits")

EXPORT = "/other/mediawiki_content_current/dewiki/2024-06-01/xml/bzip2"
CRAWL = "crawl-data/CC-MAIN-2024-10"


def publish_export(server, files=2, pages=lambda number: [f"Export {number}"]):
    lines = []
    for number in range(9, 9 + files):
        name = f"dewiki-2024-06-01-p{number}p{number}.xml.bz2"
        content = bz2.compress(wiki_dump(*map(wiki_page, pages(number))), 1)
        server.put(f"{EXPORT}/{name}", content)
        lines.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
    server.put(f"{EXPORT}/SHA256SUMS", "".join(lines).encode())
    return f"wikipedia://de/2024-06-01?mirror={server.url}"


def download(source):
    with source.file.open() as stream:
        return stream.read()


@pytest.mark.parametrize("date", ["2024-06-01", "20240601"])
def test_the_current_layout_is_read_by_either_spelling(store, server, date):
    location = publish_export(server).replace("2024-06-01", date)
    assert payloads(read_inputs(store, f"{location}&files=1")) == ["Export 9"]


def test_a_date_that_is_in_both_layouts_follows_its_spelling(server):
    publish_wikipedia(server)
    location = publish_export(server)
    assert list_sources([location], "store")[0].name == "dewiki-2024-06-01-p10p10.xml.bz2"
    assert list_sources([location.replace("-06-", "06")], "store")[0].name == "dewiki-pages-articles10.xml.bz2"


def test_a_file_must_match_sha256sums(store, server):
    location = publish_export(server, 1)
    server.put(f"{EXPORT}/dewiki-2024-06-01-p9p9.xml.bz2", bz2.compress(wiki_dump(wiki_page("Another"))))
    with pytest.raises(UserError, match="published checksum"):
        read_inputs(store, location)
    assert store.current("raw", "2026-01") is None


@pytest.mark.parametrize(("sums", "message"), [(b"", "not finished"), (b"<html>", "not a list of checksums")])
def test_an_export_without_checksums_is_refused(server, sums, message):
    location = publish_export(server)
    server.put(f"{EXPORT}/SHA256SUMS", sums)
    with pytest.raises(UserError, match=message):
        list_sources([location], "store")


def test_threads_share_three_connections_even_if_each_opens_its_file_twice(server, monkeypatch):
    sources = list_sources([publish_export(server, 6, lambda number: [noise(number, 200_000)])], "store")
    monkeypatch.setattr(connections, "LINGER_SECONDS", 0.1)
    server.most_connections, server.seconds, server.peak = 3, 0.1, 0

    def interrupted(source):
        with source.file.open() as stream:
            return stream.read(10) + download(source)[:0] + stream.read()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(interrupted, sources)) == [server.files[f"{EXPORT}/{each.name}"] for each in sources]
    assert server.peak <= 3


def test_a_failed_download_gives_its_connection_back(server):
    (source,) = list_sources([publish_export(server, 1)], "store")
    server.files.clear()
    with ThreadPoolExecutor(8) as pool:
        failures = [pool.submit(download, source) for _ in range(8)]
        assert all(isinstance(each.exception(30), MissingInput) for each in failures)


@pytest.mark.slow
def test_two_runs_with_several_workers_share_three_connections(server, tmp_path):
    location = publish_export(server, 8)
    server.most_connections, server.seconds = 3, 0.3
    options = ("--crawl", "a", "--until", "raw", "--workers", 2, "--set", "raw.shard_bytes=1")
    shells = [Shell(tmp_path / name) for name in "ab"]
    environment = os.environ | {"TECHPULSE_CONTACT": ""}
    with ExitStack() as stack:
        commands = (shell.command("run", location, *options) for shell in shells)
        runs = [
            stack.enter_context(subprocess.Popen(each, stderr=subprocess.PIPE, env=environment)) for each in commands
        ]
        errors = [run.communicate()[1].decode() for run in runs]
    assert [len(shell.rows("cat", "raw")) for shell in shells] == [8, 8], errors
    assert server.peak <= 3
    assert [each.count("warning: Wikimedia may block") for each in errors] == [1, 1]


@pytest.mark.slow
def test_the_machines_of_a_cluster_share_three_connections(server, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("TECHPULSE_CONTACT", "data@example.org")
    sources = list_sources([publish_export(server, 12)], "store")
    monkeypatch.delenv("TECHPULSE_CONTACT")
    monkeypatch.setattr(connections, "_machine_lock", lambda *_: nullcontext())  # As if each had a machine of its own.
    monkeypatch.setattr(connections, "LINGER_SECONDS", 0.1)
    server.most_connections, server.seconds, server.peak = 3, 0.3, 0
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False, "protocol": "tcp"}
    with Client(n_workers=6, threads_per_worker=1, set_as_default=False, **options) as client:
        assert all(client.gather(client.map(download, sources)))
    assert server.peak == 3
    assert all("data@example.org" in headers["User-Agent"] for _, headers in server.requests)


@pytest.mark.parametrize(("contact", "warnings"), [(" ", 1), ("data@example.org", 0)])
def test_a_missing_contact_is_mentioned_once(server, monkeypatch, caplog, contact, warnings):
    monkeypatch.setenv("TECHPULSE_CONTACT", contact)
    for _ in range(2):
        list_sources([publish_export(server)], "store")
    assert caplog.text.count("set TECHPULSE_CONTACT") == warnings


def test_a_plain_link_follows_its_archives_rules():
    assert services.service_at("https://DUMPS.wikimedia.org/a.xml.bz2").connections == 3
    assert 403 in services.service_at("https://data.commoncrawl.org/a.warc.gz").retry.status_forcelist
    assert 403 not in services.service_at("https://example.org/a.warc.gz").retry.status_forcelist


def publish_crawl(put, listed=3):
    paths = [f"{CRAWL}/segments/1/warc/{number:05}.warc.gz" for number in range(listed)]
    put(f"{CRAWL}/warc.paths.gz", gzip.compress("\n".join(paths).encode()))
    for number, path in enumerate(paths[:3]):
        put(path, members([response(f"Page {number}" * (number + 1))]))


@pytest.fixture
def crawl(server, monkeypatch, tmp_path):
    """On a machine outside AWS, where the server stands for data.commoncrawl.org."""
    publish_crawl(lambda path, content: server.put(f"/{path}", content))
    monkeypatch.setattr(common_crawl, "COMMON_CRAWL", server.url)
    monkeypatch.setattr(aws, "VENDOR_FILE", tmp_path / "sys_vendor")
    for name in (*aws._MARKERS, *aws._TOKEN_FILES):
        monkeypatch.delenv(name, raising=False)
    return "commoncrawl://CC-MAIN-2024-10?files=all"


def test_common_crawls_403_is_waited_out_at_every_request(store, server, crawl, waits):
    server.answer = lambda *_: (403, {}) if len(server.requests) % 3 else None
    assert len(read_inputs(store, crawl).documents) == 3
    assert len(waits) == len(server.requests) * 2 // 3
    assert min(waits) >= 1


def test_a_lasting_403_is_worth_another_run(server, crawl):
    server.answer = lambda *_: (403, {})
    with pytest.raises(PassingFault, match="HTTP 403"):
        list_sources([crawl], "store")


def test_all_files_are_listed_without_asking_about_each(store, server, crawl):
    publish_crawl(lambda path, content: server.put(f"/{path}", content), 2000)
    assert len(raw_stage(store, crawl).origin().inputs) == 2000
    assert len(server.requests) == 3
    assert payloads(read_inputs(store, crawl, limit=2)) == ["Page 0", "Page 1Page 1"]
    assert len(server.requests) == 10


def test_a_files_real_size_is_known_once_it_is_open(server, crawl):
    source = list_sources([crawl], "store")[2]
    assert len(download(source)) == source.file.size != list_sources([crawl], "store")[2].file.size


@pytest.mark.slow
def test_status_asks_nothing(shell, server, crawl):
    shell("run", crawl.removeprefix("commoncrawl://"), "--crawl", "a", "--until", "raw")
    server.requests.clear()
    assert (shell.stale(), server.requests) == ([], [])


@pytest.mark.parametrize(
    ("variables", "vendor", "expected"),
    [
        ({"AWS_EXECUTION_ENV": "AWS_ECS_FARGATE"}, "", True),
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"}, "", True),
        ({}, "Amazon EC2\n", True),
        ({"AWS_WEB_IDENTITY_TOKEN_FILE": "/tmp/token", "AWS_REGION": "us-east-1", "AWS_PROFILE": "a"}, "QEMU", False),
    ],
)
def test_what_counts_as_aws(crawl, monkeypatch, variables, vendor, expected):
    aws.VENDOR_FILE.write_text(vendor)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert aws.is_inside_aws() == expected


def test_inside_aws_the_bucket_gives_the_same_version(server, crawl, s3_bucket, monkeypatch, tmp_path):
    def read(name, location=crawl):
        server.requests.clear()
        manifest = read_inputs(Shell(tmp_path / name).store, location).manifest
        return manifest.version, manifest.digest, bool(server.requests)

    publish_crawl(s3_bucket.put)
    monkeypatch.setattr(common_crawl, "BUCKET", s3_bucket.uri().rstrip("/"))
    *result, is_over_https = read("outside")
    assert is_over_https
    assert read("chosen", f"{crawl}&mirror={s3_bucket.uri()}") == (*result, False)
    monkeypatch.setenv("AWS_EXECUTION_ENV", "AWS_ECS_FARGATE")
    assert read("inside") == (*result, False)
    assert read("mirror", f"{crawl}&mirror={server.url}") == (*result, True)


def test_a_bucket_that_cannot_be_read_gives_way_to_https(store, crawl, s3_client, monkeypatch, caplog):
    monkeypatch.setenv("AWS_EXECUTION_ENV", "AWS_ECS_FARGATE")
    assert len(read_inputs(store, crawl).documents) == 3
    assert "over HTTPS" in caplog.text
