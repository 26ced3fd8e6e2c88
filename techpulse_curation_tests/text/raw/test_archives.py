"""Zip, tar, WACZ, ARC, and zstd with a dictionary."""

import gzip
import io
import random
import stat
import tarfile
import tracemalloc
import zipfile

import pytest

from techpulse_curation.errors import UserError
from techpulse_curation.sources.compression import zstd
from techpulse_curation_tests.text.raw.pdfs import line, pdf
from techpulse_curation_tests.text.raw.samples import (
    ARC_START,
    PACKERS,
    arc_record,
    drops,
    jsonl,
    members,
    noise,
    parquet,
    payloads,
    read_inputs,
    response,
    scan,
    tarred,
    with_dictionary,
    write,
    zipped,
)

FILES = [
    ("./docs/a.md", "one"),
    ("__MACOSX/docs/._a.md", "clutter"),
    (".git/config.txt", "clutter"),
    ("rows.jsonl.gz", gzip.compress(jsonl(["two", "three"]))),
    ("../../größer.txt", "four\nstill four"),
    ("./docs/a.md", "five"),
    ("a.parquet", parquet({"text": ["six"]})),
    ("a.csv", "id;text\n1;seven\n".encode("utf-16")),
    ("a.warc", response("eight")),
    ("inner.zip", zipped(("a.html", "nine"))),
    ("logo.png", b"\x89PNG\r\n"),
]
FOUND = [
    ("member 1 (docs/a.md), whole file", "one"),
    ("member 4 (rows.jsonl.gz), line 1", "two"),
    ("member 4 (rows.jsonl.gz), line 2", "three"),
    ("member 5 (../../größer.txt), whole file", "four\nstill four"),
    ("member 6 (docs/a.md), whole file", "five"),
    ("member 7 (a.parquet), row 1", "six"),
    ("member 8 (a.csv), line 2", "seven"),
    ("member 9 (a.warc), byte 0", "eight"),
    ("member 10 (inner.zip), member 1 (a.html), whole file", "nine"),
    ("member 11 (logo.png), whole file", "image"),
]
FORMS = {
    **{f"{method}.zip": zipped(*FILES, method=method) for method in (0, 8, 12, 14)},
    **{f"a.tar{suffix}": pack(tarred(*FILES)) for suffix, pack in PACKERS.items()},
    "gnu.tgz": gzip.compress(tarred(*FILES, format=tarfile.GNU_FORMAT)),
    "a.zip.gz": gzip.compress(zipped(*FILES)),
    "misnamed.html": zipped(*FILES),
}
TEXTS = [noise(number) for number in range(4)]
PAGES = [(f"{number}.md", text) for number, text in enumerate(TEXTS)]


def outcomes(*arguments, **recipe):
    return [outcome for _, outcome in scan(*arguments, **recipe)]


@pytest.mark.parametrize("name", FORMS)
def test_members_are_read_as_files_in_a_folder_are(tmp_path, name):
    assert scan(tmp_path / "a" / "b", name, FORMS[name]) == FOUND
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [name]


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.txt"])
def test_a_pdf_wins_over_the_suffix_of_a_text_and_a_feed_does_not(tmp_path, name):
    feed = "<rss><channel><item><description>one</description></item></channel></rss>"
    content = zipped((name, pdf([line("Some words on a page.")])), (name, feed))
    assert outcomes(tmp_path, "a.zip", content) == ["Some words on a page.", feed]


def test_a_member_is_known_by_its_archive_and_its_name(read):
    result = read("docs.zip", zipped(("guide/a.html", "one"), ("guide/a.html", "two")))
    assert [document["source_id"] for document in result.documents] == ["docs.zip/guide/a.html"] * 2
    assert (len({row["id"] for row in result.ledger}), result.ledger[0]["file"]) == (2, "docs.zip")


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_long_name_is_whole(tmp_path, form):
    name = "é" * 120 + ".md"
    assert scan(tmp_path, "a.tar", tarred((name, "a"), format=form)) == [(f"member 1 ({name}), whole file", "a")]


@pytest.mark.parametrize("name", ["a.wacz", "a.zip"])
def test_only_the_captures_of_a_wacz_are_documents(tmp_path, name):
    others = ["indexes/index.cdx", "pages/pages.jsonl", "datapackage.json", "datapackage-digest.json"]
    content = zipped(("archive/a.warc.gz", members([response("one")])), *((each, jsonl(["no"])) for each in others))
    assert scan(tmp_path, name, content) == [("member 1 (archive/a.warc.gz), byte 0", "one")]


@pytest.mark.parametrize(
    ("name", "part"),
    [("a.bin", "[Content_Types].xml"), ("a.zip", "mimetype"), ("a", "META-INF/MANIFEST.MF"), ("a.jar", "a.class")],
)
def test_a_package_is_no_archive_of_documents(tmp_path, name, part):
    content = zipped((part, "a"), ("a.html", "one"))
    with pytest.raises(UserError, match="is an office document, a book or a program"):
        scan(tmp_path, name, content)
    assert outcomes(tmp_path, "a.tar", tarred((name, content))) == ["not_text"]


def test_links_sparse_files_and_encrypted_members_get_rows(tmp_path):
    entries = [tarfile.TarInfo(f"{number}.md") for number in range(5)]
    for entry, kind in zip(entries, [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE, b"S"], strict=False):
        entry.type, entry.linkname = kind, "last.md"
    entries[4].pax_headers = {"GNU.sparse.major": "1", "GNU.sparse.realsize": str(2**50), "GNU.sparse.name": "4.md"}
    content = tarred(*((entry, "") for entry in entries), ("last.md", "one"))
    assert outcomes(tmp_path, "a.tar", content) == ["unsupported_file"] * 5 + ["one"]

    link = zipfile.ZipInfo("link.md")
    link.external_attr = stat.S_IFLNK << 16
    content = bytearray(zipped(("locked.md", "a"), (link, "last.md"), ("last.md", "one")))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert outcomes(tmp_path, "a.zip", content) == ["unreadable", "unsupported_file", "one"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped(*PAGES, method=0).replace(TEXTS[1].encode(), TEXTS[0].encode())),
        ("a.tar", tarred(*PAGES).replace(b"1.md", b"x.md")),
        ("a.zip", zipped(PAGES[0], ("a.csv", "no,header\n"), *PAGES[2:])),
        ("a.zip", zipped(PAGES[0], ("a.parquet", parquet({"text": ["a"]})[:-9]), *PAGES[2:])),
        ("a.tar", tarred(PAGES[0], ("a.md.gz", b"\x1f\x8b\x08\0" + b"\xff" * 99), *PAGES[2:])),
    ],
    ids=["checksum", "header", "no column", "no footer", "gzip"],
)
def test_a_bad_member_costs_only_itself(tmp_path, name, content):
    assert outcomes(tmp_path, name, content) == [TEXTS[0], "unreadable", *TEXTS[2:]]


def test_a_damaged_record_in_a_member_costs_only_itself(tmp_path):
    packed = [gzip.compress(response(text)) for text in TEXTS]
    packed[1] = packed[1][:-30] + bytes(30)
    assert outcomes(tmp_path, "a.zip", zipped(("a.warc.gz", b"".join(packed)))) == [TEXTS[0], "unreadable", *TEXTS[2:]]


def streamed_zip(files):
    """As a writer makes it that cannot seek, with each member's size after its content."""

    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(sink := Pipe(), "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return sink.getvalue()


@pytest.mark.parametrize(
    "whole", [zipped(*PAGES, method=0), streamed_zip(PAGES), tarred(*PAGES)], ids=["zip", "streamed", "tar"]
)
def test_a_cut_archive_gives_its_whole_members(tmp_path, whole):
    content = whole[: whole.index(TEXTS[3].encode()) + 9]
    assert outcomes(tmp_path, "a", content) == [*TEXTS[:3], "unreadable", "unreadable"]


def test_a_tar_that_is_cut_between_members_is_reported(tmp_path):
    assert outcomes(tmp_path, "a.tar", tarred(*PAGES)[:2048]) == [*TEXTS[:2], "unreadable"]


def test_an_archive_in_a_folder_is_judged_with_the_folder(store, tmp_path):
    write(tmp_path / "in" / "a.jsonl", jsonl(["a", "b"]))
    write(tmp_path / "in" / "b.zip", zipped(("a.csv", "secret,row\n")))
    result = read_inputs(store, tmp_path / "in")
    assert drops(result) == [("member 1 (a.csv), whole file", "unreadable")]
    assert "secret" not in result.ledger[-1]["detail"]
    with pytest.raises(UserError, match=r"b.zip, member 1 \(a.csv\) has no text.*'secret', 'row'"):
        read_inputs(store, tmp_path / "in" / "b.zip")


def test_nesting_ends_at_three_archives(tmp_path):
    third = zipped(("a.md", "one"), ("fourth.zip", zipped(("a.md", "two"))))
    assert outcomes(tmp_path, "a.zip", zipped(("a.tar", tarred(("a.zip", third))))) == ["one", "too_large"]


def test_entries_that_overlap_are_read_once(tmp_path):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("a.md", "one")
        archive.filelist *= 3
    assert outcomes(tmp_path, "a.zip", sink.getvalue()) == ["unreadable", "unreadable", "one"]


@pytest.mark.slow
def test_the_layers_of_an_archive_share_one_allowance(tmp_path):
    """No layer alone expands 50 times, and no member alone passes the grace."""
    rows = jsonl(noise(number, 60) + "a" * 1500 for number in range(300))
    recipe = {"max_expansion": 50, "max_record_bytes": 2000}
    for name, packed in [("a.jsonl.gz", gzip.compress(rows)), ("a.zip", zipped(("a.jsonl", rows)))]:
        assert len(scan(tmp_path, name, packed, **recipe)) == 300
        with pytest.raises(UserError, match=r"a.tgz unpacks to over 50 times"):
            scan(tmp_path, "a.tgz", gzip.compress(tarred(*[(name, packed)] * 30)), **recipe)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_a_member_may_expand_no_further_than_a_file(tmp_path, name):
    rows = jsonl(["a" * 10**4] * 2000)
    content = zipped(("a.jsonl", rows)) if name == "a.zip" else tarred(("a.jsonl.gz", gzip.compress(rows)))
    with pytest.raises(UserError, match=f"{name}.* unpacks to over 500 times"):
        scan(tmp_path, name, content, max_record_bytes=10**5)


@pytest.mark.slow
def test_countless_empty_members_are_refused(tmp_path):
    inner = zipped(*[("a.md", "")] * 100)
    with pytest.raises(UserError, match="unpacks to over 10 times"):
        scan(tmp_path, "a.zip", zipped(*[("a.zip", inner)] * 20), max_expansion=10, max_record_bytes=1000)


def test_parquet_in_an_archive_shares_the_allowance(tmp_path):
    member = "a.parquet", parquet({"text": ["a" * 10**4] * 100})
    with pytest.raises(UserError, match="unpacks to over 5 times"):
        scan(tmp_path, "a.zip", zipped(*[member] * 8), max_expansion=5, max_record_bytes=10**5)


@pytest.mark.slow
@pytest.mark.parametrize("form", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, "tar"])
def test_a_200_mb_record_in_a_member_is_skipped_in_bounded_memory(tmp_path, form):
    member = "a.jsonl", jsonl(["a" * 2 * 10**8, "next"])
    content = gzip.compress(tarred(member)) if form == "tar" else zipped(member, method=form)
    tracemalloc.start()
    try:
        assert outcomes(tmp_path, "a", content) == ["too_large", "next"]
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()


def test_any_damage_gives_distinct_positions_or_a_clear_error(tmp_path):
    chance = random.Random(1)
    for name in ["0.zip", "8.zip", "14.zip", "a.tar", "a.tar.gz"] * 10:
        content = bytearray(FORMS[name])
        at = chance.randrange(len(content.rstrip(b"\0")))
        content[at : at + chance.choice([1, 1, 50, 10**6])] = chance.randbytes(1)
        try:
            positions = [position for position, _ in scan(tmp_path, name, content)]
        except UserError as error:
            assert name in str(error)  # noqa: PT017
        else:
            assert len(set(positions)) == len(positions) > 0


def test_an_arc_record_is_a_capture(read):
    result = read("a.arc.gz", members([ARC_START, arc_record("no", "dns:a.example"), arc_record("a", "http://a/b c")]))
    assert (payloads(result), drops(result)) == (["a"], [])
    assert result.documents[0]["url"] == "http://a/b c"
    assert dict(result.documents[0]["headers"]) == {"warc-date": "2014-02-16T05:02:21Z"}


def test_version_2_of_arc_has_more_fields(tmp_path):
    record = arc_record("one").replace(b" text/html ", b" text/html 200 ab12 - 64 a.arc ", 1)
    assert scan(tmp_path, "a.arc", ARC_START + record) == [(f"byte {len(ARC_START)}", "one")]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (arc_record("a" * 50, off_by=-9), "unreadable"),
        (arc_record("a", off_by=99), "unreadable"),
        (b"no header\nat all\n", "unreadable"),
        (arc_record("a" * 2000), "too_large"),
    ],
    ids=["long", "short", "garbage", "large"],
)
def test_a_bad_arc_record_costs_only_itself(tmp_path, bad, reason):
    first, *rest = map(arc_record, TEXTS)
    content = b"".join([ARC_START, first, bad, *rest])[:-9]
    assert outcomes(tmp_path, "a.arc", content, max_record_bytes=1000) == [TEXTS[0], reason, *TEXTS[1:3], "unreadable"]


@pytest.mark.parametrize("pack", [bytes, zstd.compress])
def test_a_zstd_dictionary_is_used(tmp_path, pack):
    content = with_dictionary(list(map(response, TEXTS)), pack)
    found = scan(tmp_path, "a.warc.zst", content)
    assert [text for _, text in found] == TEXTS == outcomes(tmp_path, "a.tar", tarred(("a.warc.zst", content)))
    assert all(content.startswith(b"\x28\xb5\x2f\xfd", int(position.split()[1])) for position, _ in found)
    with pytest.raises(UserError, match="dictionary is damaged"):
        scan(tmp_path, "a.warc.zst", content[:16] + b"\xff" * 40 + content[56:])


def test_a_stray_archive_does_not_fail_its_folder(store, tmp_path):
    write(tmp_path / "in/a.jsonl", jsonl(["one", "two", "three"]))
    write(tmp_path / "in/site.zip", zipped(("config.jsonl", jsonl([{"key": 1}, {"key": 2}]))))
    assert payloads(read_inputs(store, tmp_path / "in")) == ["one", "two", "three"]
