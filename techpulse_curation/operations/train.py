"""Fits the built-in classifier to labelled documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from techpulse_curation.core.recipe import Settings
from techpulse_curation.errors import UserError
from techpulse_curation.lineage.results import Result
from techpulse_curation.pipelines import DEFAULT
from techpulse_curation.places import local_file
from techpulse_curation.store import Row, Storage
from techpulse_curation.store.files import LocalFiles
from techpulse_curation.text.classified.labels import TECHNOLOGY
from techpulse_curation.text.classified.train.examples import read_examples
from techpulse_curation.text.classified.train.scores import held_out_scores
from techpulse_curation.text.classified.train.trainer import Trainer
from techpulse_curation.text.labelled import is_among, rows_of_crawl
from techpulse_curation.text.raw.table_rows import table_rows


@dataclass(frozen=True)
class Training(Result):
    heads: Path
    scores: dict[str, Row]
    """Held out, for each head."""

    def lines(self) -> Iterator[str]:
        for head, scores in self.scores.items():
            counts = scores["examples"]
            figures = ", ".join(f"{name} {value:.3f}" for name, value in scores.items() if name != "examples")
            yield f"{head}: {sum(counts.values()):,} examples of {len(counts)} labels; held out: {figures}"


def train(
    store: Storage, inputs: Sequence[str], crawl: str | None, out: Path, renames: dict[str, str], reading: Settings
) -> Training:
    if bool(inputs) == bool(crawl):
        raise UserError("train takes either labelled files or --crawl KEY")
    if is_among(out := local_file(out), inputs):
        raise UserError(f"the heads would replace {out}, which is among the inputs; give another --out")
    examples, skipped = read_examples(rows_of_crawl(store, crawl) if crawl else table_rows(inputs, reading), renames)
    trainer = Trainer(examples)
    scores = held_out_scores(trainer.labels, trainer.held_out())
    LocalFiles(out.parent).write(out.name, trainer.fit().dump())
    advice = [f"Rows left out for having no label or no text: {skipped:,}"] * bool(skipped)
    advice.append(f"Wrote {out}. Use it with --set {DEFAULT[DEFAULT.measuring('domain')].key_prefix}heads={out}")
    return Training(out, scores, warnings=list(_doubts(scores)), advice=advice)


def _doubts(scores: dict[str, Row]) -> Iterator[str]:
    if "quality" in scores and "Low" not in scores["quality"]["examples"]:
        yield "no example is of Low quality, so these heads will grade only spam and word salad as Low"
    if "domain" in scores and len(others := sorted(scores["domain"]["examples"].keys() - set(TECHNOLOGY))) < 3:
        yield (
            f"these heads know only {' and '.join(others)} outside technology, and will take many other topics for it; "
            "the held-out scores cannot show that, so add examples of the topics that your crawls have"
        )
