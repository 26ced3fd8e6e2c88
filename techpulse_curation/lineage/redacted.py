"""Crawled values as a report, the browser or Dagster may show them: without personal data or secrets, and short."""

import re
from urllib.parse import unquote

from techpulse_curation.text.redaction import redact

# Redaction reads well past the cut, because half of a key or an address would not be recognised.
_READ_AHEAD = 1500
INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069\ufeff]"
"""Such a character may hide an address from redaction, or set it apart. So a text is redacted with them and without."""
LINE_BREAK = "\r\n?|[\x0b\x0c\x1c-\x1f\x85]"
_URL_SEPARATOR = re.compile("[/?&#]")


def redacted(text: str | None, length: int = 200) -> str:
    clean, _ = redact(re.sub(LINE_BREAK, "\n", (text or "")[: length + _READ_AHEAD]))
    if (visible := re.sub(INVISIBLE, "", clean)) != clean:
        clean, _ = redact(visible)
    return _cut(clean, length)


def redacted_url(url: str | None, length: int = 200) -> str:
    """Redaction spares much that stands inside a URL, so the URL is read again with each part on a line of its own."""
    limit = length + _READ_AHEAD
    whole = redacted(unquote(url or ""), limit).replace("\n", "")
    return _cut(redact(_URL_SEPARATOR.sub("\n\\g<0>\n", whole))[0].replace("\n", ""), length)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
