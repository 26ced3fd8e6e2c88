"""Invented languages, which a model can learn, and in which two texts never share a long run by chance."""

import json
import random
from functools import cache
from itertools import product

from techpulse_curation.lineage.evaluation.materials import Materials
from techpulse_curation.lineage.evaluation.pools import Pool
from techpulse_curation.lineage.evaluation.proxy import Proxy
from techpulse_curation_tests.lineage.crawls import curate

WORDS = ["".join(each) for each in product("bdgklmnprst", "aeiou", "lmnrs", "ao")]
# Rules that know English would drop it all.
LENIENT = {
    "extracted": {"languages": []},
    "filtered": {"min_function_words": None, "max_toxicity": None},
    "classified": {"keep_domains": [], "min_quality": "Low"},
}


@cache
def _successors(language):
    chance = random.Random(language)
    return {word: chance.sample(WORDS, 12) for word in WORDS}


def text(seed, language="ours", words=150):
    chance, successors = random.Random(f"{seed} {language}"), _successors(language)
    written = [chance.choice(WORDS)]
    while len(written) < words:
        written.append(chance.choice(successors[written[-1]]))
    return " ".join(f"{word}." if number % 15 == 0 else word for number, word in enumerate(written, 1))


def texts(count, name="crawl", language="ours"):
    return [text(f"{name} {number}", language) for number in range(count)]


TARGET = texts(40, "target")


def written(path, texts):
    path.write_text("".join(f"{json.dumps({'text': each})}\n" for each in texts))
    return path


def rows(texts, name="page", **columns):
    return [{"id": f"{name}-{number}", "text": each, **columns} for number, each in enumerate(texts)]


def curate_leniently(shell, key, pages=None, until="exported", **sections):
    stated = {name: LENIENT.get(name, {}) | sections.get(name, {}) for name in LENIENT | sections}
    return curate(shell, key, pages, until, raw={"shard_bytes": 200_000}, **stated)


def materials(target=TARGET, **corpora):
    """A document has the same id in each corpus."""
    return Materials(target, {name: Pool.of(list(map(str, range(len(each)))), each) for name, each in corpora.items()})


def scores(budget=15_000, model="ngram", repeats=8, **corpora):
    prepared = materials(**corpora)
    proxy = Proxy(prepared, model)
    return [proxy.scores(each, budget, range(repeats)) for each in prepared.sets.values()]
