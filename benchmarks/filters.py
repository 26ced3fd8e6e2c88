"""What the filters keep and, where NeMo Curator is installed, how closely they follow it."""

import gzip
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchmarks.curator_reference import stock_heuristics, wikitext_verdicts
from benchmarks.data import arguments, read_texts
from techpulse_curation.core import Batch, Section
from techpulse_curation.core.crawl import Crawl
from techpulse_curation.engine.runner import Runner
from techpulse_curation.engine.workers import Workers
from techpulse_curation.pipelines.settings import read_settings
from techpulse_curation.store import KEPT, Storage
from techpulse_curation.text.pipeline import TEXT as PIPELINE
from techpulse_curation.text.schema import TEXT
from techpulse_curation.text.signals import measure
from techpulse_curation_tests.support import assets_until, job, recipe_of

_SHARD_DOCUMENTS = 1500


def distinct_texts(data: Path, name: str) -> list[str]:
    return list(dict.fromkeys(read_texts(data, name)))


def technical_posts(data: Path) -> list[str]:
    return [text for text in distinct_texts(data, "text/rust-blog") if "```" in text and len(text.split()) >= 300]


def shards_of(texts: list[str]) -> list[pa.Table]:
    rows = [{"id": str(index), "crawl": "bench", "language": "en", "text": text} for index, text in enumerate(texts)]
    starts = range(0, len(rows), _SHARD_DOCUMENTS)
    return [pa.Table.from_pylist(rows[start : start + _SHARD_DOCUMENTS], TEXT) for start in starts]


def outcomes(shards: list[pa.Table], recipe: Section) -> NDArray[np.bool_]:
    filtered = job("filtered", Storage.at("unused"), **dict(recipe))
    batches = [reduce(lambda batch, step: step.apply(batch), filtered.steps[:-1], Batch(shard)) for shard in shards]
    ledgers = [batch.ledger("filtered", filtered.rules()) for batch in batches]
    return np.asarray(pa.concat_tables(ledgers)["outcome"]) == KEPT


def kept_share(texts: list[str], recipe: Section) -> float:
    return float(outcomes(shards_of(texts), recipe).mean())


def wikitext_agreement(data: Path) -> NDArray[np.bool_]:
    """For each line that is not blank, whether the preset's first four assets and Curator give the same verdict."""
    file = data.resolve() / "text/wikitext2-test.txt.gz"
    crawl = Crawl(PIPELINE, key="bench", inputs=(str(file),), settings=read_settings("wikitext"))
    with TemporaryDirectory() as folder, Workers(1) as workers:
        store = Storage.at(folder)
        raw, *_, last = [Runner(workers).run(crawl.job(asset, store)).manifest for asset in assets_until("filtered")]
        kept_ids = {each for table in store.documents(last) for each in table["id"].to_pylist()}
        rows = [row for table in store.ledgers(raw) for row in table.to_pylist()]
    kept = {row["position"] for row in rows if row["id"] in kept_ids}
    with gzip.open(file, "rt", encoding="utf-8") as stream:
        lines = {f"line {number}": line.rstrip("\n") for number, line in enumerate(stream, 1) if line.strip()}
    return np.array([position in kept for position in lines]) == wikitext_verdicts(list(lines.values()))


def print_kept(data: Path) -> None:
    sets = {"rust-blog, with code and 300 words": technical_posts(data)}
    sets |= {name: distinct_texts(data, name) for name in ("text/c4", "labelled/bbc")}
    for name, texts in sets.items():
        for preset in ("techpulse", "fineweb"):
            kept = kept_share(texts, recipe_of(read_settings(preset)).filtered)
            print(f"{preset} keeps {kept:.1%} of {len(texts)} in {name}")


def print_comparison(data: Path, news: list[str]) -> None:
    heuristics, sample = stock_heuristics(), news[::100]
    texts = [
        text for text in sample + distinct_texts(data, "text/c4") + technical_posts(data) if len(text.split()) >= 50
    ]
    signals = measure(pa.array(texts), judge_code=True)
    print(f"{f'on {len(texts)} documents':32} same score  same verdict")
    for each in heuristics:
        ours, theirs = each.our_scores(signals), each.their_scores(texts)
        verdicts = each.verdicts(ours) == each.verdicts(theirs)
        print(f"{each.signal:32} {np.isclose(ours, theirs).mean():10.1%} {verdicts.mean():13.1%}")
    agreement = wikitext_agreement(data)
    print(f"wikitext preset: {agreement.sum()} of {len(agreement)} verdicts agree")


def main() -> None:
    data = arguments(__doc__).parse_args().data
    print_kept(data)
    news = distinct_texts(data, "text/technews")
    if find_spec("nemo_curator"):
        print_comparison(data, news)
    else:
        print("Install the `curator` extra for the comparison with NeMo Curator.")


if __name__ == "__main__":
    main()
