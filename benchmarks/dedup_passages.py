"""What `deduped.passages` costs and removes on `text/technews`, as it was scraped and as `extracted` leaves it."""

from statistics import median
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.data import arguments, read_rows
from benchmarks.dedup_runs import deduplicate, store_crawl
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.store import Manifest, Storage
from techpulse_curation_tests.support import job, run_stage, seed

ROUNDS = 5


def timed(store: Storage, *, passages: bool) -> tuple[Manifest, float]:
    store.files.remove("deduped")
    return with_cpu_seconds(lambda: deduplicate(store, "crawl", passages=passages))


def compare(label: str, store: Storage) -> None:
    timed(store, passages=True)  # Loads the kernels.
    rounds = [(timed(store, passages=False), timed(store, passages=True)) for _ in range(ROUNDS)]
    off, on = (median(seconds for _, seconds in runs) for runs in zip(*rounds, strict=True))
    (whole, _), (cut, _) = rounds[-1]
    words = pa.concat_tables(store.ledgers(cut, ["signals"])).flatten()["signals.passage_words"]
    segments = [sum(file.size for shard in each.shards for file in shard.attachments) for each in (whole, cut)]
    print(f"{label}: {off:.1f} CPU s without, {on:.1f} with, {on / off:.2f}x")
    print(f"  {pc.sum(pc.greater(words, 0)).as_py():,} of {whole.tally.documents_out:,} documents lose a passage")
    print(f"  {1 - cut.tally.bytes_out / whole.tally.bytes_out:.1%} of {whole.tally.bytes_out / 1e6:.0f} MB go")
    print(f"  the segment is {segments[1] / segments[0]:.2f} times as large; {cut.tally.reasons}", flush=True)


def main() -> None:
    rows = read_rows(arguments(__doc__).parse_args().data, "text/technews")
    with TemporaryDirectory() as folder:
        store = Storage.at(folder)
        store_crawl(store, "crawl", len(rows), lambda part: [rows[row]["text"] for row in part], shard_rows=1500)
        compare("as scraped", store)
        seed(store, "raw", [{"url": row["url"], "text": row["text"]} for row in rows], "crawl", shard_rows=1500)
        run_stage(job("extracted", store, "crawl"))
        compare("extracted", store)


if __name__ == "__main__":
    main()
