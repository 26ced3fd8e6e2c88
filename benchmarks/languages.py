"""Precision and recall for English on labelled/languages, and how much English with code is taken for foreign."""

import tempfile
from typing import Any

from benchmarks.data import arguments, read_rows
from techpulse_curation.store import Storage
from techpulse_curation.text.language_codes import standard_code
from techpulse_curation_tests.support import job, run_stage, seed


def ledger_of(texts: list[str], model: str | None) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        store = Storage.at(folder)
        seed(store, "raw", texts, crawl="sample")
        return run_stage(job("extracted", store, "sample", language_model=model)).ledger


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--model", help="a fastText model to try in place of CLD2")
    options = parser.parse_args()

    rows = read_rows(options.data, "labelled/languages")
    labels = [standard_code(row["label"]) for row in rows]
    verdicts = list(zip(labels, ledger_of([row["text"] for row in rows], options.model), strict=True))
    kept = [label for label, row in verdicts if row["outcome"] == "kept"]
    print(f"English: precision {kept.count('en') / len(kept):.3f}, recall {kept.count('en') / labels.count('en'):.3f}")
    right = sum(label == row["signals"]["language"] for label, row in verdicts)
    print(f"All {len(set(labels))} languages: accuracy {right / len(rows):.3f}")

    posts = ledger_of([row["text"] for row in read_rows(options.data, "text/rust-blog")], options.model)
    print(f"text/rust-blog: {sum('language' in row['reasons'] for row in posts)} of {len(posts)} dropped as foreign")


if __name__ == "__main__":
    main()
