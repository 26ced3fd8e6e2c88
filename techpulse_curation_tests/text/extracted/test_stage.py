from pathlib import Path

import pytest
from pydantic import ValidationError

from techpulse_curation.engine import isolation
from techpulse_curation.errors import UserError
from techpulse_curation.text.extracted import steps
from techpulse_curation.text.extracted.main_text import MainText
from techpulse_curation_tests.support import section
from techpulse_curation_tests.text.extracted import faults
from techpulse_curation_tests.text.extracted.samples import ENGLISH, extract

PAGE = f"<p>{ENGLISH}</p>"


def test_the_page_fills_in_what_the_input_lacks(store):
    html = f"<title> Page\n title </title><link rel='Canonical' href='/story'><time datetime='2026-01-02'></time>{PAGE}"
    row = {"html": html, "url": "https://example.com/a?b", "carried": '{"k": 1}'}
    found, given = extract(store, [row, row | {"title": "Mine", "date": "2020"}]).documents
    assert (found["title"], found["date"]) == ("Page title", "2026-01-02")
    assert (found["canonical_url"], found["carried"]) == ("https://example.com/story", '{"k": 1}')
    assert (given["title"], given["date"], given["text"]) == ("Mine", "2020", ENGLISH)


def test_only_a_document_without_any_text_is_too_short(store):
    result = extract(store, ["a", "", " \n\xa0", "\0", {"html": "<img src=x>"}, {}])
    assert [row["reasons"] for row in result.ledger] == [[]] + [["no_text"]] * 5


def test_an_empty_crawl_is_a_valid_partition(store):
    assert extract(store, []).ledger == []


REFUSALS = [
    {"html": f"<meta name='ROBOTS' content='index, NoAI'>{PAGE}"},
    {"html": f"<meta name=robots content=all>{PAGE}<meta name=CCBot content=noai>"},
    {"html": f"<meta name='tdm-reservation' content=' 1'>{PAGE}"},
    {"html": PAGE, "headers": [("x-robots-tag", "noindex"), ("x-robots-tag", "somebot: noai")]},
    {"text": ENGLISH, "headers": [("tdm-reservation", "1")]},
]
CONSENTS = [
    {"html": f"<meta name=robots content='noimageai, noindex'><meta name=keywords content=noai>{PAGE}"},
    {"html": f"<!-- <meta name=robots content=noai> --><meta name=tdm-reservation content=0>{PAGE}"},
]


@pytest.mark.parametrize("honoured", [True, False])
def test_opt_outs_in_tags_and_headers(store, honoured):
    reasons = [row["reasons"] for row in extract(store, REFUSALS + CONSENTS, opt_out=honoured).ledger]
    assert reasons == [["opt_out"] if honoured else []] * len(REFUSALS) + [[]] * len(CONSENTS)


def test_a_blocked_host_takes_its_subdomains_and_no_others(store):
    blocked = [
        "https://SPAM.example:8080/a",
        "http://a.b.spam.example./",
        "spam.example/a",
        "http://xn--bcher-kva.example",
    ]
    allowed = ["https://nospam.example", "https://spam.example@ok.example/spam.example", "http://[bad", None]
    rows = [{"text": ENGLISH, "url": url} for url in blocked + allowed]
    result = extract(store, rows, blocked_hosts=["https://www.Spam.example/", "*.bücher.example"])
    assert [row["reasons"] for row in result.ledger] == [["blocked_host"]] * 4 + [[]] * 4


@pytest.mark.parametrize("typed", ["", "two words", "example.com/section"])
def test_what_is_no_host_is_refused(typed):
    with pytest.raises(ValidationError, match="not a host name"):
        section("extracted", blocked_hosts=[typed])


def test_a_page_past_a_limit_is_unreadable_and_says_which(store):
    (row,) = extract(store, [{"html": "<div>" * 100_000}]).ledger
    assert (row["reasons"], row["detail"]) == (["unreadable"], "the page's tags are nested more than 10,000 deep")


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_a_page_that_crashes_the_parser_is_unreadable_and_its_shard_completes(store, monkeypatch, workers):
    monkeypatch.setattr(MainText, "_reader", lambda _: faults.fragile_parser)
    rows = [{"html": html} for html in (ENGLISH, "segfault", ENGLISH, "raise", ENGLISH)]
    result = extract(store, rows, workers=workers, shard_rows=3)
    assert [row["reasons"] for row in result.ledger] == [[], ["unreadable"], [], ["unreadable"], []]
    assert [row["detail"] for row in result.ledger[1::2]] == [
        "the document crashed the parser",
        "the parser raised ValueError",
    ]


def test_a_page_that_stalls_the_parser_is_named_and_costs_only_itself(store, monkeypatch):
    monkeypatch.setattr(MainText, "_reader", lambda _: faults.fragile_parser)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.2)
    result = extract(store, [{"html": html} for html in (ENGLISH, "stall", ENGLISH)])
    assert [row["reasons"] for row in result.ledger] == [[], ["stalled"], []]
    assert result.ledger[1]["detail"].startswith("the parser did not finish")


def test_a_text_that_stalls_its_cleaning_costs_only_itself(store, monkeypatch):
    monkeypatch.setattr(steps, "clean", faults.stalling_clean)
    monkeypatch.setattr(isolation, "STALL_SECONDS", 0.2)
    result = extract(store, [f"{ENGLISH}\r", "stall\r", ENGLISH])
    assert [row["reasons"] for row in result.ledger] == [[], ["stalled"], []]


@pytest.mark.parametrize("typed", ["block.txt", "hosts.CSV", "list.md"])
def test_a_file_is_no_blocked_host(store, tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    assert extract(store, [ENGLISH], blocked_hosts="list.md").documents
    (tmp_path / "list.md").touch()
    with pytest.raises(UserError, match="looks like a file"):
        extract(store, [ENGLISH, ENGLISH], blocked_hosts=typed)


def test_an_interrupted_run_parses_only_what_it_had_not_finished(store, monkeypatch):
    rows = [{"html": f"<p>page {number}</p>"} for number in range(3)]
    with monkeypatch.context() as patch:
        patch.setattr(steps.Language, "apply", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            extract(store, rows, shard_rows=1)
    next(Path(store.files.location("extracted")).rglob("texts/00001.arrows")).write_bytes(b"")

    parsed = []
    monkeypatch.setattr(
        steps.Isolated, "map", lambda step, calls: [parsed.append(call[0]) or step.function(*call) for call in calls]
    )
    result = extract(store, rows, shard_rows=1)
    assert parsed == [b"<p>page 1</p>"]
    assert [document["text"] for document in result.documents] == ["page 0", "page 1", "page 2"]
