"""Warnings about inputs, which should be seen before a long download and not after it."""

import logging
from functools import cache

from techpulse_curation.errors import printable


@cache
def warn_once(message: str) -> None:
    """One command may list its inputs several times."""
    logging.getLogger("techpulse_curation").warning("warning: %s", printable(message))
