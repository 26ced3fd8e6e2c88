"""Has feedparser read the XML of one entry, or of a feed's head. It runs in a child process."""

import io
from html import escape, unescape
from typing import Any
from xml.parsers import expat

from techpulse_curation.text.raw.formats.feeds.entries import FeedEntry, FeedFacts, absolute, without_tags


def read_facts(head: str, url: str | None) -> FeedFacts:
    parsed = _parsed(head)
    links = {link.get("rel"): link.get("href") for link in reversed(parsed.feed.get("links", ()))}
    # RSS resolves links against its site, and Atom against the feed itself.
    own = (url, links.get("self"))
    bases = (*own, links.get("alternate")) if "atom" in parsed.version else (links.get("alternate"), *own)
    return FeedFacts(next(filter(None, (absolute(each, url) for each in bases if each)), None), links.get("license"))


def read_entry(xml: str) -> FeedEntry | None:
    """None if it is not well-formed, since feedparser would then guess. A prefix need not be declared."""
    try:
        expat.ParserCreate().Parse(xml, True)
    except expat.ExpatError:
        return None
    entry: Any = next(iter(_parsed(xml).entries), {})
    contents = [each for each in entry.get("content", ()) if each.type.startswith("text/") or "html" in each.type]
    # Some extensions' descriptions count as content too, and the whole article is the longest.
    bodies = (*sorted(contents, key=lambda each: -len(each.value)), entry.get("summary_detail"))
    body = next((each for each in bodies if each and each.value.strip()), None)
    title, link = entry.get("title", ""), entry.get("link")
    if link and not entry.get("links"):  # It is the entry's id, which may be only a number.
        link = absolute(link, None) if escape(link) in xml or link in xml else None
    return FeedEntry(
        id=entry.get("id"),
        link=entry.get("feedburner_origlink") or link,
        title=unescape(without_tags(title)) if "html" in entry.get("title_detail", {}).get("type", "") else title,
        date=next((entry[name] for name in ("published", "created", "updated") if dict.get(entry, name)), None),
        body=body.value if body else "",
        is_html=bool(body and "html" in body.type),
        author=entry.get("author_detail", {}).get("name"),
        tags=[tag.term for tag in entry.get("tags", ()) if tag.term],
        licence=entry.get("license"),
    )


def _parsed(xml: str) -> Any:
    import feedparser

    # Given a string or bytes, it would try them as an address and as a file's name.
    return feedparser.parse(io.BytesIO(xml.encode()), sanitize_html=False, resolve_relative_uris=False)
