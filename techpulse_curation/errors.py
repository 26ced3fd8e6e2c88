"""The one kind of failure that is shown to a user without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Something that the user can put right. The message is one line, and names the cause."""


class PassingFault(UserError):
    """A failure that trying again may mend, such as a server that does not answer."""


class MissingInput(UserError):
    """An input that is not there, or no longer. What was read from it earlier is still good."""


class NotFound(UserError):
    """A crawl or a document that the store does not have."""


class MissingVersion(NotFound):
    """A version of a crawl that the store does not have. It may have been deleted a moment ago."""


class MissingExtra(UserError):
    """An optional package is not installed here."""


def first_line(error: BaseException) -> str:
    """Of a library's message whose further lines are advice or a trace."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())


def printable(text: str) -> str:
    """Escapes control characters, with which a crawled URL could take over a terminal."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    choices = list(known)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {nearest[0]}?" if nearest else f"choose from {', '.join(choices)}"
