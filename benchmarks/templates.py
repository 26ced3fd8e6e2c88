"""Site templates: how many pages of text/technews lose their menu and footer, what else goes, and the stage's cost."""

import tempfile
from collections import Counter
from typing import Any

from benchmarks.data import arguments, read_rows
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.hosts import host_of
from techpulse_curation.store import Storage
from techpulse_curation_tests.support import job, run_stage, seed

# Of the largest site in the set.
FOOTER = "Do Not Sell My Personal Information"
MENU = "View All AI, ML and Deep Learning"


def main() -> None:
    rows = read_rows(arguments(__doc__).parse_args().data, "text/technews")
    with tempfile.TemporaryDirectory() as folder:
        store = Storage.at(folder)
        seed(store, "raw", [{"text": row["text"], "url": row["url"]} for row in rows], crawl="technews")
        result, seconds = with_cpu_seconds(run_stage, job("extracted", store, "technews"))
        texts = {int(document["source_id"]): document["text"] for document in result.documents}

    print(f"{result.manifest.bytes_in / 1e6:.0f} MB in {seconds:.1f} CPU s; dropped {result.manifest.tally.reasons}")
    marked = [index for index, row in enumerate(rows) if FOOTER in row["text"] and MENU in row["text"]]
    cleaned = [index for index in marked if index in texts and FOOTER not in texts[index] and MENU not in texts[index]]
    print(f"{len(cleaned):,} of {len(marked):,} pages ({len(cleaned) / len(marked):.2%}) lose both menu and footer")
    titled = [index for index in marked if _headline(rows[index]) in rows[index]["text"]]
    intact = sum(_headline(rows[index]) in texts.get(index, "") for index in titled)
    print(f"{intact / len(titled):.2%} of those with a headline keep all of it")
    _print_losses(rows, texts)


def _headline(row: dict[str, Any]) -> str:
    return str(row["title"].rpartition(" | ")[0] or row["title"])


def _print_losses(rows: list[dict[str, Any]], texts: dict[int, str]) -> None:
    before: Counter[str | None] = Counter()
    after: Counter[str | None] = Counter()
    for index, row in enumerate(rows):
        before[host_of(row["url"])] += len(row["text"])
        after[host_of(row["url"])] += len(texts.get(index, row["text"]))
    for host, size in before.most_common(8):
        print(f"  {host:28} loses {1 - after[host] / size:.0%} of its text")


if __name__ == "__main__":
    main()
