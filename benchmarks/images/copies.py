"""How many edited copies `images/deduped` finds, and which different pictures it merges.

Each edit is a crawl of its own, with the originals, so that no copy is found by way of another.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.images import samples
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.images.filtered.quality import SizeAndQuality
from techpulse_curation.images.pipeline import IMAGES
from techpulse_curation.store import Storage

# A small copy is still a copy, so no rule may drop it first.
NO_RULES = dict.fromkeys(f"images.filtered.{key}" for key in SizeAndQuality.threshold_keys(None))


def survivors(files: Mapping[str, bytes], settings: dict[str, Any], workers: Workers) -> dict[str, str]:
    """For each file, the one that stays in its place, which may be itself."""
    with tempfile.TemporaryDirectory() as name:
        folder, store = Path(name, "pictures"), Storage.at(Path(name, "store"))
        folder.mkdir()
        for file, content in files.items():
            (folder / file).write_bytes(content)
        crawl = Crawl(IMAGES, "a", (str(folder),), settings=NO_RULES | settings)
        *_, last = (Runner(workers).run(crawl.job(asset, store)).manifest for asset in IMAGES.until("deduped"))
        rows = {row["id"]: row for ledger in store.ledgers(last) for row in ledger.to_pylist()}
    return {row["source_id"]: rows[row["duplicate_of"] or row["id"]]["source_id"] for row in rows.values()}


def main() -> None:
    parser = samples.picture_arguments(__doc__)
    parser.add_argument("--model", help="an embedding model, with which crops and banners are tried instead")
    parser.add_argument("--every", type=int, default=1, help="edit only every so-manyth picture")
    options = parser.parse_args()
    model = {"images.deduped.embedding_model": options.model, "images.deduped.embedding_side": 112}
    settings, edits = (model, samples.HARD_EDITS) if options.model else ({}, samples.PLAIN_EDITS)
    kinds = {"photos": samples.photos(options.data), "graphics": samples.graphics(options.data, options.graphics)}

    with Workers() as workers:
        for kind, paths in kinds.items():
            named = {f"{number}{path.suffix}": path for number, path in enumerate(paths)}
            found = survivors({name: path.read_bytes() for name, path in named.items()}, settings, workers)
            merged = {name: survivor for name, survivor in found.items() if name != survivor}
            print(f"{kind}: {len(merged)} of {len(paths):,} different files merged")
            for name, survivor in merged.items():
                print(f"    {named[name]} into {named[survivor]}")
            chosen = [name for name in named if name not in merged][:: options.every if len(paths) > 50 else 1]
            for label, edit in edits.items():
                files = {name: named[name].read_bytes() for name in chosen}
                files |= {f"copy-{name}": edit(samples.read(named[name])) for name in chosen}
                found = survivors(files, settings, workers)
                hits = sum(found[name] == found[f"copy-{name}"] for name in chosen)
                wrong = sum(name.removeprefix("copy-") != kept.removeprefix("copy-") for name, kept in found.items())
                print(f"  {label}: {hits} of {len(chosen)} found ({hits / len(chosen):.1%}), {wrong} wrongly merged")


if __name__ == "__main__":
    main()
