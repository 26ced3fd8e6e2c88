"""Each parser and pattern of ours, with samples and fragments from which to make its inputs."""

import gzip
import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import pyarrow as pa
from mwparserfromhell.parser import ParserError

from techpulse_curation.errors import UserError
from techpulse_curation.hosts import host_of
from techpulse_curation.lineage.redacted import redacted_url
from techpulse_curation.sources.files import Source
from techpulse_curation.sources.locations import without_secrets
from techpulse_curation.text.classified import form
from techpulse_curation.text.extracted.cleaning import clean
from techpulse_curation.text.extracted.language import identify, language_model
from techpulse_curation.text.extracted.opt_out import find_opt_out
from techpulse_curation.text.extracted.page.reading import read_page
from techpulse_curation.text.extracted.wordpress import without_shortcodes
from techpulse_curation.text.markup import Keep, one_without_markup
from techpulse_curation.text.prose import prose_of
from techpulse_curation.text.raw.formats.wikitext import prose
from techpulse_curation.text.raw.reading import plan_tasks
from techpulse_curation.text.raw.settings import RawSettings
from techpulse_curation.text.redaction import redact
from techpulse_curation.urls import page_key, url_key


@dataclass(frozen=True)
class Target:
    function: Callable[[str], object]
    """Those that read bytes take each character for one."""
    samples: Sequence[str]
    fragments: Sequence[str]


@dataclass(frozen=True)
class _FileInMemory:
    content: bytes
    location = checksum = stamp = "memory"
    splittable = False

    @property
    def size(self) -> int:
        return len(self.content)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content)


def _read_file(name: str, content: str) -> None:
    source = Source(name, _FileInMemory(content.encode("latin-1", "replace")))
    with suppress(UserError):
        for task in plan_tasks([source], RawSettings(), "fuzz", lambda function, items: list(map(function, items))):
            for verdicts in task():
                verdicts.documents.validate(full=True)


def _read_response(message: str) -> None:
    """In a sound record, since nearly every change would break the record's length first."""
    _read_file("a.warc", _record(message))


def _read_wikitext(text: str) -> None:
    with suppress(ParserError, RecursionError):  # The page is then `unreadable`.
        prose(text)


def _read_prose(text: str) -> None:
    for from_html in (False, True):
        clean(text, from_html)
    identify(text, language_model(None))
    prose_of(one_without_markup(text, Keep.LANGUAGES))
    form.without_code(text)


def _read_address(url: str) -> None:
    for function in (url_key, page_key, host_of, redacted_url):
        function(url)
    without_secrets(f"https://host/{url}")
    find_opt_out([("x-robots-tag", url), ("tdm-reservation", url)])


def _record(message: str) -> str:
    head = "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://a.example/\r\nContent-Type: application/http"
    return f"{head}\r\nContent-Length: {len(message)}\r\n\r\n{message}\r\n\r\n"


def _packed(text: str, codec: str = "gzip") -> str:
    content = gzip.compress(text.encode(), mtime=0) if codec == "gzip" else pa.compress(text.encode(), codec, True)
    return content.decode("latin-1")


def _zipped(method: int) -> str:
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, text in _MEMBERS.items():
            archive.writestr(zipfile.ZipInfo(name), text, method)
    return sink.getvalue().decode("latin-1")


def _tarred(form: int) -> str:
    parts = []
    for name, text in _MEMBERS.items():
        entry = tarfile.TarInfo(name)
        entry.size = len(text)
        parts.append(entry.tobuf(form).decode("latin-1") + text + "\0" * (-len(text) % tarfile.BLOCKSIZE))
    return "".join(parts)


def _fragments(spaced: str, *others: str) -> list[str]:
    return [*spaced.split(), *others, *" \t\n\r\0'\"\\/.,:;=-_*&<>()[]{}|#`~@%+!?$aA01é", "\n\n", "\r\n", "  "]


_SENTENCE = "The new chip draws less power than the old one, and its maker says that it will ship in the spring. "
_PAGE = (
    '<!doctype html><html><head><meta charset="utf-8"><title>A</title><meta name=date content="31 Jan 2026">'
    '<link rel=canonical href=/a><script type="application/ld+json">{"datePublished": "2026-01-31"}</script></head>'
    f'<body><nav><a href=/>Home</a></nav><article class="post-body"><h1>A</h1><p>{_SENTENCE}2<sup>3</sup></p>'
    f"<pre>{_SENTENCE}\n{_SENTENCE}\n\nx = 1</pre><table><tr><td>a<td>b</table><ul><li>c</ul></article>"
    '<div class="comments"><div class="comment">d</div></div></body></html>'
)
_RESPONSES = [
    f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nX-Robots-Tag: all\r\n\r\n{_PAGE}",
    "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5;a\r\n<p>ab\r\n0\r\n\r\n",
    f"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: gzip\r\n\r\n{_packed(_SENTENCE)}",
]
_ROW = json.dumps({"id": 1, "url": "https://a.example/", "content": "<p>a\nb</p>", "more": {"a": [1.5, None, "é"]}})
_MEMBERS = {"a.jsonl": f"{_ROW}\n", f"{'folder/' * 15}é.md": _SENTENCE}
_ARC = "filedesc://a.arc 0.0.0.0 20260131093000 text/plain 4\n1 0\n\n" + "".join(
    f"https://a.example/ 192.0.2.1 20260131093000 text/html {len(each)}\n{each}\n" for each in _RESPONSES[1:]
)
_WIKITEXT = (
    "== A ==\n'''B''' [[c|d]] {{convert|3|km}}<ref name=a>e</ref> [https://a.example f] &amp;\n* g\n"
    '{| class="h"\n! i !! j\n|-\n| style="k" | l || <span a="b">m</span>\n|}\n<code>n ()</code><pre>o</pre><!-- p -->'
)
_DUMP = (
    '<mediawiki><siteinfo><base>https://a.example/wiki/A</base><namespace key="6">File</namespace></siteinfo>'
    "<page><title>A</title><ns>0</ns><id>1</id><revision><text>[[a]] b</text></revision></page>\n</mediawiki>"
)
_MARKDOWN = (
    f"---\ntitle: a\n---\n# A\n\n{_SENTENCE}[b](https://a.example/(c)) `d` &amp;amp; Ã©\n\n```rust\nlet e = 1;\n```\n\n"
    f"| f | g |\n|---|---|\n| h | i |\n\n    j(k);\n\n- l\n> m\n\n[n]: o 'p'\n```\n{_SENTENCE * 2}\n```\n<pre>q</pre>"
)
_PERSONAL = (
    "Ask jane.doe%40example.com or jane [at] example [dot] org, call +1 202 555 0142, card 4111 1111 1111 1111, "
    "DE89 3704 0044 0532 0130 00, SSN: 123-45-6789, from 203.0.113.9:443 and 2001:db8::1\n`q@k.view(1)`\n"
    'password: "tr0ub$dor" SECRET_KEY_BASE=0a1b2c3d4e5f6a7b8c9d postgres://a:b$c&d@host/?token=0a1b2c3d4e5f&a=b\n'
    "> -----BEGIN " + "PRIVATE KEY-----\n> q7Lm2Xv9Rt4Kp8Zc1Wb6Nd3Hy5Fj0Gs2\n> -----END PRIVATE KEY-----"
)

TARGETS = {
    "redaction": Target(
        redact,
        [_PERSONAL],
        _fragments(
            r"""password: Password= token= secret_key= ?key= &code= &pwd= :// a:b@ a@b.co [at] (dot) %40 %25 &#64; &amp;
            \n \u0040 ＠ ghp_ sk- eyJ .eyJ SG. 4111 555- +1 1.2. 2001: DE89 ``` <code> a@example.com
            ${ a_b a.b 1a $A""",
            *("Password: ", "Bearer ", "call at ", "-----BEGIN " + "PRIVATE KEY-----", "q7Lm2Xv9Rt4Kp8Zc1", "    "),
        ),
    ),
    "wikitext": Target(
        _read_wikitext,
        [_WIKITEXT],
        _fragments(
            """{{ }} {{{ }}} [[ ]] {| |} |- || !! == '' <span> </span> <br> <li> <td> <ref> </ref> <ref/> <code> </code>
            <pre> </pre> <nowiki> <!-- --> [http://a http://a &#1; a=" a=' {{a| [[a| {{lang| /> </ __A
            <math> </math> <sup> </sup> {{convert|1| |to|1 {{inflation}} {{#if: ` ||rowspan=99|a ||colspan=99|a""",
            *("<span ", '<span a="></span>', "<br ", "\n{|", "\n|}", "\n|", "\n=", "\n:", "\n;", " (", "<ref "),
        ),
    ),
    "pages": Target(
        read_page,
        [_PAGE],
        _fragments(
            """<p> </p> <div> </div> <b> </b> <a> </a> <table> </table> <tr> <td> <li> <pre> </pre> <br> <sup> <h1>
            <svg> <script> </script> <!-- --> <title> <time> <template> <select> &amp; &#0; a=" ``` "datePublished":""",
            *("<div class=", '<div class="comment">', "<a ", "<meta ", _SENTENCE),
        ),
    ),
    "prose": Target(
        _read_prose,
        [_MARKDOWN],
        _fragments(
            "``` ~~~ --- +++ ]( ][ ]: <pre> </pre> <pre <table &amp; &#1; Ã© â€ https:// 1. and • \x1b[ a: <a@",
            *("\n```\n", "\n---\n", "\n    ", "\n> ", "\n- ", "\n|", "|-", _SENTENCE),
        ),
    ),
    "shortcodes": Target(
        without_shortcodes,
        ['One [youtube https://v.example/1] two.\n[vc_row a="b"]Three[/vc_row] `[gallery ids=1]`'],
        _fragments(
            "[vc_row] [vc_row [embed]http://a [video= [video ] ` ``` ~~~", " [vc_a] ", "\n[vc_a]", "\n```", "\n> "
        ),
    ),
    "addresses": Target(
        _read_address,
        ["https://me:pw@www.Bücher.example:443/a/%41?utm_source=b&X-Amz-Signature=c&d=https%3A//e:f@g#h"],
        _fragments("https:// // www. :80 xn-- %40 %2F %ff utm_ key sig= noai ü ß 。 ::1"),
    ),
    "warc": Target(
        partial(_read_file, "a.warc"),
        ["".join(map(_record, _RESPONSES)), "".join(_packed(_record(each)) for each in _RESPONSES[:2])],
        _fragments("WARC/ 99999 \x1f\x8b\x08", "\nWARC/1.1\r\n", "\r\n\r\n", "Content-Length: 9\r\n", "WARC-Type: a\n"),
    ),
    "responses": Target(
        _read_response,
        _RESPONSES,
        _fragments(
            "charset= charset utf-16 shift_jis chunked gzip br zstd deflate <meta <?xml <!-- --> \xef\xbb\xbf \xff\xfe",
            *("HTTP/1.1 100 \r\n\r\n", "1\r\na\r\n", "\n ", "Content-Encoding: ", "tdm-a: b\n", "<meta "),
        ),
    ),
    "json": Target(
        partial(_read_file, "a.json"),
        [f"{_ROW}\n{_ROW}\n", f"[\n{_ROW},\n{_ROW}\n]", _packed(f"{_ROW}\n", "zstd") * 2, _packed(_ROW, "gzip") * 2],
        _fragments(
            r"""{"text": {"a": "a" \u \ud800 \" null NaN 1e999 99999 {} [] <p> <html""", "\xef\xbb\xbf", "\xff\xfe"
        ),
    ),
    "json_arrays": Target(
        partial(_read_file, "a.json"),
        [f'{{"n": 1, "a": [[2], "b"], "result": {{"data": [{_ROW}, {_ROW}]}}, "next": null}}'],
        ['{"text":"a"},', '{"a":', '"a":[', '"a":1,', '"a":[{}],', "]}", "],", *'"\\\n'],
    ),
    "archives": Target(
        partial(_read_file, "a"),
        [*map(_zipped, (0, 8, 12, 14)), *map(_tarred, (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT))],
        ["PK\x03\x04", "PK\x01\x02", "PK\x05\x06", "PK\x07\x08", "ustar", "9 path=a\n", "\xff" * 4, *"\0\x087x"],
    ),
    "arc": Target(
        partial(_read_file, "a.arc"),
        [_ARC],
        _fragments("http: 99999", " - 20260131093000 ", "\nhttp: - 20260131093000 a 99999\n", "\nhttp:"),
    ),
    "tables": Target(
        partial(_read_file, "a.csv"),
        ['Title\n\nid,text,url\n1,"a, ""b""\nc",https://a.example/\n2,d,\n', "sep=;\r\ntext;a\r\nb;c\r\n"],
        _fragments('text id html "" "," a, ,"', "\xef\xbb\xbf", "\xff\xfe", "\x1a", '"\n'),
    ),
    "dumps": Target(
        partial(_read_file, "a.xml"),
        [_DUMP],
        _fragments(
            "<page> </page> <text> <revision> <redirect/> <base> &lt; &#1; <![CDATA[ <?xml", '<namespace key="6"'
        ),
    ),
}
