import datetime
import io
import zipfile
from pathlib import Path

import orjson
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.raw.samples import drops, jsonl, read_inputs, scan, workbook, write, zipped

TABLE = [["id", "text"], [1, "one"], [2, "two"]]


def with_part(content, name, change):
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        return zipped(*((part, (change if part == name else bytes)(book.read(part))) for part in book.namelist()))


def ods(rows):
    spaces = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    content = f'<office:document-content {spaces}><table:table table:name="A">{rows}</table:table>'
    return zipped(
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest/>"),
        ("content.xml", f"{content}</office:document-content>"),
    )


def ods_row(text, repeats=1):
    cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    return f'<table:table-row table:number-rows-repeated="{repeats}">{cell}</table:table-row>'


def test_every_sheet_is_read_with_its_types(read):
    news = [
        ["Exported in March"],
        *[[]] * 40,
        [None, "ID", "Title", "Body", "Date", "Views", "Seen"],
        [None, 7, 1984, "one\ntwo", datetime.date(2024, 1, 2), 0, datetime.datetime(2024, 1, 2, 3, 4)],
        [None, " "],
        [None, 8, None, 42, 45322, 1.5],
        [None, 9],
    ]
    result = read("a.xlsx", workbook(Notes=[["secret", "notes"]], News=news, Empty=[], More=TABLE))
    first, second, *others = result.documents
    assert [first[name] for name in ("source_id", "title", "text", "date")] == ["7", "1984", "one\ntwo", "2024-01-02"]
    assert orjson.loads(first["carried"]) == {"Views": 0, "Seen": "2024-01-02T03:04:00"}
    assert (second["text"], second["date"], orjson.loads(second["carried"])["Views"]) == ("42", "2024-01-31", 1.5)
    assert [each["text"] for each in others] == ["one", "two"]
    assert drops(result) == [("sheet 1 (Notes)", "unsupported_file"), ("sheet 2 (News), row 46", "empty")]
    assert "secret" not in result.ledger[0]["detail"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ods", ods(ods_row("text") + ods_row("one") + ods_row("two"))),
        ("a.xls", Path(__file__).with_name("table.xls").read_bytes()),
        ("misnamed.csv", workbook(A=TABLE)),
        (
            "declared.xlsx",
            with_part(
                workbook(A=TABLE), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"A1:B3", b"A1:XFD1048576")
            ),
        ),
    ],
    ids=["ods", "xls", "misnamed", "huge grid declared"],
)
def test_every_form_gives_the_same_rows(tmp_path, name, content):
    assert scan(tmp_path, name, content) == [("sheet 1 (A), row 2", "one"), ("sheet 1 (A), row 3", "two")]


def test_a_workbook_in_an_archive_is_read(tmp_path):
    found = scan(tmp_path, "a.zip", zipped(("a.xlsx", workbook(A=TABLE[:2])), ("~$a.xlsx", "lock")))
    assert found == [("member 1 (a.xlsx), sheet 1 (A), row 2", "one")]


def test_a_workbook_without_texts_is_refused_if_named_and_noted_if_found(store, tmp_path):
    path = write(tmp_path / "in" / "a.xlsx", workbook(A=[["id", "story"], [1, "one"]]))
    with pytest.raises(UserError, match=r"a.xlsx has no text.*raw.text_column.*'id', 'story'"):
        read_inputs(store, path)
    write(path.with_name("b.jsonl"), jsonl(["two"]))
    assert drops(read_inputs(store, path.parent)) == [("whole file", "unsupported_file")]


@pytest.mark.parametrize(
    ("change", "reason"),
    [(lambda xml: xml[:-60], "unreadable"), (lambda xml: xml.replace(b'"B3"', b'"XFD1048576"'), "too_large")],
    ids=["cut", "huge grid"],
)
def test_a_bad_sheet_costs_only_itself(tmp_path, change, reason):
    content = with_part(workbook(A=TABLE, B=TABLE[:2]), "xl/worksheets/sheet1.xml", change)
    assert scan(tmp_path, "a.xlsx", content) == [("sheet 1 (A)", reason), ("sheet 2 (B), row 2", "one")]


def test_an_encrypted_workbook_is_refused(tmp_path):
    manifest = b"<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
    with pytest.raises(UserError, match="is encrypted"):
        scan(tmp_path, "a.ods", with_part(ods(""), "META-INF/manifest.xml", lambda _: manifest))


def test_a_cut_workbook_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"a.xlsx is a workbook that is damaged or cut short"):
        scan(tmp_path, "a.xlsx", workbook(A=TABLE)[:2000])


@pytest.mark.parametrize(
    "content",
    [
        ods(ods_row("text") + ods_row("a" * 1000, repeats=20_000)),
        with_part(workbook(A=TABLE), "xl/worksheets/sheet1.xml", lambda xml: xml + b" " * 10**7),
    ],
    ids=["repeated rows", "padded sheet"],
)
def test_a_workbook_that_expands_hugely_is_refused(tmp_path, content):
    with pytest.raises(UserError, match=r"raw.max_expansion"):
        scan(tmp_path, "a", content, max_expansion=100, max_record_bytes=10**4)
