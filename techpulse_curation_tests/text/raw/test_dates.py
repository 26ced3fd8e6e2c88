import datetime
import random

import orjson
import pytest

from techpulse_curation.times import AmbiguousDate, iso_date
from techpulse_curation_tests.text.raw.samples import jsonl, parquet

SPELLINGS = {
    "2024-03-05": [
        *("2024-03-05", " 2024/3/5 ", "2024.03.05", "20240305", 20240305, "2024年3月5日", datetime.date(2024, 3, 5)),
        *("March 5, 2024", "5th March 2024", "05-Mar-24", "Tuesday, 5 MAR 2024", "2024-Mar-05"),
    ],
    "2024-03-25": ["25/03/2024", "3/25/2024", "25.03.2024", "3/25/24"],
    "2024-05-05": ["5/5/2024"],
    "2024-03": ["2024-03", "March 2024"],
    "2024": ["2024", 2024],
    "2024-03-05T15:04:00": ["2024-03-05 15:04", "Mar 5, 2024 at 3:04 PM", "5 Mar 2024 15:04 XYZT"],
    "2024-03-05T23:30:00Z": [
        "Tue, 05 Mar 2024 23:30:00 GMT",
        "2024-03-05 23:30:00 UTC",
        "5 Mar 2024 23:30 UT",
        1709681400,
        1709681400000,
    ],
    "2024-03-05T23:30:00-05:00": ["Tue, 05 Mar 24 23:30:00 EST", "Tue Mar 05 2024 23:30:00 GMT-0500 (Eastern Time)"],
    "2024-03-05T23:30:00.120+01:00": ["2024-03-05T23:30:00.120+01:00"],
    "1999-12-31": ["31 Dec 99"],
    "2068-12-31": ["31 Dec 68"],
    None: ["", "n/a", "May", "March 5", "Monday", "10:30", "1.2.3", "2024-13-01", "31/02/2024", 450, True, "9" * 200],
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_spellings(expected):
    assert {typed: iso_date(typed) for typed in SPELLINGS[expected]} == dict.fromkeys(SPELLINGS[expected], expected)


@pytest.mark.parametrize("typed", ["01/02/2024", "1.2.2024", "1-2-2024 10:00", "25/03/24", 45376])
def test_two_readings_are_not_guessed_at(typed):
    with pytest.raises(AmbiguousDate):
        iso_date(typed)


def test_a_day_is_read_rightly_or_is_ambiguous():
    generator = random.Random(1)
    for _ in range(40):
        day = datetime.date(1970, 1, 1) + datetime.timedelta(generator.randrange(30_000))
        assert {iso_date(f"{day:{form}}") for form in ("%d %B %Y", "%b %d, %y", "%Y/%m/%d")} == {day.isoformat()}
        for typed in (f"{day:%d/%m/%Y}", f"{day:%m/%d/%Y}"):
            if day.day > 12 or day.day == day.month:
                assert iso_date(typed) == day.isoformat()
            else:
                with pytest.raises(AmbiguousDate):
                    iso_date(typed)


TYPED = ["13/02/2024", "01/02/2024", "last week", ""]
TABLES = {
    "a.csv": "text,Date\n" + "".join(f"words,{each}\n" for each in TYPED),
    "a.parquet": parquet({"text": ["words"] * 4, "Date": TYPED}),
    "a.jsonl": jsonl({"text": "words", "Date": each} for each in TYPED),
}


@pytest.mark.parametrize("name", TABLES)
def test_what_gives_no_date_is_carried_as_typed(read, name):
    result = read(name, TABLES[name])
    assert [(each["date"], each["carried"] and orjson.loads(each["carried"])) for each in result.documents] == [
        ("2024-02-13", None),
        (None, {"Date": "01/02/2024"}),
        (None, {"Date": "last week"}),
        (None, None),
    ]
    assert [dict(row["edits"]) for row in result.ledger] == [{}, {"ambiguous_date": 1}, {}, {}]
