"""How long new labels take to reach the export of a large crawl, and how long `label` takes to choose them."""

import random
import subprocess
import sys
import tempfile
import time
from html import unescape
from pathlib import Path

import orjson

import techpulse_curation as tp
from benchmarks.crawl.prose import Prose
from benchmarks.data import arguments
from techpulse_curation.store.rows import json_lines


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    given = parser.parse_args()
    prose, chance = Prose.read(given.data), random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        articles = ((prose.on_topic if n % 4 == 0 else prose.off_topic)(chance) for n in range(given.documents))
        rows = ({"id": n, "text": unescape("\n".join(each))} for n, each in enumerate(articles))
        (folder / "crawl.jsonl").write_bytes(json_lines(rows))
        store = tp.Store(folder / "store")
        run = store.run(folder / "crawl.jsonl", "large", settings={"classified.topic": "computers and software"})
        first = run.assets["classified"].manifest
        results = sum(file.size for shard in first.shards for file in shard.attachments)
        print(f"{first.tally.documents_in:,} documents of {first.bytes_in / 1e6:,.0f} MB reach classified")
        print(f"classified takes {first.seconds:.1f} s, and keeps {results / 1e6:,.0f} MB of its model's results")
        for count in (100, 5000):
            out = folder / "labels" / f"{count}.jsonl"
            choosing = seconds("label", "--crawl", "large", "--limit", count, "--out", out, "--store", store.location)
            chosen = map(orjson.loads, out.read_bytes().splitlines())
            out.write_bytes(json_lines([row | {"on_topic": int(row["source_id"]) % 4 == 0} for row in chosen]))
            applying = seconds("refresh", "--set", f"classified.labels={out.parent}", "--store", store.location)
            print(f"{count:,} more labels: label takes {choosing:.1f} s, and refresh {applying:.1f} s with the export")


def seconds(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "techpulse_curation.cli", *map(str, command)], check=True, capture_output=True
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
