"""The pipeline for pictures against cleanvision, and at ten times the size.

The large folders are collages of the sample photos, each different, and one picture in twenty is a smaller copy.
"""

import os
import random
import shutil
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.commands import COST_COLUMNS, Cost, curate, measured, print_row, print_table
from benchmarks.data import arguments
from benchmarks.images import samples
from benchmarks.peers.environments import python_in
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.images.extracted.measuring import describe_file

# It checks for the same faults and for near copies. The time leaves out its imports.
CLEANVISION = """
import sys, time
from cleanvision import Imagelab
started = time.process_time()
Imagelab(data_path=sys.argv[1], verbose=False).find_issues(n_jobs=int(sys.argv[2]), verbose=False)
print(time.process_time() - started)
"""
_SIZE = (384, 288)
_ROUNDS = 3


def write_collages(photos: list[Path], folder: Path, count: int) -> Path:
    folder.mkdir()
    chance, sources, (width, height) = random.Random(count), list(map(samples.read, photos)), _SIZE
    collage = Image.new("RGB", _SIZE)
    for number in range(count):
        if number % 20 == 19:
            (folder / f"{number:06}.jpg").write_bytes(samples.saved(samples.scaled(collage, 0.7), quality=70))
            continue
        x, y = chance.randrange(width // 3, 2 * width // 3), chance.randrange(height // 3, 2 * height // 3)
        for left, top, right, bottom in ((0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)):
            piece = samples.cropped(chance.choice(sources), chance.uniform(0, 0.3), chance.uniform(0, 0.3), 0.9, 0.9)
            collage.paste(piece.resize((right - left, bottom - top), Image.Resampling.BILINEAR), (left, top))
        (folder / f"{number:06}.jpg").write_bytes(samples.saved(collage))
    return folder


def describe_all(files: list[Path]) -> None:
    for file in files:
        describe_file(file.read_bytes(), 10**8)


def compare_decoding(python: Path, label: str, files: list[Path], folder: Path) -> None:
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)
    ours = min(with_cpu_seconds(describe_all, files)[1] for _ in range(_ROUNDS))
    theirs = min(float(measured(python, "-c", CLEANVISION, folder, 1).output.split()[-1]) for _ in range(_ROUNDS))
    print_row(label, len(files), f"{len(files) / ours:,.0f}", f"{len(files) / theirs:,.0f}", f"{theirs / ours:.1f}x")


def run(pictures: Path, store: Path) -> Cost:
    cost = curate(pictures, store, "--pipeline", "images")
    shutil.rmtree(store)
    return cost


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--pictures", type=int, default=20_000)
    parser.add_argument("--cleanvision", type=Path, default=Path(".venv-cleanvision"), help="its environment")
    options = parser.parse_args()
    python, photos = python_in(options.cleanvision, "cleanvision", ["cleanvision==0.3.*"]), samples.photos(options.data)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        columns = ("Photos", "Count", "Ours", "cleanvision", "Ratio")
        print_table("Decoding, signals and hashes, in photos for each CPU second", columns)
        for kind in ("photos", "captioned", "awkward"):
            files = sorted(options.data.glob(f"media/{kind}/{'Landscape' * (kind == 'awkward')}*.jpg"))
            compare_decoding(python, kind, files, work / kind)

        small, large = (write_collages(photos, work / str(n), n) for n in (options.pictures // 10, options.pictures))
        run(small, work / "store")  # Compiles what an installation compiles once.
        print_table("The whole command", ("Program", "Pictures", *COST_COLUMNS))
        for folder in (small, large):
            print_row("techpulse run", folder.name, *(cost := run(folder, work / "store")).cells)
        print_row("cleanvision", large.name, *measured(python, "-c", CLEANVISION, large, os.cpu_count()).cells)
        print(f"\n{cost.output}")


if __name__ == "__main__":
    main()
