"""Stack Exchange's dumps. A document is a question with its answers."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from html import escape
from xml.etree import ElementTree

import orjson

from techpulse_curation.errors import UserError
from techpulse_curation.text.raw.columns import Columns
from techpulse_curation.text.raw.formats.base import Format, Unsupported
from techpulse_curation.text.raw.formats.xml_text import PROLOG, fragment, repaired
from techpulse_curation.text.raw.records import EMPTY, UNREADABLE, Dropped, Record, too_large
from techpulse_curation.text.raw.settings import RawSettings

Post = dict[str, str]

_ROOT = re.compile(
    rf"{PROLOG}<(?:(posts)\s*+(?:/>|>\s*+</posts>)|(posts|badges|comments|posthistory|postlinks|tags|users|votes)"
    rf"(?:\s[^<>]*+)?>{PROLOG}<row\s[^<>]*?\bId=)",
    re.S | re.I,
)
_ROW = b"<row"
_REST_OF_TAG = re.compile(rb"""(?:[^"'<>]++|"[^"]*+"|'[^']*+')*+>(?:\s*+</row>)?""")
_BETWEEN_ROWS = re.compile(rb"(?:[\s\0\x1a]++|<!--.*?-->)*+(?P<end></posts>.*?)?(?P<next><row)?", re.S | re.I)
_TAG = re.compile(r"[^<>|\s]+")  # As in <rust><async> or |rust|async|.
_BARE_PRE = re.compile(r"<pre>(?=\s*+<code)")
_QUESTION, _ANSWER, _NO_THREAD = "1", "2", "not_article"
_KEPT_FIELDS = ("Title", "Body", "CreationDate", "Tags", "Score", "AcceptedAnswerId", "ContentLicense")

_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE posts (number INTEGER PRIMARY KEY, id TEXT, parent TEXT, reason TEXT, detail TEXT, fields BLOB);
"""
# These have all that the search for a post's thread needs, so a body is read from the disk only once.
_INDEXES = """
    CREATE INDEX answers ON posts (parent) WHERE parent IS NOT NULL;
    CREATE INDEX questions ON posts (id) WHERE parent IS NULL AND reason IS NULL;
"""
_ALL_BUT_JOINED_ANSWERS = """
    SELECT number, id, parent, reason, detail, iif(parent IS NULL, fields, NULL) FROM posts AS post
    WHERE parent IS NULL
    OR NOT EXISTS (SELECT 1 FROM posts WHERE id = post.parent AND parent IS NULL AND reason IS NULL)
    ORDER BY number
"""


class StackExchange(Format):
    is_text = True

    @classmethod
    def recognises(cls, head: bytes, text: str) -> bool:
        return bool(_ROOT.match(text))

    def records(self) -> Iterator[Record]:
        """An answer may lie years of posts after its question, so all go through a temporary database."""
        root = _ROOT.match(self.cursor.peek(2**16).decode(errors="replace").removeprefix("\ufeff"))
        if root and root[1]:
            return
        if root and root[2].lower() != "posts":
            raise Unsupported(f"is a Stack Exchange dump's {root[2].lower()}, which are no documents; read Posts.xml")
        columns = Columns(RawSettings())
        try:
            with closing(sqlite3.connect("")) as posts:  # SQLite deletes this file however the process ends.
                posts.executescript(_TABLES)
                posts.executemany("INSERT INTO posts VALUES (NULL, ?, ?, ?, ?, ?)", map(_stored, self._posts()))
                posts.executescript(_INDEXES)
                for number, id_, parent, reason, detail, fields in posts.execute(_ALL_BUT_JOINED_ANSWERS):
                    try:
                        if parent is not None:
                            raise Dropped(_NO_THREAD, "an answer whose question is not in the file, or is broken")
                        if reason:
                            raise Dropped(reason, detail)
                        record = columns.record(_thread(id_, orjson.loads(fields), self._answers(posts, id_, fields)))
                    except Dropped as dropped:
                        record = dropped.record(source_id=id_)
                    yield record.at(f"row {number}")
        except sqlite3.OperationalError as error:
            raise UserError(
                f"{self.piece.location} needs a temporary file of about its unpacked size ({error}); "
                "set TMPDIR to a folder with room"
            ) from error

    def _posts(self) -> Iterator[Post | Dropped]:
        """No value can hold a `<`, so a row ends where the next begins, however broken it is."""
        cursor = self.cursor
        cursor.skip_to(_ROW)
        cursor.take(len(_ROW))
        is_closed = False
        while not cursor.at_end():
            try:
                frame = cursor.take_through(_ROW)
            except Dropped as dropped:
                is_closed = True  # If the file ends here, this row says so.
                yield dropped
                continue
            tag = _REST_OF_TAG.match(frame)
            yield (post := _parsed(tag[0] if tag else frame))
            rest = _BETWEEN_ROWS.fullmatch(frame, tag.end()) if tag else None
            if not rest and not isinstance(post, Dropped):
                yield Dropped(UNREADABLE, "broken or cut XML after a row")
            is_closed = not rest or bool(rest["end"] and not rest["next"])
        if not is_closed:
            yield Dropped(UNREADABLE, "the file is cut short, so answers may be missing")

    def _answers(self, posts: sqlite3.Connection, question: str, fields: bytes) -> dict[str, Post]:
        answers, size = {}, len(fields)
        for id_, answer in posts.execute("SELECT id, fields FROM posts WHERE parent = ?", [question]):
            if (size := size + len(answer)) > self.cursor.limit:
                raise too_large(self.cursor.limit)
            answers[id_] = orjson.loads(answer)
        return answers


def _parsed(rest_of_tag: bytes) -> Post | Dropped:
    try:
        with suppress(ElementTree.ParseError):
            return ElementTree.fromstring(_ROW + rest_of_tag).attrib
        return ElementTree.fromstring(repaired(_ROW + rest_of_tag)).attrib
    except ElementTree.ParseError as error:
        return Dropped(UNREADABLE, f"broken or cut XML: {error}")
    except Dropped as dropped:
        return dropped


def _stored(post: Post | Dropped) -> tuple[str | None, str | None, str | None, str | None, bytes | None]:
    if isinstance(post, Dropped):
        return None, None, post.reason, post.detail, None
    id_, kind = post.get("Id"), post.get("PostTypeId")
    if not (id_ and kind):
        return id_, None, UNREADABLE, "a row without an Id or a PostTypeId", None
    if kind not in (_QUESTION, _ANSWER):
        return id_, None, _NO_THREAD, "a tag's wiki, or another post that is neither question nor answer", None
    if not (post.get("Body", "").strip() or post.get("Title")):
        return id_, None, EMPTY, None, None
    fields = orjson.dumps({name: post[name] for name in _KEPT_FIELDS if name in post})
    return id_, post.get("ParentId", "") if kind == _ANSWER else None, None, None, fields


def _thread(id_: str, question: Post, answers: dict[str, Post]) -> dict[str, object]:
    """As a row. Answers of the same score stay in the order of the file."""
    accepted = question.get("AcceptedAnswerId")
    ranked = sorted(answers, key=lambda each: (each != accepted, -(_score(answers[each]) or 0)))
    parts = [f"<h1>{escape(question.get('Title', ''))}</h1>", _body(question)]
    for each in ranked:
        parts += f"<h2>{'Accepted answer' if each == accepted else 'Answer'}</h2>", _body(answers[each])
    licence = question.get("ContentLicense")
    others = sorted({each.get("ContentLicense") or "" for each in answers.values()} - {licence, ""})
    return {
        "id": id_,
        "html": "\n".join(parts),
        "title": question.get("Title"),
        "date": question.get("CreationDate"),
        "tags": _TAG.findall(question.get("Tags", "")),
        "score": _score(question),
        "answers": len(answers),
        **({"licence": licence} if licence else {}),
        **({"answer_licences": others} if others else {}),
    }


def _body(post: Post) -> str:
    """Its author marked a block as code, so its lines stay even where they read like prose."""
    return f"<div>{_BARE_PRE.sub('<pre class=highlight>', fragment(post.get('Body', '')))}</div>"


def _score(post: Post) -> int | None:
    return int(score) if re.fullmatch(r"-?[0-9]{1,18}", score := post.get("Score", "")) else None
