"""How long the browser's pages take on a large crawl, and how much memory its server needs.

It takes a store such as `python -m benchmarks.scale --pages 500000 --keep FOLDER` leaves in `FOLDER/500000/store`.
No request is asked twice, so none is answered from what the server remembers of the same question.
"""

import argparse
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil
import requests

from benchmarks.commands import print_row, print_table
from techpulse_curation_tests.servers import free_port, running

LISTS = (
    "",
    "page=9000",
    "reason=off_topic",
    "asset=extracted&outcome=dropped&sort=random",
    "asset=filtered&signal=words&at_least=200&at_most=400&sort=words",
    "sort=topic_score&order=descending&language=en&edit=redacted_email",
    "domain=Science&outcome=dropped&sort=host",
    "reason=near_duplicate&sort=similarity",
    "sort=random",
)
MOVES = (
    *(f"signal=words&min={words}" for words in (20, 120, 500)),
    *(f"signal=topic_score&min={score}" for score in (0.1, 0.6)),
    "signal=language_score&min=0.9",
    "signal=digits&max=0.02",
)
SEARCHES = ("kubernetes", "quantum+battery", "%22machine+learning%22", "software", "the", "xyzzyx")


class Peak(threading.Thread):
    """The highest sum of the resident sizes of a process and its children."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.process, self.bytes = psutil.Process(pid), 0

    def run(self) -> None:
        while self.process.is_running():
            with suppress(psutil.Error):
                family = (self.process, *self.process.children(recursive=True))
                self.bytes = max(self.bytes, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)


@contextmanager
def browser(store: str) -> Iterator[tuple[str, Peak]]:
    port = free_port()
    command = [sys.executable, "-m", "techpulse_curation.cli", "browse", "--store", store, "--port", port]
    with running(command, port, stderr=subprocess.DEVNULL) as server:
        (peak := Peak(server.pid)).start()
        yield f"http://127.0.0.1:{port}", peak


def measure(title: str, url: str, peak: Peak, addresses: Sequence[str], verbose: bool) -> list[str]:
    seconds, pages = [], []
    for address in addresses:
        started = time.perf_counter()
        (answer := requests.get(url + address, timeout=600)).raise_for_status()
        seconds.append(time.perf_counter() - started)
        pages.append(answer.text)
        if verbose:
            heading, left = (
                re.search("<h1.*?>(.*)</h1>", answer.text),
                re.search(r"\S+ documents have not.*", answer.text),
            )
            print(f"{seconds[-1]:.2f} s {address}: {heading and heading[1]} {left[0] if left else ''}", file=sys.stderr)
    print_row(
        title, str(len(seconds)), f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}", f"{peak.bytes / 1e9:.2f}"
    )
    return pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--verbose", action="store_true", help="time each request")
    options = parser.parse_args()
    print_table("The browser", ("Page", "Requests", "Median, s", "Slowest, s", "Peak memory so far, GB"))
    with browser(options.store) as (url, peak):

        def timed(title: str, *addresses: str) -> list[str]:
            return measure(title, url, peak, addresses, options.verbose)

        (overview,) = timed("The overview, at once after the start", "/")
        crawl = re.findall(r'href="/crawls/([^"/]+)"', overview)[0]
        timed("Then a list", f"/documents?crawl={crawl}&asset=filtered&outcome=dropped")
        timed("Then the crawl's page, which waits for all ledgers", f"/crawls/{crawl}")
        lists = timed("A list", *(f"/documents?crawl={crawl}&{each}".rstrip("&") for each in LISTS))
        stories = (each for page in lists for each in re.findall(r'href="(/documents/\w+)"', page)[:2])
        timed("A document", *dict.fromkeys(stories))
        timed("A rule's page", *dict.fromkeys(f"/rule?crawl={crawl}&{each.partition('&')[0]}" for each in MOVES))
        timed("A threshold's move", *(f"/rule?crawl={crawl}&{each}" for each in MOVES))
        found = timed("A search", *(f"/documents?crawl={crawl}&q={each}" for each in SEARCHES))
        timed("The first document to label", f"/label?crawl={crawl}")
        timed("A comparison of two versions", f"/compare?after={crawl}")
    cut = sum(bool(re.search(r"have not been searched yet\.", page)) for page in found)
    print(f"\n{cut} of {len(found)} searches ran out of time before they had read every stored text.")


if __name__ == "__main__":
    main()
