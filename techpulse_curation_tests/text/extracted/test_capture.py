"""Where and when a page was captured, from the input to the rules and takedowns that use it."""

import json
from datetime import UTC, date, datetime
from email.utils import format_datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from techpulse_curation.core.rules import Condition
from techpulse_curation.engine.runner import Runner
from techpulse_curation.errors import UserError
from techpulse_curation.operations.materialize import materialize
from techpulse_curation.pipelines.request import Request
from techpulse_curation.pipelines.settings import parse_assignments
from techpulse_curation.store import Rule
from techpulse_curation.store.tombstones import Tombstone
from techpulse_curation.times import utc_time
from techpulse_curation_tests.shell import article
from techpulse_curation_tests.support import job, run_stage
from techpulse_curation_tests.text.extracted.samples import ENGLISH, extract
from techpulse_curation_tests.text.raw.samples import jsonl, read_inputs, response, warc_record, write

ORIGINAL = "http://a.example/b"
ARCHIVED = f"https://web.archive.org/web/20110111145835/{ORIGINAL}"
PAGE = f"<p>{ENGLISH}</p>"


def captures(result):
    return [(row["url"], row["signals"]["captured_at"]) for row in result.ledger]


def test_each_kind_of_input_gives_its_address_and_time(store, tmp_path):
    def record(url, day):
        return warc_record(PAGE.encode(), "resource", url, "text/html", f"WARC-Date: {day}\r\n")

    fetched = "2024-02-03T04:05:06.789Z"
    write(tmp_path / "in/a.warc", record(ORIGINAL, fetched) + record(ARCHIVED, fetched) + record(ORIGINAL, "null"))
    script = f'<script>__wm.wombat("{ORIGINAL}","20110111145835","/");</script>{PAGE}'
    write(tmp_path / "in/b.html", script)
    write(tmp_path / "in/c.html", f"<!-- saved from url=(0061){ARCHIVED} -->{PAGE}")
    rows = [
        {"url": ARCHIVED, "ts": fetched},
        {"url": f"https://web.archive.org/web/2011/{ORIGINAL}", "ts": fetched},
        {"url": "http://rebuilt.example/", "html": script, "Fetch Time": 1706933106000},
        {"metadata": {"warc_date": fetched}, "timestamp": "2001-01-01"},
        {"timestamp": "01/02/2024"},
    ]
    write(tmp_path / "in/d.jsonl", jsonl({"html": PAGE} | row for row in rows))
    read_inputs(store, tmp_path / "in")
    result = run_stage(job("extracted", store))
    then, now = "2011-01-11T14:58:35Z", "2024-02-03T04:05:06Z"
    assert captures(result) == [
        *((ORIGINAL, time) for time in (now, then, None, then, then, then, None)),
        *(("http://rebuilt.example/", now), (None, now), (None, None)),
    ]
    assert json.loads(result.documents[-1]["carried"]) == rows[-1]


@pytest.mark.parametrize("target", [ARCHIVED, ORIGINAL, "a.example"])
def test_a_takedown_of_either_address_catches_a_capture_as_any_release_stored_it(store, target):
    named = {"urls" if "/" in target else "hosts": [target]}
    Tombstone(target=target, finished=True, **named).save(store)
    result = extract(store, [{"text": ENGLISH, "url": url} for url in (ARCHIVED, ORIGINAL, "http://b.example/b")])
    assert [row["reasons"] for row in result.ledger] == [["forgotten"], ["forgotten"], []]
    assert captures(result)[0] == (ARCHIVED, "2011-01-11T14:58:35Z")


def test_a_capture_has_its_own_host_and_headers(store, tmp_path):
    refusing = response(PAGE, "X-Archive-Orig-X-Robots-Tag: noai", url=ARCHIVED.replace("a.example", "b.example"))
    read_inputs(store, write(tmp_path / "a.warc", response(PAGE, url=ARCHIVED) + refusing))
    ledger = run_stage(job("extracted", store, blocked_hosts=["a.example"])).ledger
    assert [row["reasons"] for row in ledger] == [["blocked_host"], ["opt_out"]]


@settings(max_examples=50, derandomize=True)
@given(st.datetimes(datetime(2002, 1, 1), datetime(2033, 1, 1), timezones=st.just(UTC)))
def test_the_spellings_of_a_moment_agree(moment):
    seconds = int(moment.replace(microsecond=0).timestamp())
    spellings = [moment, str(moment), seconds, seconds * 1000, f"{moment:%Y%m%d%H%M%S}", format_datetime(moment)]
    assert set(map(utc_time, spellings)) == {f"{moment:%Y-%m-%dT%H:%M:%S}Z"}


@pytest.mark.parametrize("value", ["01/02/2024", "2024-13-01", 2024, 45321.5, True, [], "9999-12-31T23:00-05:00"])
def test_what_is_no_certain_time_is_null(value):
    assert utc_time(value) is None


@pytest.mark.parametrize(
    ("bounds", "broken"),
    [
        ({"at_least": date(2024, 1, 31)}, [True, False, False, False]),
        ({"at_most": "2024-01-31"}, [False, False, True, False]),
        ({"at_least": "2024-01-31", "at_most": "2024-01"}, [True, False, True, False]),
        ({"at_least": "2024-02-01T00:30:00+01:00"}, [True, True, False, False]),
    ],
)
def test_a_date_stands_for_all_of_its_day_or_month(bounds, broken):
    rule = Rule("a", "a", **Condition(**bounds).model_dump())
    assert (
        rule.broken_by(pa.array(["2024-01-30T23:59:59Z", "2024-01-31T23:00:00Z", "2024-02-01", None])).tolist()
        == broken
    )


@pytest.mark.parametrize(
    "bounds",
    [
        {"at_least": "01/02/2024"},
        {"at_least": "2024-02-30"},
        {"at_least": "2024-01-01", "at_most": 5},
        {"at_least": "2024-01-01", "top": 0.5},
        {"at_least": "2024-02-01", "at_most": "2024-01"},
        {"at_least": "inf"},
    ],
)
def test_bounds_that_cannot_be_met_are_refused(bounds):
    with pytest.raises(ValueError, match=r"date|above"):
        Condition(**bounds)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"captured_at": {"at_least": 2024}}, "is a time"),
        ({"language_score": {"at_least": "2024-01-01"}}, "other than dates"),
        ({"seen": {"at_least": "2024-01-01"}}, "needs dates"),
    ],
)
def test_a_rule_of_the_wrong_kind_says_so(store, rules, message):
    with pytest.raises(UserError, match=message):
        extract(store, [{"text": ENGLISH, "carried": '{"ts": "2024-01-01", "seen": "01/02/2024"}'}], rules=rules)


def test_a_rule_on_dates_reads_as_dates_everywhere(shell, tmp_path):
    rows = [
        {"text": article(1), "url": ARCHIVED},
        {"text": article(2), "ts": "2024-06-01 10:00:00", "date": "2020-05-05"},
        {"text": article(3), "date": "2019-05-05"},
    ]
    source = write(tmp_path / "a.jsonl", jsonl(rows))
    rules = "extracted.rules={captured_at: {at_least: 2024-01-01}, date: {at_least: 2020-01}}"
    request = Request((str(source),), {}, parse_assignments([rules]), "extracted")
    for asset in ("raw", "extracted"):
        materialize(asset, "2026-01", request, shell.store, Runner())
    assert [row["reasons"] for row in shell.rows("ledger", "--asset", "extracted")] == [["captured_at"], [], ["date"]]
    verdict = "captured_at is 2011-01-11T14:58:35Z, and must be at least 2024-01-01"
    assert verdict in shell("explain", ARCHIVED).out
    shell("report", "--out", tmp_path / "report.html")
    assert verdict in (tmp_path / "report.html").read_text()
    forecast = shell("whatif", "--crawl", "2026-01", "--set", rules.replace("2024-01-01", "2025-01-01")).out
    assert "captured_at is 2024-06-01T10:00:00Z, and must be at least 2025-01-01" in forecast
    assert shell.stale() == []
