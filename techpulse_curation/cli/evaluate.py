"""`techpulse evaluate`."""

from typing import Annotated, Literal

import typer

from techpulse_curation.cli.options import DeviceOption, JsonFlag, StoreOption
from techpulse_curation.cli.terminal import assigned, note, open_store, show_result
from techpulse_curation.places import DEFAULT_STORE


def evaluate(
    crawl: Annotated[str, typer.Option(metavar="KEY[@VERSION]", help="The crawl to train on.")],
    against: Annotated[str, typer.Option(metavar="FILE", help="The text to score on, in any format that `run` reads.")],
    compare: Annotated[
        str | None, typer.Option(metavar="KEY[@VERSION]", help="Another version, or another crawl, to compare it with.")
    ] = None,
    model: Annotated[
        Literal["ngram", "transformer"], typer.Option(help="transformer needs the models extra, and far more time.")
    ] = "ngram",
    tokens: Annotated[
        int | None, typer.Option(metavar="N", help="In each sample. Default: a million, or half of the smallest asset.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Samples of each asset. Default: 8, or 4 for the transformer.")
    ] = None,
    rules: Annotated[
        bool | None, typer.Option("--rules/--no-rules", help="Find each rule's worth. Default: with the n-gram model.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed draws other samples.")] = 0,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="raw.KEY=VALUE", help="Say how to read the target.")
    ] = None,
    device: DeviceOption = "auto",
    as_json: JsonFlag = False,
    location: StoreOption = DEFAULT_STORE,
) -> None:
    """Train a small model on each asset, to see whether curation helped."""
    from techpulse_curation.lineage.evaluation.results import CAVEAT

    result = open_store(location).evaluate(
        crawl, against, compare=compare, model=model, tokens=tokens, repeats=repeats, rules=rules, seed=seed,
        settings=assigned(assignments), device=device,
    )  # fmt: skip
    show_result(result, result.as_json() if as_json else None)
    if as_json:
        note(f"{result.headline} {CAVEAT}")
