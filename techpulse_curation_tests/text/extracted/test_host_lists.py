import gzip
import random

import pytest

from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.errors import UserError
from techpulse_curation.text.extracted import host_lists
from techpulse_curation_tests.support import job
from techpulse_curation_tests.text.extracted.samples import ENGLISH, extract

HOSTS = {"spam.example", "ads.b.example", "xn--bcher-kva.example"}
LISTS = {
    "plain": "spam.example\nads.b.example\nbücher.example",
    "comments": "# A list\n\n spam.example  # May\n! old\n; a\n#other.example\nads.b.example\nBÜCHER.example.\n",
    "hosts file": (
        "127.0.0.1 localhost localhost.localdomain\n255.255.255.255\tbroadcasthost\n::1 ip6-localhost ip6-loopback\n"
        "fe80::1%lo0 localhost\n0.0.0.0 0.0.0.0\n0.0.0.0 spam.example\n127.0.0.1   ads.b.example xn--bcher-kva.example"
    ),
    "ad blocker": "[Adblock Plus 2.0]\n! Title: A\n||spam.example^\n||ads.b.example^$important\n||bücher.example^",
    "wildcards": "*.spam.example\n.ads.b.example\naddress=/bücher.example/0.0.0.0",
    "addresses": "https://Spam.example/\nhttp://ads.b.example:8080\nbücher.example#old one",
    "title": "Blocked hosts, 2026\n\nrank;host;why\n1;spam.example;spam\n2;ads.b.example;ads\n;;\n3;bücher.example;",
    "packed": "0.0.0.0 spam.example ads.b.example\n:: xn--bcher-kva.example.",
    "one line": 'spam.example, "ads.b.example",bücher.example',
}


def read(path):
    return {host for hosts in host_lists.read_host_list(str(path)) for host in hosts.to_pylist()}


@pytest.mark.parametrize("form", LISTS)
def test_a_list_gives_the_same_hosts_however_it_is_written_or_saved(tmp_path, monkeypatch, form):
    chance = random.Random(form)
    for encoding, line_end in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")):
        content = LISTS[form].replace("\n", line_end).encode(encoding)
        (tmp_path / "hosts").write_bytes(content)
        (tmp_path / "hosts.gz").write_bytes(gzip.compress(content))
        assert read(tmp_path / "hosts") == read(tmp_path / "hosts.gz") == HOSTS
        monkeypatch.setattr(host_lists, "_BLOCK_CHARACTERS", chance.randrange(1, 60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a.example\n\nb.example/section\n", "line 3 of"),
        ("a.example\nand some more\n", "line 2 of"),
        ("a.example\n@@||b.example^\n", "line 2 of"),
        ("a.example\nb.example##.banner\n", "line 2 of"),
        ("a.example\n||b.example^$script\n", "line 2 of"),
        ("<!doctype html>\n<html><title>Not found</title>\n", "lists no hosts"),
        ("# nothing yet\n", "lists no hosts"),
        ("", "lists no hosts"),
    ],
)
def test_what_would_not_block_a_whole_host_is_refused(tmp_path, content, message):
    (tmp_path / "hosts.txt").write_text(content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "hosts.txt")


def reasons(store, urls, **keys):
    return [row["reasons"] for row in extract(store, [{"text": ENGLISH, "url": url} for url in urls], **keys).ledger]


def test_a_file_adds_to_the_blocked_hosts_and_its_content_is_in_the_version(store, tmp_path):
    (file := tmp_path / "hosts.txt").write_text(LISTS["hosts file"])
    urls = ["https://a.spam.example/", "http://bücher.example", "typed.example/a", "http://b.example", None]
    keys = {"blocked_hosts_file": str(file), "blocked_hosts": ["typed.example"]}
    assert reasons(store, urls, shard_rows=2, **keys) == [["blocked_host"]] * 3 + [[]] * 2

    stored = store.current("extracted", "2026-01")
    assert not why_stale(job("extracted", store, **keys), stored, deep=True)
    file.write_text("b.example")
    assert str(why_stale(job("extracted", store, **keys), stored, deep=True)) == "blocked_hosts_file changed"
    file.unlink()
    with pytest.raises(UserError, match="does not exist"):
        reasons(store, urls, **keys)


def test_only_allowed_hosts_stay_and_a_block_goes_over_that(store, tmp_path):
    (file := tmp_path / "allowed.txt").write_text("b.example\n")
    urls = ["https://www.b.example/", "https://docs.c.example", "https://ads.b.example", "https://d.example", None]
    keys = {"allowed_hosts_file": str(file), "allowed_hosts": "c.example", "blocked_hosts": "ads.b.example"}
    assert reasons(store, urls, **keys) == [[], [], ["blocked_host"], ["unlisted_host"], ["unlisted_host"]]
    assert reasons(store, urls[3:4], allowed_hosts_file=str(file)) == [["unlisted_host"]]


def test_an_entry_with_www_stands_for_that_site_alone(store, tmp_path):
    (file := tmp_path / "hosts.txt").write_text("www.blogs.example\nhttps://WWW.b.example/")
    urls = ["https://www.blogs.example", "https://b.example", "https://mine.blogs.example", "https://a.b.example"]
    assert reasons(store, urls, blocked_hosts_file=str(file)) == [["blocked_host"]] * 2 + [[]] * 2
