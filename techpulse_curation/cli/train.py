"""`techpulse train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from techpulse_curation.cli.options import Assignments, JsonFlag, StoreOption
from techpulse_curation.cli.terminal import note, show, show_json, warn
from techpulse_curation.errors import UserError
from techpulse_curation.places import DEFAULT_STORE, expanded


def train(
    inputs: Annotated[
        list[str] | None, typer.Argument(help="Files with a text column, and any of domain, quality and spam.")
    ] = None,
    crawl: Annotated[str | None, typer.Option(metavar="KEY", help="Learn from NVIDIA's labels of this crawl.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where the heads go.")] = Path("heads.json"),
    renames: Annotated[
        list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Rename a label, as in sport=Sports.")
    ] = None,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Fit the built-in classifier to labelled documents, and report held-out scores."""
    if bool(inputs) == bool(crawl):
        raise UserError("train takes either labelled files or --crawl KEY")
    if malformed := [each for each in renames or [] if "=" not in each]:
        raise UserError(f"--map takes OLD=NEW, as in sport=Sports, not {malformed[0]}")
    if ":/" in out.as_posix() and not out.drive:
        raise UserError("--out takes a local file")
    out = expanded(out)

    from techpulse_curation.operations.train import is_among, rows_of_crawl, rows_of_files
    from techpulse_curation.pipelines.settings import build_recipe, parse_assignments
    from techpulse_curation.store.files import LocalFiles
    from techpulse_curation.store.storage import Storage
    from techpulse_curation.text.classified.labels import TECHNOLOGY
    from techpulse_curation.text.classified.train.examples import read_examples
    from techpulse_curation.text.classified.train.scores import held_out_scores
    from techpulse_curation.text.classified.train.trainer import Trainer

    if inputs and is_among(out, inputs):
        raise UserError(f"the heads would replace {out}, which is among the inputs; give another --out")
    reading = build_recipe(parse_assignments(assignments or [])).raw
    rows = rows_of_crawl(Storage.at(location), crawl) if crawl else rows_of_files(inputs or [], reading)
    examples, skipped = read_examples(rows, dict(each.rsplit("=", 1) for each in renames or []))

    trainer = Trainer(examples)
    report = held_out_scores(trainer.labels, trainer.held_out())
    LocalFiles(out.parent).write(out.name, trainer.fit().dump())
    if as_json:
        show_json(report)
    else:
        show(*(_line(head, scores) for head, scores in report.items()))
    if "quality" in report and "Low" not in report["quality"]["examples"]:
        warn("no example is of Low quality, so these heads will grade only spam and word salad as Low")
    if "domain" in report and len(others := sorted(report["domain"]["examples"].keys() - set(TECHNOLOGY))) < 3:
        warn(
            f"these heads know only {' and '.join(others)} outside technology, and will take many other topics for it; "
            "the held-out scores cannot show that, so add examples of the topics that your crawls have"
        )
    if skipped:
        note(f"Rows left out for having no label or no text: {skipped:,}")
    note(f"Wrote {out}. Use it with --set classified.heads={out}")


def _line(head: str, scores: dict[str, Any]) -> str:
    counts = scores["examples"]
    figures = ", ".join(f"{name} {value:.3f}" for name, value in scores.items() if name != "examples")
    return f"{head}: {sum(counts.values()):,} examples of {len(counts)} labels; held out: {figures}"
