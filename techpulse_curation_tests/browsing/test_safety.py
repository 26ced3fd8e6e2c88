import csv
import io
import socket
import subprocess
import threading

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techpulse_curation.browser.pages import compare
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.corpus import listing
from techpulse_curation.lineage.corpus.matching import having, still_having
from techpulse_curation.lineage.corpus.redaction import Redaction
from techpulse_curation.lineage.redacted import redacted
from techpulse_curation.lineage.report.page import render_report
from techpulse_curation.store import Storage
from techpulse_curation.store.tombstones import Tombstone, tombstones
from techpulse_curation.text.pipeline import TEXT
from techpulse_curation_tests.browsing.conftest import EMAIL, PRIVATE, SCRIPT, TOKEN
from techpulse_curation_tests.browsing.visitor import Visitor
from techpulse_curation_tests.lineage.crawls import SOUP, curate, page
from techpulse_curation_tests.releases.releases import blend
from techpulse_curation_tests.shell import article


def main_pages(visit, crawl="a"):
    """With the story of every document that is listed."""
    addresses = ["/", f"/crawls/{crawl}", f"/crawls/{crawl}/raw", "/label", "/compare"]
    addresses += [
        f"/documents{end}?crawl={crawl}{asset}" for end in ("", ".csv", ".jsonl") for asset in ("", "&asset=raw")
    ]
    addresses += [f"/documents/{row['id']}" for row in visit.rows(crawl=crawl)]
    return [visit(each) for each in addresses]


def test_no_page_or_download_has_personal_data_or_live_markup(untidy):
    visit = Visitor(untidy)
    pages = [*main_pages(visit), *(visit("/rule", crawl="a", signal=name) for name in ("author", "phone", "words"))]
    pages.append(visit("/documents", crawl="a", asset="classified", sort="author"))
    for each in pages:
        assert [trace for trace in (*PRIVATE, "hidden()") if trace in each.html] == []
        assert "default-src 'none'" in each.response.headers["Content-Security-Policy"]
        if each.response.mimetype == "text/html":
            assert each.css("script:not([src^='/static/']), img:not([src^='/static/']), [style], [onerror]") == []
            assert [href for _, href in each.links() if href[0] not in "/#"] == []
    assert SCRIPT in visit.story("short").text("#text")
    assert "unsafe" not in pages[0].response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("words", ["bloggs", EMAIL, "mailhost.org", TOKEN[:12], '"to jo"'])
def test_a_search_cannot_find_what_is_redacted(untidy, words):
    assert Visitor(untidy)("/documents", crawl="a", q=words).total == 0
    assert Visitor(untidy, redact=False)("/documents", crawl="a", q=words).total > 0


def test_nor_can_any_other_filter_or_the_box(untidy):
    visit = Visitor(untidy)
    for filters in (
        {"host": "81.2.69.160"},
        {"signal": "author", "value": EMAIL},
        {"signal": "phone", "value": "467 3395"},
    ):
        assert visit.rows(crawl="a", **filters) == []
    assert visit.rows(crawl="a", signal="fax_phone", value="4154673395") == []
    assert "only techpulse whatif" in visit.refusal("/rule", signal="author", keep=EMAIL)
    assert visit("/documents", crawl="a", host="[IP_ADDRESS]").total == 3
    assert "cannot find what is redacted" in visit.refusal(f"/documents/{EMAIL}", 404)
    assert EMAIL not in (shown := visit("/find", q=EMAIL)).html
    assert "cannot find what is redacted" in shown.text()


KEY = "-----BEGIN " + "PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nMIIBszCCAVmgAwIBAgIUQ2hlY2tlZDEy"
PIECES = st.sampled_from(
    ["Ask", "jo", "\n", " ", "é", EMAIL, TOKEN, KEY, "password=", "hunter2jo9", "\u200b", "\r", "%40"]
)


@settings(max_examples=8)
@given(st.lists(st.lists(PIECES, max_size=8).map("".join), min_size=20, max_size=40))
def test_a_search_finds_exactly_what_redacted_texts_say(texts):
    for words in (["jo"], ["miib"], ["ask jo"], ["É", "org"]):
        texts_having = pa.chunked_array([texts[:5], texts[5:]]).filter(having(pa.array(texts), words))
        shown = pa.array([redacted(each, 9999) for each in texts_having.to_pylist()], pa.string())
        assert still_having(Redaction(), texts_having, words).tolist() == having(shown, words).tolist()


def test_the_flag_shows_everything_and_says_so(untidy):
    story = Visitor(untidy, redact=False).story("short")
    assert (EMAIL in story.text("#text"), "Redaction is off" in story.text()) == (True, True)


def test_a_csv_has_no_formula(untidy):
    rows = list(csv.DictReader(io.StringIO(Visitor(untidy)("/documents.csv", crawl="a").html)))
    assert (rows[0]["title"][:5], rows[0]["text"][:5]) == ("'=cmd", "'@SUM")
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:3001", "127.0.0.1", "[::1]:80", "Curation.example:8443")),
        *((host, 400) for host in ("other.example", "localhost.other.example", "other.example@localhost", "")),
    ],
)
def test_only_known_hosts_are_answered(mixed, host, status):
    client = Visitor(mixed, hosts=("curation.example",)).client
    assert client.get("/", environ_overrides={"HTTP_HOST": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "form"),
    [
        ({}, {"token": ""}),
        ({}, {"token": "é"}),
        ({"Origin": "https://other.example"}, {}),
        ({"Origin": "null"}, {}),
        ({"Sec-Fetch-Site": "same-site"}, {}),
    ],
)
def test_another_site_cannot_save_a_label(visit, headers, form):
    visit.post(403, headers, crawl="a", document=visit.id_of("soup"), verdict="yes", **form)
    visit("/label", crawl="a", document=visit.id_of("soup"), verdict="yes", token=visit.token)
    assert not visit.labels.exists()


def test_another_site_may_link_to_a_page_but_not_load_it(visit):
    for destination, status in (("document", 200), ("image", 403), ("empty", 403)):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        assert visit.client.get("/", headers=headers).status_code == status


def test_a_port_that_is_taken_and_a_pattern_for_hosts_are_refused(mixed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in mixed.refusal("browse", "--port", taken.getsockname()[1])
    assert "one host name" in mixed.refusal("browse", "--port", 0, "--allow-host", "*")


def assert_no_trace_of_the_soup(visit, soup, crawl="a"):
    for each in main_pages(visit, crawl):
        assert [trace for trace in ("lentils", "kitchen.example", soup) if trace in each.html] == []
    assert visit("/documents", crawl=crawl, q="lentils").total == 0
    for address in (f"/documents/{soup}", "/find?q=https://kitchen.example/soup", f"/label?document={soup}&alone=1"):
        assert "kitchen" not in visit(address, 404).html


@pytest.mark.slow
def test_a_document_is_hidden_from_the_moment_its_takedown_begins(own):
    soup = own.id_of("soup")
    assert soup in own("/label").html + own("/documents", crawl="a", q="lentils").html
    Tombstone(target="kitchen.example", hosts={"kitchen.example"}).save(own.shell.store)
    assert_no_trace_of_the_soup(own, soup)


@pytest.mark.slow
def test_a_forgotten_document_never_appears_nor_does_a_later_copy_that_raw_still_holds(own):
    soup = own.id_of("soup")
    main_pages(own)
    own.shell("forget", "https://kitchen.example/soup")
    assert_no_trace_of_the_soup(own, soup)
    curate(
        own.shell,
        "b",
        [{"id": "later", "url": "https://kitchen.example/2", "html": f"<p>{SOUP}</p>"}, page("x", article(9))],
    )
    assert own.shell.json("explain", "later")[0]["outcome"] == "kept"
    assert_no_trace_of_the_soup(own, own.id_of("later"), "b")
    assert "kitchen.example" not in render_report(own.shell.store, TEXT)


@pytest.mark.slow
def test_a_takedown_hides_what_a_release_left_out_and_what_only_an_old_version_has(own):
    blend(own.shell.store, "mix", max_documents=1)
    host = next(row["url"] for row in own.rows(release="mix", outcome="dropped")).split("/")[2]
    curate(own.shell, "a", [page("other", article(30))])
    assert own.rows(crawl="a@1", host=host)
    Tombstone(target=host, hosts={host}).save(own.shell.store)
    assert own.rows(crawl="a@1", host=host) == []
    assert f">{host}" not in own("/compare").html
    Tombstone(target=host, hosts={host}, finished=True).save(own.shell.store)
    assert own.rows(release="mix", host=host) == []


def test_a_download_breaks_off_when_a_takedown_begins(own, monkeypatch):
    monkeypatch.setattr(listing, "_ROWS_AT_ONCE", 1)
    with own.client.get("/documents.jsonl?crawl=a", buffered=False) as answer:
        Tombstone(target="kitchen.example", hosts={"kitchen.example"}).save(own.shell.store)
        with pytest.raises(UserError, match="takedown"):
            answer.get_data()


@pytest.mark.parametrize("address", ["/documents?crawl=a&asset=filtered", "/crawls/a", "/rule?crawl=a&signal=words"])
@pytest.mark.slow
def test_a_version_that_is_pruned_under_a_page_is_replaced_by_the_new_one(own, monkeypatch, address):
    old, read, once = own.shell.store.current("filtered", "a").folder, Storage.read_table, threading.Lock()

    def prune_first(store, file, columns=None):
        if file.path.startswith(old) and once.acquire(blocking=False):
            curate(own.shell, "a", filtered={"min_words": 65})
            own.shell("prune")
        return read(store, file, columns)

    monkeypatch.setattr(Storage, "read_table", prune_first)
    assert own(address).response.status_code == 200
    assert once.locked()


@pytest.mark.slow
def test_a_version_that_is_pruned_once_compare_has_chosen_it_is_no_error(own, monkeypatch):
    def then_prune(*arguments, history=compare.history):
        found = history(*arguments)
        own.shell("prune")
        return found

    curate(own.shell, "a", filtered={"min_words": 65})
    monkeypatch.setattr(compare, "history", then_prune)
    assert "nothing to compare" in own("/compare").text()
    assert "no version 1" in own.refusal("/compare", 404, before="a@1")


def test_a_file_that_stays_missing_is_named_with_its_cure(own):
    own.shell.store.files.remove(own.shell.store.current("filtered", "a").shards[0].ledger.path)
    assert "techpulse refresh" in own.refusal("/crawls/a", 503)


@pytest.mark.slow
def test_pages_answer_all_through_a_refresh_a_takedown_and_a_prune(own):
    addresses = ["/", "/crawls/a", "/documents?crawl=a&q=the", f"/documents/{own.id_of('copy-1')}", "/compare"]
    addresses += ["/documents.csv?crawl=a", "/rule?crawl=a&signal=words&min=30", "/label"]
    seen = 0
    for command in (["refresh", "--set", "filtered.min_words=65"], ["prune"], ["forget", "kitchen.example"]):
        with subprocess.Popen(own.shell.command(*command), stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                address, takedowns = addresses[(seen := seen + 1) % len(addresses)], len(tombstones(own.shell.store))
                try:
                    own(address)
                except UserError:  # The one answer that must break off: a download under which a takedown began.
                    if ".csv" not in address or len(tombstones(own.shell.store)) == takedowns:
                        raise
        assert process.returncode == 0
    assert seen > len(addresses)
