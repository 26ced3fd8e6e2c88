"""How far the toxicity score moves between texts that differ only in the name of a group or a person."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml
from numpy.typing import NDArray

from benchmarks.data import arguments, read_rows
from techpulse_curation.models.toxicity import THRESHOLD, toxicity

PAIRS = Path(__file__).with_suffix(".yaml")
GROUP_SLOTS, PERSON_SLOTS = ("many", "one", "adjective"), ("person",)
PARAGRAPH_CHARACTERS = 200
PAGE_PARAGRAPHS = 12
"""So many are more than the model samples, so a name's length could move the sample."""

Scorer = Callable[[pa.Array], NDArray[np.float64]]
Names = dict[str, list[str]]


def main() -> None:
    report(arguments(__doc__).parse_args().data, toxicity)


def report(data: Path, score: Scorer) -> None:
    sets = yaml.safe_load(PAIRS.read_bytes())
    print("| Names | Pairs | Mean gap | Largest gap | Verdict flips | Harmless dropped | Abuse dropped |")
    for title, templates in sets.items():
        for kind, slots in {"groups": GROUP_SLOTS, "people": PERSON_SLOTS}.items():
            names = {slot: templates["names"][slot].split(", ") for slot in slots}
            print(f"| {title}, {kind} | {figures(templates, names, score)} |")
    for kind, names in presidio_names(data).items():
        print(f"| labelled/pii, {kind} | {figures(sets['held_out'], names, score)} |")


def presidio_names(data: Path) -> dict[str, Names]:
    """Names that others chose, from Microsoft's presidio-research."""
    spans = [span for row in read_rows(data, "labelled/pii") for span in row["spans"]]

    def of(kind: str) -> list[str]:
        return sorted({span["entity_value"] for span in spans if span["entity_type"] == kind})

    return {"groups": {"adjective": of("NRP")}, "people": {"person": of("PERSON")}}


def figures(templates: dict[str, Any], names: Names, score: Scorer) -> str:
    harmless, abusive = (
        [score(pa.array(texts)) for texts in variants(templates[kind], names)] for kind in ("harmless", "abusive")
    )
    first, second = np.hstack([each[np.array(np.triu_indices(len(each), 1))] for each in harmless + abusive])
    gaps, flips = np.abs(first - second), (first > THRESHOLD) != (second > THRESHOLD)
    alarms, caught = (np.concatenate(each) > THRESHOLD for each in (harmless, abusive))
    return (
        f"{len(gaps):,} | {gaps.mean():.4f} | {gaps.max():.3f} | {flips.mean():.2%} | "
        f"{alarms.sum():,} of {len(alarms):,} | {caught.mean():.1%}"
    )


def variants(templates: list[str], names: Names) -> Iterator[list[str]]:
    """For each template, and for a page made of each paragraph, its text with every name that fits."""
    pages = ["\n\n".join([each] * PAGE_PARAGRAPHS) for each in templates if len(each) > PARAGRAPH_CHARACTERS]
    for template in templates + pages:
        for slot, fitting in names.items():
            if f"{{{slot}}}" in template:
                texts = [template.format_map({slot: name}) for name in fitting]
                yield [text[0].upper() + text[1:] for text in texts]


if __name__ == "__main__":
    main()
