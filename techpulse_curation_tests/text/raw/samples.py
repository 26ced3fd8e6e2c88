"""Writes small inputs, and reads them."""

import bz2
import gzip
import io
import json
import lzma
import random
import tarfile
import warnings
import zipfile
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq

from techpulse_curation.sources.compression import zstd
from techpulse_curation.sources.local import local_sources
from techpulse_curation.text.raw.contents import read_file
from techpulse_curation.text.raw.pieces import Piece
from techpulse_curation.text.raw.settings import RawSettings
from techpulse_curation_tests.support import job, run_stage

PACKERS = {"": bytes, ".gz": gzip.compress, ".zst": zstd.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def raw_stage(store, *inputs, **recipe):
    return job("raw", store, "2026-01", inputs=tuple(map(str, inputs)), **recipe)


def read_inputs(store, *inputs, **recipe):
    return run_stage(raw_stage(store, *inputs, **recipe))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def scan(folder, name, content, **recipe):
    """Each record's position with its text or its reason, without the cost of a store and of its checks."""
    piece = Piece(local_sources(str(write(folder / name, content)), "no store")[0], RawSettings(**recipe))
    with piece.open() as cursor:
        return [(each.position, each.reason or (each.text or each.html).decode()) for each in read_file(piece, cursor)]


def payloads(result):
    return [document["text"] or document["html"] for document in result.documents]


def drops(result):
    return [(row["position"], *row["reasons"]) for row in result.ledger if row["reasons"]]


def noise(seed, size=400):
    """Text that does not compress much."""
    return random.Random(seed).randbytes(size // 2).hex()


def jsonl(rows):
    return "".join(json.dumps({"text": row} if isinstance(row, str) else row) + "\n" for row in rows).encode()


def parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


def zipped(*files, method=zipfile.ZIP_DEFLATED):
    """Of pairs of a name or a ZipInfo, and content."""
    sink = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(sink, "w", method) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return sink.getvalue()


def tarred(*files, **options):
    """Of pairs of a name or a TarInfo, and content."""
    sink = io.BytesIO()
    with tarfile.open(fileobj=sink, mode="w", **options) as archive:
        for name, text in files:
            entry = tarfile.TarInfo(name) if isinstance(name, str) else name
            content = text.encode() if isinstance(text, str) else text
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return sink.getvalue()


def workbook(**sheets):
    import openpyxl

    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(sink)
    return sink.getvalue()


ARC_START = b"filedesc://a.arc 0.0.0.0 20140216050221 text/plain 9\n1 0 Test\n\n"


def arc_record(body, url="https://example.org/", off_by=0):
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + body.encode()
    return f"{url} 192.0.2.1 20140216050221 text/html {len(block) + off_by}\n".encode() + block + b"\n"


def with_dictionary(records, pack=bytes):
    """A .warc.zst file."""
    dictionary = zstd.train_dict(records * 8, 1024)
    content = pack(dictionary.dict_content)
    frames = (zstd.compress(record, zstd_dict=dictionary) for record in records)
    return b"".join([b"\x5d\x2a\x4d\x18", len(content).to_bytes(4, "little"), content, *frames])


def warc_record(block, kind="response", url="https://example.org/", content_type="application/http", extra=""):
    return (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:uuid:1>\r\nWARC-Target-URI: {url}\r\n{extra}"
        f"Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n".encode()
        + block
        + b"\r\n\r\n"
    )


def response(body, *headers, status=200, content_type="text/html", url="https://example.org/"):
    lines = [f"HTTP/1.1 {status} Status", *([f"Content-Type: {content_type}"] if content_type else []), *headers]
    body = body.encode() if isinstance(body, str) else body
    return warc_record("\r\n".join(lines).encode() + b"\r\n\r\n" + body, url=url)


def members(records):
    return b"".join(map(gzip.compress, records))


WIKI_START = (
    b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo>'
    b"<base>https://de.wikipedia.org/wiki/Start</base>"
    b'<namespaces><namespace key="14" case="first-letter">Kategorie</namespace></namespaces></siteinfo>\n'
)
WIKI_END = b"</mediawiki>\n"


def wiki_page(text, title="A page", namespace=0, extra=""):
    return (
        f"  <page><title>{title}</title><ns>{namespace}</ns><id>7</id>{extra}"
        f"<revision><id>99</id><text>{escape(text)}</text></revision></page>\n"
    ).encode()


def wiki_dump(*pages):
    return b"".join([WIKI_START, *pages, WIKI_END])
