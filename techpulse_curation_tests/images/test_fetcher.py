"""The fetcher, against servers on loopback. Every address here is one of theirs, and no name is looked up."""

import base64
import gzip
import logging
import socket
import ssl
import time
import tracemalloc
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from itertools import pairwise

import pytest

from techpulse_curation.images.raw.fetching import FetchPictures
from techpulse_curation.sources.fetching import robots
from techpulse_curation.sources.fetching.address import WebAddress
from techpulse_curation.sources.fetching.client import GuardedClient
from techpulse_curation.sources.fetching.failures import FetchFailure
from techpulse_curation.sources.fetching.fetcher import Fetcher
from techpulse_curation.sources.fetching.guard import AddressGuard
from techpulse_curation.sources.fetching.journal import Journal, StoredRobots, url_hash
from techpulse_curation.sources.fetching.terms import FetchTerms
from techpulse_curation.sources.fetching.threads import fetch_all
from techpulse_curation_tests.images.sites import Site, dripping, png, redirect

TERMS = FetchTerms(
    guard=AddressGuard.allowing(["127.0.0.1"]),
    user_agent="techpulse-curation/0",
    rate=10_000,
    seconds=10,
    connections=8,
    most_bytes=100_000,
    opt_out=FetchPictures.opt_out,
    content_fault=FetchPictures.content_fault,
    redirect_fault=lambda url: None,
)
ALL_LOOPBACK = AddressGuard.allowing(["127.0.0.0/8"])
OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def fetch(store):
    """Gives the content, or else the reason and the detail, for each URL."""

    def fetched(*urls, **changes):
        journal = Journal(store, f"journal-{time.monotonic_ns()}")
        assert fetch_all(Fetcher(replace(TERMS, **changes), journal), urls) == []
        found = (journal.download(url_hash(url)) for url in urls)
        return [each if isinstance(each, bytes) else f"{each.reason}: {each.detail}" for each in found]

    return fetched


def at(site, *names):
    return [f"{site.url}/{name}" for name in names]


def reasons(results):
    return ["kept" if isinstance(each, bytes) else each.partition(":")[0] for each in results]


def body_of(url, resolve, guard=TERMS.guard, seconds=5):
    with closing(GuardedClient(guard, "test", resolve)) as client, client.get(WebAddress.parse(url), seconds) as answer:
        return answer.read()


def test_no_connection_is_made_to_a_private_address_however_it_is_spelt(fetch):
    with Site() as site:
        hosts = ["127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:127.0.0.1]"]
        found = fetch(*(f"http://{host}:{site.server_port}/a.png" for host in hosts), guard=AddressGuard())
    assert (reasons(found), site.connections) == (["private_address"] * 5, 0)


def test_redirects_are_guarded_too_and_so_are_those_of_robots_txt(fetch):
    with Site(host="127.0.0.2") as inner:
        answers = {"/in": redirect("/on"), "/on": redirect(f"{inner.url}/a.png"), "/home": redirect("ü.png")}
        with Site(answers) as site, Site({"/robots.txt": redirect(f"{inner.url}/robots.txt")}) as other:
            found = fetch(*at(site, "in", "home"), *at(other, "a.png"))
    assert found == [
        "private_address: 127.0.0.2 is not on the public internet",
        png("/%FC.png"),
        "private_address: for robots.txt, 127.0.0.2 is not on the public internet",
    ]
    assert inner.connections == 0


def test_the_address_that_was_checked_is_the_one_that_is_used():
    answers = [[ip_address("127.0.0.2"), ip_address("127.0.0.1")], [ip_address("127.0.0.2")]]
    with Site() as site:
        url = f"http://rebound.invalid:{site.server_port}/a.png"
        assert body_of(url, lambda host: answers.pop(0)) == png("/a.png")
        with pytest.raises(FetchFailure, match="private_address"):
            body_of(url, lambda host: answers.pop(0))
    assert [each.headers["Host"] for each in site.asked] == [f"rebound.invalid:{site.server_port}"]


def test_a_lookup_that_hangs_or_fails_gets_no_answer():
    def unknown(host):
        raise socket.gaierror

    with pytest.raises(FetchFailure, match="took too long"):
        body_of("http://slow.invalid/", lambda host: time.sleep(1) or unknown(host), seconds=0.05)
    with pytest.raises(FetchFailure, match=r"the name gone\.invalid was not found"):
        body_of("http://gone.invalid/", unknown)


def test_https_checks_the_certificate_against_the_name(tmp_path, monkeypatch):
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=a"), datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("a.invalid")]), False).sign(
        key, hashes.SHA256()
    )
    pem, plain = serialization.Encoding.PEM, (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := tmp_path / "a.pem").write_bytes(signed.public_bytes(pem) + key.private_bytes(pem, *plain))
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)

    def get(host):
        return body_of(f"https://{host}:{site.server_port}/a.png", lambda _: [ip_address("127.0.0.1")])

    with Site(tls=tls) as site:
        with pytest.raises(FetchFailure, match="certificate"):
            get("a.invalid")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))
        assert get("a.invalid") == png("/a.png")
        with pytest.raises(FetchFailure, match="certificate"):
            get("b.invalid")


def test_a_file_has_its_time_by_the_clock(fetch):
    answers = {
        "/headers": dripping(OK + b"X-Slow: ", b"a"),
        "/body": dripping(OK + b"\r\n" + png(0), b"a"),
        "/chunks": dripping(OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\na\r\n"),
        "/continue": dripping(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
        "/hops": lambda out: (
            time.sleep(0.2) or out.write(b"HTTP/1.1 302 Found\r\nLocation: /hops\r\nConnection: close\r\n\r\n")
        ),
    }
    with Site(answers) as site, socket.create_server(("127.0.0.1", 0)) as silent:
        started = time.monotonic()
        found = fetch(
            *at(site, *(path[1:] for path in answers)), f"https://127.0.0.1:{silent.getsockname()[1]}/a", seconds=0.5
        )
        assert time.monotonic() - started < 3
    assert [each.startswith("unanswered") and each.endswith("took too long") for each in found] == [True] * 6


def test_a_file_has_its_size_however_it_is_sent(fetch):
    full = png(0).ljust(TERMS.most_bytes)
    answers = {
        "/full": full,
        "/packed": (200, gzip.compress(full), {"Content-Encoding": "gzip"}),
        "/declared": dripping(OK + b"Content-Length: 100001\r\n\r\n", b"a"),
        "/endless": dripping(OK + b"\r\n", full),
        "/bomb": (200, gzip.compress(gzip.compress(bytes(2**20)) * 1000), {"Content-Encoding": "gzip, gzip"}),
    }
    with Site(answers) as site:
        tracemalloc.start()
        found = fetch(*at(site, *(path[1:] for path in answers)))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert found == [full, full, *["too_large: it has more than 100,000 bytes"] * 3]
    assert peak < 2**23


def test_each_wrong_answer_has_its_reason(fetch):
    page, svg = b"<!DOCTYPE html><title>Oops</title><svg></svg>", b'<?xml version="1.0"?><svg xmlns=""/>'
    cut = OK + b"Content-Length: 9999\r\n\r\n" + png(0)[:99]
    expected = {
        "/page": ((200, page, {"Content-Type": "image/png"}), "wrong_content: the answer is a web page"),
        "/table": ((200, b"a,b", {"Content-Type": "Text/CSV; a=b"}), "wrong_content: the answer is text/csv"),
        "/empty": (b"", "wrong_content: the answer is empty"),
        "/mislabelled": ((200, png(0), {"Content-Type": "text/html"}), png(0)),
        "/drawing": (svg, svg),
        "/gone": ((410, png(0)), "http_error: 127.0.0.1 answered 410 (Gone)"),
        "/part": ((206, png(0)), "http_error: 127.0.0.1 answered 206 (Partial Content)"),
        "/nowhere": ((302, b""), "http_error: 127.0.0.1 answered 302 (Found)"),
        "/loop": (redirect("/loop"), "http_error: it is redirected more than 10 times"),
        "/file": (redirect("file:///a.png"), "bad_url: 127.0.0.1 redirects to no valid http or https address"),
        "/down": ((500, b""), "unanswered: 127.0.0.1 answered 500 (Internal Server Error)"),
        "/cut": (lambda out: out.write(cut), "unanswered: the connection to 127.0.0.1 broke"),
        "/babble": (lambda out: out.write(b"hello\r\n"), "unanswered: 127.0.0.1 did not answer in HTTP"),
        "/hiccup": ([(502, b""), lambda out: None, png(1)], png(1)),
        "/noai": ((200, png(0), {"X-Robots-Tag": ["noindex", "NoAI"]}), "opt_out: an HTTP header says noai"),
        "/noimageai": ((200, png(0), {"x-robots-tag": "noimageai"}), "opt_out: an HTTP header says noimageai"),
        "/tdm": ((200, png(0), {"TDM-Reservation": "1"}), "opt_out: an HTTP header says tdm-reservation: 1"),
        "/free": ((200, png(0), {"TDM-Reservation": "0", "X-Robots-Tag": "noindex"}), png(0)),
    }  # fmt: skip
    with Site({path: answer for path, (answer, _) in expected.items()}) as site:
        found = fetch(*(site.url + path for path in expected))
    assert dict(zip(expected, found, strict=True)) == {path: result for path, (_, result) in expected.items()}


def test_robots_txt_is_read_once_and_holds_for_redirects_too(fetch):
    ours = "\ufeffUser-agent: TechPulse-Curation\rDisallow: /private/\rAllow: /private/free*.png$\rDisallow: /*?size=\r"
    with Site({"/robots.txt": b"User-agent: *\nDisallow: /"}) as closed:
        answers = {
            "/robots.txt": redirect("/rules"),
            "/rules": f"{ours}\rUser-agent: *\rDisallow: /".encode(),
            "/away": redirect(f"{closed.url}/a.png"),
        }
        with Site(answers) as site:
            names = "a.png", "private/free1.png", "private/a.png", "b/../%70rivate/a.png", "a.png?size=2", "away"
            assert reasons(fetch(*at(site, *names))) == ["kept"] * 2 + ["robots_txt"] * 4
    assert sorted(site.paths) == ["/a.png", "/away", "/private/free1.png", "/robots.txt", "/rules"]
    assert closed.paths == ["/robots.txt"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((403, b"User-agent: *\nDisallow: /"), "kept"),
        (redirect("/robots.txt"), "kept"),
        ((500, b""), "unanswered"),
        ((429, b"", {"Retry-After": 0}), "unanswered"),
        (b"User-agent: *\nCrawl-delay: 86400", "robots_txt"),
        (b"User-agent: *\nDisallow: /\n#".ljust(robots.ROBOTS_BYTES - 9) + b"\nAllow: /never", "robots_txt"),
    ],
    ids=["refused", "endless", "failing", "busy", "a day's delay", "cut at the limit"],
)
def test_a_missing_robots_txt_allows_all_and_a_failing_one_nothing(fetch, answer, reason):
    with Site({"/robots.txt": answer}) as site:
        assert reasons(fetch(*at(site, "a.png", "b.png"))) == [reason] * 2
    assert ("/a.png" in site.paths) == (reason == "kept")


def test_a_robots_txt_with_thousands_of_agents_and_rules_is_quick_to_read():
    agents, rules = ("".join(f"{field}{n}\n" for n in range(5000)) for field in ("User agent  a", "Disallow: /"))
    content, started = f"{agents}User-agent: techpulse-curation/1\n{rules}".encode(), time.process_time()
    with pytest.raises(FetchFailure, match="robots_txt"):
        robots.RobotsRules(StoredRobots(content, 0)).require_allowed(WebAddress.parse("http://a.example/4999"))
    assert time.process_time() - started < 3


def test_robots_txt_is_read_again_after_a_day(fetch, monkeypatch):
    monkeypatch.setattr(robots, "_SECONDS_VALID", -1)
    with Site({"/robots.txt": [b"", b"User-agent: *\nDisallow: /"]}) as site:
        assert reasons(fetch(*at(site, "a.png", "b.png"), connections=1)) == ["kept", "robots_txt"]


def test_a_host_has_its_rate_or_its_delay_also_as_the_target_of_redirects(fetch):
    with (
        Site(host="127.0.0.2") as shared,
        Site({"/robots.txt": b"User-agent: *\nCrawl-delay: 0.1"}, "127.0.0.3") as slow,
        Site({f"/{n}": redirect(f"{shared.url}/r{n}.png") for n in range(5)}) as site,
    ):
        names, started = [f"{n}.png" for n in range(5)], time.monotonic()
        found = fetch(*at(site, *range(5)), *at(shared, *names), *at(slow, *names[:3]), rate=30, guard=ALL_LOOPBACK)
    assert reasons(found) == ["kept"] * 13
    for server, interval in ((shared, 1 / 30), (slow, 0.1)):
        assert all(each.at >= started + number * interval for number, each in enumerate(server.asked))
    assert len(shared.asked) == 11


@pytest.mark.slow
def test_hosts_are_asked_side_by_side_and_a_busy_one_gets_its_pause(fetch):
    with Site({"/a.png": [(429, b"", {"Retry-After": 2}), png(0)]}) as busy, Site(host="127.0.0.2") as other:
        found = fetch(*at(busy, "a.png", "b.png"), *at(other, "a.png"), rate=2, guard=ALL_LOOPBACK)
    assert reasons(found) == ["kept"] * 3
    _, pause, slowed = (later.at - earlier.at for earlier, later in pairwise(busy.asked))
    assert pause >= 2
    assert slowed > 0.7
    assert other.asked[-1].at < busy.asked[2].at


def test_a_host_that_is_down_or_wants_a_long_pause_is_left_alone(fetch):
    names = [f"{n}.png" for n in range(60)]
    with Site({"/0.png": (503, b"", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})}) as busy:
        assert all("asked to be left alone" in each for each in fetch(*at(busy, *names), connections=1))
    with Site({f"/{name}": (500, b"") for name in names}) as down:
        assert reasons(fetch(*at(down, *names), connections=1)) == ["unanswered"] * 60
    assert (len(busy.asked), len(set(down.paths))) == (2, 21)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        found = fetch(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.png")
    assert found == ["unanswered: for robots.txt, 127.0.0.1 refused the connection"]


def test_one_connection_serves_many_files_and_one_request_the_same_address(fetch):
    with Site() as site:
        fetch(*at(site, "a.png", "b.png", "a.png", "c.png"), connections=1)
    assert (site.paths, site.connections) == (["/robots.txt", "/a.png", "/b.png", "/c.png"], 1)


def test_nothing_but_the_address_own_password_is_sent_and_that_only_to_its_origin(fetch, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "netrc").write_text("default login me password kept-at-home")
    with Site() as proxy, Site() as other:
        answers = {
            "/a": (302, b"", {"Location": f"{other.url}/a.png", "Set-Cookie": "a=b"}),
            "/odd": lambda out: out.write(OK + b"no header\r\n\r\n"),
        }
        with Site(answers) as site:
            for name, value in {"NETRC": tmp_path / "netrc", "http_proxy": proxy.url, "no_proxy": ""}.items():
                monkeypatch.setenv(name, str(value))
            found = fetch(
                site.url.replace("//", "//me:hunter%402@") + "/a", f"{site.url}/odd?sig=hunter", connections=1
            )
    sent = {each.path: each.headers for each in site.asked + other.asked}
    assert sent["/a"]["Authorization"] == f"Basic {base64.b64encode(b'me:hunter@2').decode()}"
    assert set(sent["/a.png"]) == set(sent["/odd?sig=hunter"]) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert proxy.connections == 0
    assert "hunter" not in caplog.text + str(found)
