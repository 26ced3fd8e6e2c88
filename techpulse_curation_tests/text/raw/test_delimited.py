import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.raw.samples import drops, payloads

TEXTS = ["größer, sagt sie; ja", 'He said "no".\n    Then he left.', "  indented"]


def table(texts=TEXTS, header=("id", "text"), **dialect):
    sink = io.StringIO()
    csv.writer(sink, **dialect).writerows([header, *enumerate(texts)])
    return sink.getvalue()


FORMS = {
    "plain.csv": table().encode(),
    "excel-utf8.CSV": table().encode("utf-8-sig"),
    "semicolons.csv": table(delimiter=";").encode(),
    "pipes.csv": table(delimiter="|").encode(),
    "tabs.tsv": table(delimiter="\t").encode(),
    "excel-unicode.txt": table(delimiter="\t").encode("utf-16"),
    "mac.csv": table(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "hint.csv": ("sep=;\r\n" + table(delimiter=";")).encode(),
    "title.csv": ("Content,\r\nExported in March,\r\n,\r\n" + table() + ",\r\n\r\n\x1a").encode(),
    "header.csv": table(header=(" ID ", "Body ")).encode(),
    "empty-column.csv": table().replace("\r\n", ",\r\n").encode(),
    "header-again.csv": (table() + "id,text\r\n").encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_documents(read, name):
    result = read(name, FORMS[name])
    assert [(each["source_id"], each["text"], each["carried"]) for each in result.documents] == [
        (str(number), text, None) for number, text in enumerate(TEXTS)
    ]
    assert not drops(result)


def test_another_encoding_is_asked_for_and_never_guessed(read):
    content = table(["größer", "café"]).encode("cp1252")
    with pytest.raises(UserError, match=r"line 2: invalid byte.*raw.encoding"):
        read("a.csv", content)
    assert payloads(read("a.csv", content, encoding="latin1")) == ["größer", "café"]


@pytest.mark.parametrize("bad", [b'2,"never closed', b"2,one,too many", b"2,\xff", b'2,"a"b', b"2"])
def test_a_bad_row_costs_only_itself(read, bad):
    result = read("a.csv", b'id,text\n1,"two\nlines"\n' + bad + b'\n3,plain\n4,"quoted"\n')
    assert (payloads(result), drops(result)) == (["two\nlines", "plain", "quoted"], [("line 4", "unreadable")])


def test_tsv_need_not_quote(read):
    texts = ['"Hello," he said', '"never closed', 'a 5" disk']
    assert payloads(read("a.tsv", "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))) == texts


def test_spaces_after_commas(read):
    (document,) = read("a.csv", 'id, url, text\n1, https://example.org , "a, b"\n').documents
    assert (document["url"], document["text"]) == ("https://example.org", "a, b")


def test_unnamed_and_repeated_columns_are_carried(read):
    assert read("a.csv", ",text,tag,tag\n0,a,x,y\n").documents[0]["carried"] == '{"column_1":"0","tag":"x","tag_2":"y"}'


def test_a_repeated_column_takes_no_other_columns_name(read):
    assert read("a.csv", "text,a,a,a_2\nt,x,y,z\n").documents[0]["carried"] == '{"a":"x","a_2":"y","a_2_2":"z"}'


def test_a_cell_that_says_text_is_no_header(read):
    with pytest.raises(UserError, match="'story', 'kind'"):
        read("a.csv", "story,kind\nfirst,video\nsecond,text\nthird,video\n")


def test_a_long_field_is_read_and_an_oversized_one_skipped(read):
    texts = ["a" * 200_000, "b, c\n" * 100_000, "d"]
    result = read("a.csv", table(texts), max_record_bytes=300_000)
    assert (payloads(result), drops(result)) == (texts[::2], [("line 3", "too_large")])
    assert result.ledger[-1]["position"] == "line 100004"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.text(' ,;"\t\r\n\0\u2028aß').filter(str.strip), max_size=4), st.sampled_from(",;\t"))
def test_what_a_csv_writer_writes_is_read_back(read, texts, delimiter):
    assert payloads(read("a.csv", table(texts, delimiter=delimiter))) == texts
