"""Pages per CPU second through the PDF reader, and how often it decides rightly about a hyphen at a line's end."""

import random
import re
from pathlib import Path

import pypdfium2

from benchmarks.data import arguments, read_texts
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.text.raw.formats.pdf.hyphens import LineJoiner
from techpulse_curation.text.raw.formats.pdf.payload import fill_from_pdf
from techpulse_curation.text.raw.records import Dropped, Record

_FEWEST_PAGES = 300
_WORD = re.compile(r"(?<= )(?:[A-Za-z][a-z]+-[a-z]{2,}|[A-Za-z][a-z]{5,})(?=[ ,])")


def is_read(content: bytes) -> bool:
    try:
        fill_from_pdf(Record(), content)
    except Dropped:
        return False
    return True


def measure_speed(folder: Path) -> None:
    """The first reading starts the child process, and is not timed."""
    files = [content for path in sorted(folder.rglob("*.pdf")) if is_read(content := path.read_bytes())]
    if not files:
        raise SystemExit(f"{folder} has no PDF file that can be read")
    pages = sum(len(pypdfium2.PdfDocument(content)) for content in files)
    rounds = -(-_FEWEST_PAGES // pages)
    _, seconds = with_cpu_seconds(lambda: [is_read(content) for content in files * rounds])
    print(f"{len(files):,} files with {pages:,} pages: {rounds * pages / seconds:.0f} pages per CPU second")


def measure_hyphens(texts: list[str]) -> None:
    """A compound is broken at its hyphen, and any other word at random. The rest of its document is not consulted."""
    chance, joiner = random.Random(0), LineJoiner([])
    words = [word for text in texts for word in _WORD.findall(text)]
    for kind, is_compound in (("compounds", True), ("other words", False)):
        right = []
        for word in (each for each in words if ("-" in each) == is_compound):
            at = word.index("-") if is_compound else chance.randint(2, len(word) - 3)
            right.append(joiner.join([f"{word[:at]}-", word[at:].lstrip("-")]) == word)
        print(f"{len(right):,} {kind}: {sum(right) / len(right):.1%} come out as they were written")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--files", type=Path, help="a folder of PDF files, in place of the data's own")
    options = parser.parse_args()
    measure_speed(options.files or options.data / "formats")
    measure_hyphens(read_texts(options.data, "text/rust-blog") + read_texts(options.data, "text/c4"))


if __name__ == "__main__":
    main()
