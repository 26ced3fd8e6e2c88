"""A file's title and date, where they are more than what its program filled in."""

import re
from contextlib import suppress
from datetime import date

_LONGEST_TITLE = 500
_PLACEHOLDER = re.compile(
    r"""\W*+(?:untitled|unnamed|unknown|unspecified|anonymous|none|null|no\ title|title|ohne\ titel|unbenannt
        |(?:untitled\ |new\ |word\ |pdf\ )?do[ck]ument|(?:powerpoint[ -])?pr[eäé]sentation|slide|folie|book|sheet|layout
        |sans\ titre|print|about:blank)?[\W\d_]*+""",
    re.IGNORECASE | re.VERBOSE,
)
_FILE_NAME = re.compile(
    r"^Microsoft (?:Word|PowerPoint|Excel) - |^(?:[a-z]:\\|/|\w+://)|^\w+_\w+$"
    r"|\w\.(?:pdf|docx?|rtf|od[tps]|pptx?|xlsx?|tex|dvi|e?ps|indd|qx[dp]|fm|txt|md|html?|tmp)$",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?(199\d|20\d\d)-?(\d\d)-?(\d\d)")
_REPRODUCIBLE_BUILD = "D:20000101000000"


def real_title(stated: str) -> str | None:
    title = " ".join(stated.replace("\0", "").split())
    is_real = len(title) <= _LONGEST_TITLE and not _PLACEHOLDER.fullmatch(title) and not _FILE_NAME.search(title)
    return title if is_real else None


def real_date(stated: str) -> str | None:
    """The day, in the file's own time zone. The format dates from the 1990s, so an earlier one is an unset clock's."""
    if (found := _DATE.match(stated)) and not stated.startswith(_REPRODUCIBLE_BUILD):
        with suppress(ValueError):
            return date(*map(int, found.groups())).isoformat()
    return None
