"""Validates the n-gram proxy: on corpora damaged on purpose, on two samples of one corpus, and against the transformer.

It fails if the proxy ranks a damage wrongly, finds differences that are not there, or mostly disagrees.
"""

import random
from itertools import combinations, pairwise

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
from techpulse_curation.lineage.evaluation.request import ModelName

CLEAN = "clean"
SHARES = (0.1, 0.3, 0.6)
CHARACTERS, TARGET_CHARACTERS, BUDGET = 5_000_000, 300_000, 300_000
SEEDS: dict[ModelName, range] = {"ngram": range(8), "transformer": range(3)}
PAIRS = 100
LEAST_AGREEMENT = 0.8


def main() -> None:
    parser = corpora.options(__doc__)
    parser.add_argument("--transformer", action="store_true", help="needs the models extra, and half an hour")
    options = parser.parse_args()
    data, store = options.data, options.work / "technews"
    real = {each: corpora.curated(store, corpora.technews(data), each) for each in (corpora.DEFAULT, corpora.FINEWEB)}
    texts = real[corpora.DEFAULT].texts.take(np.argsort(real[corpora.DEFAULT].places)).to_pylist()
    # Only against text of the clean corpus's own kind is every change of it sure to be for the worse.
    held_out = list(up_to(reversed(texts), TARGET_CHARACTERS))
    target, texts = plain_text(pa.array(held_out)).to_pylist(), texts[: -len(held_out)]

    clean, spoilers = list(up_to(texts, CHARACTERS)), damages(data)
    made = {f"{name}, {share:.0%}": spoil(clean, share) for name, spoil in spoilers.items() for share in SHARES}
    pools = {name: numbered(each) for name, each in ({CLEAN: clean} | made).items()}
    materials = Materials(target, pools | real | {corpora.UNCURATED: corpora.uncurated(store)})
    scores = scored(materials, "ngram")
    faults = [name for name in spoilers if not in_order([scores[CLEAN], *(scores[f"{name}, {s:.0%}"] for s in SHARES)])]
    print(f"Kinds of damage that are ranked in the right order: {len(spoilers) - len(faults)} of {len(spoilers)}")
    if options.transformer and agreement(scores, scored(materials, "transformer")) < LEAST_AGREEMENT:
        faults.append("agreement")

    print("Against technology news from another publisher:")
    mixed = {name: pools[name] for name in (CLEAN, f"off-topic text, {SHARES[1]:.0%}")}
    elsewhere = Materials(corpora.target(data, options.work, "news-2022"), mixed)
    for model in list(SEEDS)[: 1 + options.transformer]:
        scored(elsewhere, model)

    faults += ["false alarms" for size in (1, 10) if not finds_nothing(target, texts, CHARACTERS // size)]
    if faults:
        raise SystemExit(f"The proxy fails on: {', '.join(faults)}")


def numbered(texts: list[str]) -> Pool:
    return Pool.of([str(number) for number in range(len(texts))], texts)


def scored(materials: Materials[str], model: ModelName) -> dict[str, Scores]:
    proxy, scores = Proxy(materials, model, device_for(model, "auto")), dict[str, Scores]()
    print(f"{model}, {len(SEEDS[model])} samples of {BUDGET:,} tokens")
    for name, training in materials.sets.items():
        scores[name] = each = proxy.scores(training, BUDGET, SEEDS[model])
        effect = (each - scores[CLEAN]).effect()
        print(f"  {name:22} {each.mean:.4f} ± {each.error():.4f}   from clean {effect}  {effect.verdict}", flush=True)
    return scores


def in_order(scores: list[Scores]) -> bool:
    return all(less.mean < more.mean for less, more in pairwise(scores))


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
