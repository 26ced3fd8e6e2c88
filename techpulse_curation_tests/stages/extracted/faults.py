"""Apart from the tests, because the parser's process imports it."""

import os
import signal

from techpulse_curation.stages.extracted.page.reading import Page


def fragile_parser(html, url):
    if html == b"segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    if html == b"raise":
        raise ValueError(html)
    return Page(html.decode())
