"""Validates the n-gram proxy: on corpora damaged on purpose, on two samples of one corpus, and against the transformer.

It fails if the proxy ranks a damage wrongly, finds differences that are not there, or mostly disagrees.
"""

import random
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.stats import binomtest, spearmanr

from benchmarks.evaluation import corpora
from benchmarks.evaluation.damage import damages, up_to
from techpulse_curation.lineage.evaluation.estimates import CHANCE, NO_DIFFERENCE, Scores
from techpulse_curation.lineage.evaluation.materials import Materials
from techpulse_curation.lineage.evaluation.plain import plain_text
from techpulse_curation.lineage.evaluation.pools import Pool
from techpulse_curation.lineage.evaluation.proxy import Proxy, device_for
from techpulse_curation.lineage.evaluation.request import USUAL_TOKENS, ModelName
from techpulse_curation.lineage.evaluation.target import MOST_CHARACTERS

CLEAN = "clean"
SHARES = (0.1, 0.3, 0.6)
SEEDS: dict[ModelName, range] = {"ngram": range(8), "transformer": range(3)}
PAIRS = 100
LEAST_AGREEMENT = 0.8


class Size(NamedTuple):
    corpus: int
    target: int
    """Both in characters."""
    budget: int


USUAL = Size(20_000_000, MOST_CHARACTERS, USUAL_TOKENS)
SMALL = Size(5_000_000, 300_000, 300_000)
"""What a transformer can be trained on fifty times with a CPU."""


def main() -> None:
    parser = corpora.options(__doc__)
    parser.add_argument("--transformer", action="store_true", help="needs the models extra, and most of an hour")
    options = parser.parse_args()
    data, store = options.data, options.work / "technews"
    real = {each: corpora.curated(store, corpora.technews(data), each) for each in (corpora.DEFAULT, corpora.FINEWEB)}
    texts = real[corpora.DEFAULT].texts.take(np.argsort(real[corpora.DEFAULT].places)).to_pylist()

    scores = scored(Materials(held_out(texts, USUAL)[0], damaged(data, texts, USUAL)), "ngram", USUAL)
    faults = ["the order of damages"] * (not in_order(scores))

    (target, rest), pools = held_out(texts, SMALL), damaged(data, texts, SMALL)
    models = list(SEEDS)[: 1 + options.transformer]
    materials = Materials(target, pools | real | {corpora.UNCURATED: corpora.uncurated(store)})
    by_model = [scored(materials, model, SMALL) for model in models]
    faults += ["agreement"] * (options.transformer and agreement(*by_model) < LEAST_AGREEMENT)

    print("Against technology news from another publisher:")
    mixed = {name: pools[name] for name in (CLEAN, f"off-topic text, {SHARES[1]:.0%}")}
    for model in models:
        scored(Materials(corpora.target(data, options.work, "news-2022"), mixed), model, SMALL)

    faults += ["false alarms" for part in (1, 10) if not finds_nothing(target, rest, SMALL.corpus // part)]
    if faults:
        raise SystemExit(f"The proxy fails on: {', '.join(faults)}")


def held_out(texts: list[str], size: Size) -> tuple[list[str], list[str]]:
    """A target, and the rest. Only against text of a corpus's own kind is every change sure to be for the worse."""
    chosen = list(up_to(reversed(texts), size.target))
    return plain_text(pa.array(chosen)).to_pylist(), texts[: -len(chosen)]


def damaged(data: Path, texts: list[str], size: Size) -> dict[str, Pool]:
    clean = list(up_to(texts, size.corpus))
    made = {f"{name}, {share:.0%}": spoil(clean, share) for name, spoil in damages(data).items() for share in SHARES}
    return {name: numbered(each) for name, each in ({CLEAN: clean} | made).items()}


def numbered(texts: list[str]) -> Pool:
    return Pool.of([str(number) for number in range(len(texts))], texts)


def scored(materials: Materials[str], model: ModelName, size: Size) -> dict[str, Scores]:
    proxy, scores = Proxy(materials, model, device_for(model, "auto")), dict[str, Scores]()
    print(f"{model}, {len(SEEDS[model])} samples of {size.budget:,} tokens")
    for name, training in materials.sets.items():
        scores[name] = each = proxy.scores(training, size.budget, SEEDS[model])
        effect = (each - scores[CLEAN]).effect()
        print(f"  {name:22} {each.mean:.4f} ± {each.error():.4f}   from clean {effect}  {effect.verdict}", flush=True)
    return scores


def in_order(scores: dict[str, Scores]) -> bool:
    clean, *damaged = (each.mean for each in scores.values())
    right = [bool((np.diff([clean, *kind]) > 0).all()) for kind in np.reshape(damaged, (-1, len(SHARES)))]
    print(f"Kinds of damage that are ranked in the right order: {sum(right)} of {len(right)}", flush=True)
    return all(right)


def finds_nothing(target: list[str], texts: list[str], characters: int) -> bool:
    """Each pair has no document in common, and is sampled as `evaluate` would: up to half of the smaller."""
    chance, alarms = random.Random(characters), 0
    whole = Materials(target, {CLEAN: numbered(texts)})
    proxy, everything = Proxy(whole), whole.sets[CLEAN]
    count = round(characters / np.mean(list(map(len, texts))))
    for _ in range(PAIRS):
        chosen = chance.sample(range(len(everything.documents)), 2 * count)
        first, second = everything.only(chosen[:count]), everything.only(chosen[count:])
        budget = min(first.tokens, second.tokens) // 2
        effect = (proxy.scores(first, budget, SEEDS["ngram"]) - proxy.scores(second, budget, SEEDS["ngram"])).effect()
        alarms += effect.verdict != NO_DIFFERENCE
    print(f"Pairs of samples of {count:,} documents that are called different: {alarms} of {PAIRS}", flush=True)
    return bool(binomtest(alarms, PAIRS, CHANCE, alternative="greater").pvalue > CHANCE)


def agreement(ngram: dict[str, Scores], transformer: dict[str, Scores]) -> float:
    def same(a: str, b: str) -> bool:
        return (ngram[a].mean < ngram[b].mean) == (transformer[a].mean < transformer[b].mean)

    pairs = list(combinations(ngram, 2))
    clear = [(a, b) for a, b in pairs if (ngram[a] - ngram[b]).effect().verdict != NO_DIFFERENCE]
    rank = spearmanr(*([each[name].mean for name in ngram] for each in (ngram, transformer))).statistic
    print(f"Rank correlation with the transformer: {rank:.2f}")
    for what, chosen in (("pairs of corpora", pairs), ("pairs that the n-gram model calls different", clear)):
        print(f"In the same order: {sum(same(*each) for each in chosen)} of {len(chosen)} {what}")
    return sum(same(*each) for each in pairs) / len(pairs)


if __name__ == "__main__":
    main()
