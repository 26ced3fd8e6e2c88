"""Our default recipe against the `fineweb` preset and against no curation, by the n-gram proxy."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import techpulse_curation as tp
from benchmarks.data import read_rows
from benchmarks.evaluation import corpora
from benchmarks.evaluation.corpora import DEFAULT, FINEWEB, UNCURATED
from techpulse_curation.lineage.evaluation.estimates import NO_DIFFERENCE, Scores
from techpulse_curation.lineage.evaluation.materials import Materials, TrainingSet
from techpulse_curation.lineage.evaluation.proxy import Proxy

NEWS, MANUALS = ("news-2022", "bbc", "web-topics"), ("forums-docs", "flask-docs")
MOST_TOKENS = 4_000_000
SEEDS = range(8)
NEWS_STEP = 10
FRACTIONS = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 3 / 2)


def main() -> None:
    parser = corpora.options(__doc__)
    parser.add_argument("--manuals", type=Path, nargs="*", default=[], help="folders of HTML documentation")
    options = parser.parse_args()
    data, work = options.data, options.work
    compare(data, work, "technews", corpora.technews(data), NEWS)
    compare(data, work, "open-web", open_web(data, work), NEWS)
    if options.manuals:
        compare(data, work, "manuals", [each / "**/*.html" for each in options.manuals], MANUALS, ["documentation"])


def open_web(data: Path, work: Path) -> list[Path]:
    """Pages on any subject, with every tenth of technews among them."""
    rows = [
        row for name in ("html/mixed", "html/articles", "text/c4", "text/dolma-cc") for row in read_rows(data, name)
    ]
    rows += read_rows(data, "text/technews")[::NEWS_STEP]
    pages = ({name: row.get(name) for name in ("url", "html" if "html" in row else "text")} for row in rows)
    return [corpora.written(work / "open-web.jsonl", pages)]


def compare(
    data: Path, work: Path, name: str, inputs: Sequence[Path], targets: Sequence[str], others: Sequence[str] = ()
) -> None:
    pools = {preset: corpora.curated(work / name, inputs, preset) for preset in (DEFAULT, *others, FINEWEB)}
    pools[UNCURATED] = corpora.uncurated(work / name)
    for target in targets:
        materials = Materials(corpora.target(data, work, target), pools)
        proxy, sets = Proxy(materials), materials.sets
        budget = min(MOST_TOKENS, *(each.tokens // 2 for each in sets.values()))
        scores = {recipe: proxy.scores(each, budget, SEEDS) for recipe, each in sets.items()}
        print(f"{name} against {target}, {len(SEEDS)} samples of {budget:,} tokens")
        for recipe, each in scores.items():
            effect = (scores[DEFAULT] - each).effect()
            figures = f"{sets[recipe].tokens:>11,} tokens  {each.mean:.4f} ± {each.error():.4f}"
            print(f"  {recipe:14}{figures}   the default: {effect}  {effect.verdict}")
        print(f"  {share_needed(proxy, sets[DEFAULT], budget, scores[FINEWEB], scores[DEFAULT])}")
        rules_that_matter(work / name / DEFAULT, corpora.target_file(data, work, target))


def rules_that_matter(store: Path, target: Path) -> None:
    started, found = time.perf_counter(), tp.Store(store).evaluate("crawl", target)
    print(f"  `evaluate`, in {time.perf_counter() - started:.0f} s: {found.headline}")
    for _, reason, rule in found.ranked_rules:
        if rule.worth and rule.verdict != NO_DIFFERENCE:
            print(f"    {reason} {rule.verdict}: {rule.worth}, for {rule.tokens:,} tokens", flush=True)


def share_needed(proxy: Proxy, ours: TrainingSet, budget: int, theirs: Scores, equal: Scores) -> str:
    """Loss falls about evenly with the logarithm of the tokens, so that is what is interpolated."""
    losses = [proxy.scores(ours, int(budget * each), SEEDS).mean for each in FRACTIONS][::-1]
    goals = theirs.mean + np.array([0, 1, -1]) * (equal - theirs).error()
    share, least, most = np.exp(np.interp(goals, losses, np.log(FRACTIONS[::-1]), left=np.inf, right=-np.inf))
    return f"The default reaches fineweb's loss with {share:.0%} of its tokens ({least:.0%} to {most:.0%})"


if __name__ == "__main__":
    main()
