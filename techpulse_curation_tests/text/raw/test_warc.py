import gzip
import zlib
from collections import Counter

import brotli
import pytest

from techpulse_curation.errors import UserError
from techpulse_curation_tests.text.raw.samples import (
    PACKERS,
    drops,
    members,
    noise,
    payloads,
    read_inputs,
    response,
    warc_record,
    write,
)

PAGES = [f"<p>{noise(number)}</p>" for number in range(10)]
RECORDS = [response(page) for page in PAGES]
PAGE = "<p>Die Chips werden größer – sagt sie.</p>"


@pytest.mark.parametrize(
    ("name", "records", "reasons"),
    [
        ("cc-2024.warc.gz", 1, {}),
        ("cc-2024.warc.wet.gz", 1, {}),
        ("cc-2020.warc.gz", 16, {}),
        ("dolma-0.warc.gz", 22, {}),
        ("dolma-1.warc.gz", 15, {}),
        ("iana-revisits.warc.gz", 48 + 123, {"revisit": 123, "not_text": 24, "image": 4, "redirect": 4}),
        ("cc-2016-one-member.wet.gz", 25, {}),
        ("cc-2016-lf.wet.gz", 68, {}),
        ("enwiki-latest-pages-articles1.xml-p10p30302.bz2", 206, {"redirect": 100}),
        ("enwiki-tables.xml.bz2", 5, {}),
    ],
)
@pytest.mark.slow
def test_public_crawls_give_their_counts(store, public_data, name, records, reasons):
    result = read_inputs(store, public_data / "crawl" / name)
    assert (result.manifest.tally.documents_in, result.manifest.tally.reasons) == (records, reasons)
    assert not any("WARC/1.0" in payload for payload in payloads(result))


def test_wat_is_refused_with_the_cause(read):
    with pytest.raises(UserError, match=r"a.wat.gz is a WAT file, which holds no text"):
        read("a.wat.gz", members([warc_record(b'{"Container":{}}', "metadata")]))


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("block", [None, 97, 10**6], ids=["by record", "by block", "whole"])
def test_any_packing_gives_the_same_pages(read, suffix, block):
    whole = b"".join(RECORDS)
    parts = [whole[at : at + block] for at in range(0, len(whole), block)] if block else RECORDS
    result = read(f"a.warc{suffix}", b"".join(map(PACKERS[suffix], parts)))
    assert payloads(result) == PAGES
    assert len({row["id"] for row in result.ledger}) == len(PAGES)


def test_a_position_is_the_offset_of_the_member(read):
    packed = list(map(gzip.compress, RECORDS[:2]))
    assert [row["position"] for row in read("a.warc.gz", b"".join(packed)).ledger] == [
        "byte 0",
        f"byte {len(packed[0])}",
    ]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (response("<p>Not found</p>", status=404), "http_error"),
        (response("<p>Busy</p>", status=503), "http_error"),
        (response("<p>A part", status=206), "http_error"),
        (response("", "Location: /new", status=301), "redirect"),
        (response(b"\x89PNG\r\n", content_type="image/png"), "image"),
        (response(b"\xff\xd8\xff\xe0 served as a page"), "image"),
        (response(b"%PDF-1.7", content_type="application/pdf"), "unreadable"),
        (response(b"%PDF-1.7", content_type="application/octet-stream"), "unreadable"),
        (response("p {}", content_type="text/css"), "not_text"),
        (response(""), "empty"),
        (warc_record(b"", "revisit"), "revisit"),
        (warc_record(b"no status line"), "unreadable"),
        (response(gzip.compress(noise(1).encode())[:-40], "Content-Encoding: gzip"), "unreadable"),
        (response(b"5\r\nhello\r\nnot a size\r\n", "Transfer-Encoding: chunked"), "unreadable"),
        (response("x" * 3000), "too_large"),
        (response(gzip.compress(b"x" * 3000), "Content-Encoding: gzip"), "too_large"),
        (response(brotli.compress(b"x" * 3000), "Content-Encoding: br"), "too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_page_is_dropped_for_its_own_reason(read, record, reason):
    result = read("a.warc", record + RECORDS[0], max_record_bytes=2000)
    assert drops(result) == [("byte 0", reason)]
    assert result.ledger[0]["url"] == "https://example.org/"
    assert payloads(result) == PAGES[:1]


def test_the_crawlers_own_records_are_no_documents(read):
    notes = [warc_record(b"a: b", kind) for kind in ("warcinfo", "request", "metadata")]
    log = warc_record(b"wget's log", "resource", "metadata://gnu.org/wget.log", "text/plain")
    assert len(read("a.warc", b"".join([*notes, log, RECORDS[0]])).ledger) == 1


def chunked(body):
    parts = [body[at : at + 11] for at in range(0, len(body), 11)]
    return b"".join(b"%X;note\r\n%s\r\n" % (len(part), part) for part in parts) + b"0\r\nTrailer: x\r\n\r\n"


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (chunked, ["Transfer-Encoding: chunked"]),
        (gzip.compress, ["content-encoding: GZIP"]),
        (brotli.compress, ["Content-Encoding: br"]),
        (PACKERS[".zst"], ["Content-Encoding: zstd"]),
        (zlib.compress, ["Content-Encoding: deflate"]),
        (lambda body: zlib.compress(body, wbits=-15), ["Content-Encoding: deflate"]),
        (lambda body: chunked(gzip.compress(body)), ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
        (lambda body: brotli.compress(gzip.compress(body)), ["Content-Encoding: gzip, br"]),
        (bytes, ["Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
        (bytes, ["Content-Encoding: br"]),
    ],
)
def test_bodies_are_decoded(read, encode, headers):
    assert payloads(read("a.warc", response(encode(PAGE.encode()), *headers))) == [PAGE]


@pytest.mark.parametrize(
    ("content_type", "start", "encoding"),
    [
        ("text/html; charset=ISO-8859-1", "", "cp1252"),
        ('TEXT/HTML;Charset="latin-1"', "", "cp1252"),
        ("text/plain; charset=latin1", "", "cp1252"),
        ("text/html", "<meta charset=latin1>", "cp1252"),
        ("text/html", '<meta http-equiv="Content-Type" content="text/html; charset=windows-1252">', "cp1252"),
        ("application/xhtml+xml", '<?xml version="1.0" encoding="ISO-8859-1"?>', "cp1252"),
        ("text/html; charset=nonsense", "<meta charset=latin1>", "cp1252"),
        ("text/html; charset=utf-8", "<meta charset=latin1>", "utf-8"),
        ("text/html", "<!-- <meta charset=latin1> -->", "utf-8"),
        ("text/html", "<meta charset=utf-16>", "utf-8"),
        ("text/html; charset=latin1", "", "utf-8-sig"),
        ("text/html; charset=latin1", "", "utf-16"),
        ("", "", "utf-8"),
    ],
)
def test_the_declared_charset_is_used(read, content_type, start, encoding):
    result = read("a.warc", response((start + PAGE).encode(encoding), content_type=content_type))
    assert payloads(result) == [start + PAGE]


def test_bad_bytes_in_a_page_are_an_edit(read):
    result = read("a.warc", response(b"<p>a\xffb \xef\xbf\xbd</p>", content_type="text/html; charset=utf-8"))
    assert payloads(result) == ["<p>a\ufffdb \ufffd</p>"]
    assert result.ledger[0]["edits"] == {"undecodable_bytes": 1}


def test_one_bad_byte_does_not_make_a_page_pass_for_another_charset(read):
    text = "Поздравления с днем медицинского работника " * 5
    result = read("a.warc", response(b"\xff" + text.encode(), content_type="text/plain"))
    assert payloads(result) == [f"\ufffd{text}"]


UNDECLARED = {
    "cp1252": "The café’s résumé of costs came to £40 — a naïve estimate, as the harbour’s accountant said.",
    "cp1250": "Příliš žluťoučký kůň úpěl ďábelské ódy, a proto jsme se rozhodli službu přepsat ještě před zimou.",
    "cp1251": "Наша команда всю осень перестраивала службу, которая хранит показания датчиков из порта.",
    "cp932": "私たちのチームは、港のセンサーの測定値を保存するサービスを秋の間に作り直しました。",
    "cp949": "우리 팀은 항구의 센서 측정값을 저장하는 서비스를 가을 동안 다시 만들었습니다.",
    "gbk": "我们的团队用整个秋天重建了存储港口传感器读数的服务，旧的服务在磁盘写满时会丢失消息。",
    "utf-8": "½",
}


def test_a_page_that_declares_no_charset_is_decoded_in_the_one_that_it_has(read):
    pages = {codec: f"<p>{text}</p>" for codec, text in UNDECLARED.items()}
    archive = b"".join(response(page.encode(codec)) for codec, page in pages.items())
    assert payloads(read("a.warc", archive)) == list(pages.values())


@pytest.mark.parametrize(("encoding", "expected"), [("utf-8", "caf\ufffds"), ("windows-1251", "cafй’s")])
def test_a_stated_encoding_wins_over_detection(read, encoding, expected):
    assert expected in payloads(read("a.html", UNDECLARED["cp1252"].encode("cp1252"), encoding=encoding))[0]


def test_a_page_that_is_cut_inside_a_character_stays_utf8(read):
    text = UNDECLARED["gbk"]
    assert payloads(read("a.html", text.encode()[:-1])) == [text[:-1] + "\ufffd"]


def test_only_headers_on_reuse_are_kept(read):
    headers = ["Set-Cookie: id=secret", "X-Robots-Tag: noindex", "x-robots-tag: noai", "TDM-Reservation: 1"]
    (document,) = read("a.warc", response(PAGE, *headers, url="<https://example.org/a>")).documents
    assert dict(document["headers"]) == {"x-robots-tag": "noindex\nnoai", "tdm-reservation": "1"}
    assert (document["url"], document["source_id"], document["text"]) == ("https://example.org/a", "urn:uuid:1", None)


@pytest.mark.parametrize(
    "content",
    [members(RECORDS), gzip.compress(b"".join(RECORDS)), b"".join(RECORDS)],
    ids=["members", "one member", "plain"],
)
def test_a_cut_archive_keeps_whole_records_and_reports_the_cut(read, content):
    result = read("a.warc.gz", content[:-100])
    assert payloads(result) == PAGES[:-1]
    assert (result.ledger[-1]["reasons"], len(result.ledger)) == (["unreadable"], len(PAGES))
    assert "cut short" in result.ledger[-1]["detail"]


def test_no_cut_gives_a_partial_record_or_goes_unnoticed(read):
    whole, last = members(RECORDS), len(gzip.compress(RECORDS[-1]))
    for missing in [*range(1, 12), *range(12, last, 37), last - 2, last - 1]:
        result = read("a.warc.gz", whole[:-missing])
        assert payloads(result) in (PAGES, PAGES[:-1])
        assert result.manifest.tally.reasons == {"unreadable": 1}
        assert max(Counter(row["id"] for row in result.ledger).values()) == 1


@pytest.mark.parametrize("at", [0, 12, 150, -6])
def test_a_damaged_member_costs_only_itself(read, at):
    packed = [bytearray(gzip.compress(record)) for record in RECORDS]
    packed[3][at] ^= 0xFF
    result = read("a.warc.gz", b"".join(packed))
    assert payloads(result) == PAGES[:3] + PAGES[4:]
    assert drops(result) == [(f"byte {sum(map(len, packed[:3]))}", "unreadable")]


@pytest.mark.parametrize("pack", [b"".join, members])
@pytest.mark.parametrize(
    "fault",
    [
        (b"Length: 4", b"Length: 2"),
        (b"Length: 4", b"Length: 9"),
        (b"Length: 4", b"Length: 9994"),
        (b"Length: 4", b"Length: x"),
        (b"WARC/1.1", b"garbage"),
    ],
)
def test_a_broken_header_costs_only_its_record(read, pack, fault):
    result = read("a.warc", pack([*RECORDS[:3], RECORDS[3].replace(*fault), *RECORDS[4:]]))
    assert payloads(result) == PAGES[:3] + PAGES[4:]
    assert result.manifest.tally.reasons == {"unreadable": 1}


def test_a_wet_file_whose_line_ends_became_lf(read):
    texts = [b"one\r\n" * 20, b"two", b"three\r\n" * 9]
    content = b"".join(warc_record(text, "conversion", content_type="text/plain") for text in texts)
    result = read("a.wet", content.replace(b"\r\n", b"\n"))
    assert [text.split() for text in payloads(result)] == [text.decode().split() for text in texts]


def test_a_page_that_the_crawler_cut_is_kept_and_marked(read):
    result = read("a.warc", RECORDS[0].replace(b"WARC-Type", b"WARC-Truncated: length\r\nWARC-Type"))
    assert payloads(result) == PAGES[:1]
    assert "only the beginning (length)" in result.ledger[0]["detail"]


def test_records_of_unknown_types_are_passed_over(store, tmp_path):
    records = [*(warc_record(b"a", kind="x-screenshot") for _ in range(5)), response("<p>page</p>")]
    result = read_inputs(store, write(tmp_path / "a.warc", b"".join(records)))
    assert (payloads(result), len(result.ledger)) == (["<p>page</p>"], 1)


def test_no_segment_passes_for_its_page(store, tmp_path):
    first = warc_record(b"HTTP/1.1 200 OK\r\n\r\n<p>The first half", extra="WARC-Segment-Number: 1\r\n")
    second = warc_record(b" and the rest</p>", kind="continuation", extra="WARC-Segment-Number: 2\r\n")
    result = read_inputs(store, write(tmp_path / "a.warc", first + second))
    assert [row["reasons"] for row in result.ledger] == [["segmented"]] * 2
