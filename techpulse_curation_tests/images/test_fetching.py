"""`images/raw` with `fetch`, against servers on loopback."""

import json
import random
import shutil
import signal
import subprocess
import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest

from techpulse_curation.core import Subject
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.freshness import why_stale
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.images.raw.fetching import FetchPictures
from techpulse_curation.sources.fetching import lanes
from techpulse_curation.sources.fetching.journal import Journal
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation_tests.images.drawing import encoded, photo
from techpulse_curation_tests.images.sites import Site, png, redirect

ON = {"fetch": True, "fetch_private": "127.0.0.0/8", "fetch_rate": 10_000}
FLAGS = [f"--set=images.raw.{key}={value}" for key, value in ON.items()]


class Table:
    """A crawl whose input is a table of URLs."""

    def __init__(self, store, folder):
        self.store, self.folder = store, folder
        folder.mkdir()

    def of(self, *urls):
        rows = (json.dumps({"url": url, "caption": f"Chart number {n}"}) for n, url in enumerate(urls))
        (self.folder / "urls.jsonl").write_text("".join(f"{row}\n" for row in rows))
        return self

    def job(self, filtered=(), **keys):
        settings = {f"images.raw.{key}": value for key, value in (ON | keys).items() if value is not None}
        settings |= {f"images.filtered.{key}": value for key, value in dict(filtered).items()}
        return Crawl(IMAGES, "a", (str(self.folder),), settings=settings).job("images/raw", self.store)

    def run(self, **keys):
        """Each row's content, or else its reason."""
        self.manifest = Runner().run(self.job(**keys)).manifest
        kept = {row["id"]: row for table in self.store.documents(self.manifest) for row in table.to_pylist()}
        self.rows = [row for table in self.store.ledgers(self.manifest) for row in table.to_pylist()]
        return [
            self.store.read_payload(kept[row["id"]]["payload"]) if row["id"] in kept else " ".join(row["reasons"])
            for row in self.rows
        ]

    def faults(self):
        subject = Subject(self.job(), self.manifest, map)
        return {check.name: faults for check in FetchPictures.checks if (faults := check.examine(subject).faults)}


@pytest.fixture
def table(store, tmp_path):
    return Table(store, tmp_path / "in")


def everything_in(folder):
    return b"\n".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file())


def test_nothing_is_requested_unless_that_is_asked_for_and_allowed(table):
    with Site() as site:
        assert table.of(f"{site.url}/a.png").run(**dict.fromkeys(ON)) == ["not_fetched"]
        assert table.faults() == {}
        assert table.run(fetch_private=False) == ["private_address"]
    assert site.connections == 0
    (fault,) = table.faults()["something_fetched"]
    assert "fetched none of 1 file" in fault
    assert "images.raw.fetch_private" in fault
    assert table.of(f"{site.url}0000/a.png").run() == ["bad_url"]
    assert "bad_url" in table.faults()["something_fetched"][0]


def test_each_row_gets_its_picture_or_its_reason_and_no_secret_is_stored(table):
    answers = {"/noai.png": (200, png("refused"), {"X-Robots-Tag": "noai"}), "/big.png": png(0) + bytes(9000)}
    with Site(answers) as site:
        urls = [f"{site.url}/{name}" for name in ("a.png", "noai.png", "big.png", "gone?token=hunter2", "a.png")]
        table.of(*urls, site.url.replace("//", "//me:hunter2@") + "/b.png?X-Amz-Signature=hunter2", f"{site.url}0000/a")
        found = table.run(max_record_bytes=9000)
    assert found == [png("/a.png"), "opt_out", "too_large", "http_error", png("/a.png"), png("/b.png"), "bad_url"]
    assert [(row["file"], row["position"]) for row in table.rows] == [("urls.jsonl", f"line {n}") for n in range(1, 8)]
    assert site.paths.count("/a.png") == 1
    assert "/b.png?X-Amz-Signature=hunter2" in site.paths
    stored = everything_in(table.store.files.location())
    documents = [each.to_pylist() for each in table.store.documents(table.manifest)]
    assert "hunter2" not in str([table.rows, documents, stored])
    assert png("refused") not in stored
    assert table.faults() == {}


def test_what_is_kept_out_anyway_is_not_requested(table, tmp_path):
    (hosts := tmp_path / "hosts.txt").write_text("127.0.0.2\n")
    with Site(host="127.0.0.2") as blocked, Site() as site:
        site.answers = {"/to-blocked": redirect(f"{blocked.url}/a.png"), "/to-gone": redirect("/gone.png")}
        Tombstone(target="t", urls=frozenset({f"{site.url}/gone.png"}), finished=True).save(table.store)
        table.of(f"{blocked.url}/b.png", *(f"{site.url}/{name}" for name in ("to-blocked", "gone.png", "to-gone")))
        robots = '<meta name="robots" content="noimageai">'
        for name, head in (("closed", robots), ("open", "")):
            (table.folder / f"{name}.html").write_text(f'<html>{head}<body><img src="{site.url}/{name}.png"></html>')
        found = table.run(filtered={"blocked_hosts_file": str(hosts)})
        assert found == ["page"] * 2 + ["blocked_host"] * 2 + ["forgotten"] * 2 + ["opt_out", png("/open.png")]
        assert (blocked.connections, sorted(site.paths)) == (0, ["/open.png", "/robots.txt", "/to-blocked", "/to-gone"])

        assert "unwanted hosts" in str(why_stale(table.job(), table.manifest, deep=False))
        assert table.run()[2:4] == [png("/b.png"), png("/a.png")]
        assert site.paths.count("/open.png") == 1


def test_a_later_run_asks_only_for_what_got_no_answer_and_gives_up_in_the_end(table):
    with Site({"/late.png": (500, b""), "/dead.png": (500, b"")}) as site:
        table.of(*(f"{site.url}/{name}" for name in ("a.png", "gone", "late.png", "dead.png")))
        assert table.run() == [png("/a.png"), "http_error", "unanswered", "unanswered"]
        assert "no answer for 2" in table.faults()["all_answered"][0]
        site.answers["/late.png"], site.asked = png(1), []
        for last in ("unanswered", "unreachable"):
            assert why_stale(table.job(), table.manifest, deep=False)
            assert table.run() == [png("/a.png"), "http_error", png(1), last]
        assert set(site.paths) == {"/robots.txt", "/late.png", "/dead.png"}
        assert site.paths.count("/late.png") == 1
        assert not why_stale(table.job(fetch_rate=1), table.manifest, deep=True)

        site.answers, site.asked = {}, []
        assert table.run(fetch_attempts=4)[3] == png("/dead.png")
        assert sorted(site.paths) == ["/dead.png", "/gone", "/robots.txt"]


def test_an_earlier_download_is_used_only_where_it_would_be_made_again(table):
    with Site({"/a.png": png(0) + bytes(9000)}) as site:
        table.of(f"{site.url}/a.png", f"{site.url}/b.png").run()
        table.store.files.write(table.store.payloads(table.manifest.shards)[1].path, b"damaged")
        assert table.run(max_record_bytes=9000) == ["too_large", png("/b.png")]
        assert table.run(fetch_private=["127.0.0.2"]) == ["private_address"] * 2


def test_an_interrupted_run_fetches_only_the_rest(table, monkeypatch):
    names, record = [f"/{n}.png" for n in range(8)], Journal.record

    def until_the_disk_is_full(journal, key, download):
        if download == png(names[5]):
            raise OSError("no space left")
        record(journal, key, download)

    with Site() as site:
        table.of(*(site.url + name for name in names))
        with monkeypatch.context() as patch:
            patch.setattr(Journal, "record", until_the_disk_is_full)
            with pytest.raises(OSError, match="no space"):
                table.run(fetch_connections=1)
        assert table.run() == list(map(png, names))
    assert sorted(site.paths) == sorted([*names, names[5], "/robots.txt"])
    folder = table.manifest.folder
    left = set(table.store.files.sizes(folder)) - {file.path for file in table.manifest.files}
    assert {path.removeprefix(folder).split("/")[1] for path in left} == {"manifest.json", "receipts"}


@pytest.mark.parametrize("seed", range(2))
def test_the_result_is_the_same_in_any_number_of_lanes_and_no_lane_asks_anothers_host(
    store, tmp_path, monkeypatch, seed
):
    chance, fetch_lane = random.Random(seed), lanes._Lanes.fetch_lane

    def watched(self, numbered):
        before = [len(site.asked) for site in sites]
        left = fetch_lane(self, numbered)
        asked = (site for site, count in zip(sites, before, strict=True) if len(site.asked) > count)
        assert {self.lane_of(site.server_address[0]) for site in asked} == {numbered[0]}
        passes.append(left)
        return left

    with Site() as one, Site(host="127.0.0.2") as two, Site(host="127.0.0.3") as three:
        sites, passes = [one, two, three], []
        for site in sites:
            site.answers = {f"/{n}": redirect(f"{chance.choice(sites).url}/{n}.png") for n in range(8)}
        paths = [*one.answers, "/a.png", "/gone"]
        urls = chance.sample([site.url + path for site in sites for path in paths], 25)
        whole = Table(store, tmp_path / "whole").of(*urls)
        expected = whole.run()
        store.files.remove("images")
        monkeypatch.setattr(lanes, "URLS_IN_A_LANE", 2)
        monkeypatch.setattr(lanes._Lanes, "fetch_lane", watched)
        divided = Table(store, tmp_path / "divided").of(*urls)
        assert divided.run() == expected
    assert divided.manifest.digest == whole.manifest.digest
    assert any(passes)
    assert [site.paths.count("/robots.txt") for site in sites] == [2] * 3


@pytest.mark.slow
def test_two_workers_together_keep_to_the_rate_of_a_host_that_all_redirect_to(table, monkeypatch):
    monkeypatch.setattr(lanes, "URLS_IN_A_LANE", 3)
    with Site() as shared, Site(host="127.0.0.2") as one, Site(host="127.0.0.3") as two, Workers(2) as workers:
        for site in (one, two):
            site.answers = {f"/{n}": redirect(f"{shared.url}/{site.server_port}-{n}.png") for n in range(5)}
        table.of(*(site.url + path for site in (one, two) for path in site.answers), f"{shared.url}/a.png")
        assert Runner(workers).run(table.job(fetch_rate=4)).manifest.tally.documents_out == 11
    assert len(shared.asked) == 12
    assert min(later.at - earlier.at for earlier, later in pairwise(shared.asked)) > 0.1


@pytest.mark.slow
def test_the_command_fails_if_nothing_was_fetched_and_forget_takes_a_fetched_picture(shell, table):
    pictures = {f"/{n}.jpg": encoded(photo(n)) for n in range(2)}
    with Site({"/robots.txt": (500, b""), **pictures}) as site:
        table.of(*(site.url + path for path in (*pictures, "/gone")))
        failed = shell.attempt("run", table.folder, "--crawl", "a", "--pipeline", "images", "--until", "raw", *FLAGS)
        assert failed.status
        assert "fetched none of 3 files" in failed.err
        del site.answers["/robots.txt"]
        shell("refresh")
        assert "images/raw/a" not in shell.stale()
        assert shell.json("status")["a"]["images/raw"]["documents_out"] == 2
        site.asked = []
        shell("forget", f"{site.url}/0.jpg")
        assert pictures["/0.jpg"] not in everything_in(shell.location)
        shell("refresh", "--set", "images.raw.fetch_seconds=9")
    assert sorted(site.paths) == ["/gone", "/robots.txt"]


@pytest.mark.slow
def test_a_killed_command_resumes_and_any_deletion_takes_what_it_left(shell, table, tmp_path):
    names, reached = [f"/{n}.png" for n in range(6)], threading.Event()
    with Site({names[4]: [lambda out: reached.set() or time.sleep(5), png(names[4])]}) as site:
        table.of(*(site.url + name for name in names))
        run = ["run", table.folder, "--crawl", "a", "--pipeline", "images", "--until", "raw", *FLAGS]
        with subprocess.Popen(shell.command(*run, "--set=images.raw.fetch_connections=1")) as process:
            assert reached.wait(90)
            process.send_signal(signal.SIGKILL)
        for command in (["prune"], ["remove", "a"], ["forget", site.url + names[0]]):
            copy = type(shell)(shutil.copytree(shell.location, tmp_path / command[0]))
            assert png(names[0]) in everything_in(copy.location)
            copy(*command)
            assert png(names[0]) not in everything_in(copy.location)
        shell(*run)
    assert sorted(site.paths) == sorted([*names, names[4], "/robots.txt"])
    assert shell.json("status")["a"]["images/raw"]["documents_out"] == 6
