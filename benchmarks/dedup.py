"""Deduplication on real text: recall beside datatrove, signature speed beside rensa, and both errors by meaning."""

import random
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.data import arguments, read_rows, read_texts
from benchmarks.dedup_runs import deduplicate, store_crawl, survivors_of
from benchmarks.timing import with_cpu_seconds
from techpulse_curation.dedup.minhash.cpu import sketch
from techpulse_curation.dedup.minhash.scheme import HASHES, UNSPACED
from techpulse_curation.models.embeddings import embed
from techpulse_curation.store import Storage
from techpulse_curation.store.buffers import utf8_buffers
from techpulse_curation.text.embedding import EmbeddingModel, EmbeddingSettings

_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED)
WORD = re.compile(rf"[^\W{_UNSPACED}]+|\w")
SEMANTIC_THRESHOLDS = (0.90, 0.92, 0.93, 0.94, 0.95, 0.96)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
ARTICLES_TO_REVISE = 50

Pairs = list[tuple[str, str]]


def shingles(text: str) -> set[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return set(zip(*(words[start:] for start in range(5)), strict=False))


def jaccard(first: set[Any], second: set[Any]) -> float:
    return len(first & second) / len(first | second)


def drops(texts: Sequence[str], **recipe: Any) -> dict[int, int]:
    with TemporaryDirectory() as folder:
        store = Storage.at(folder)
        store_crawl(store, "crawl", len(texts), lambda rows: texts[rows.start : rows.stop], shard_rows=1500)
        return survivors_of(store, deduplicate(store, "crawl", **recipe))


def plant(text: str, target: float, choose: random.Random) -> str | None:
    """`text` with random words replaced, at a similarity from `target` to 0.01 above it, if the edits land there."""
    original, words = shingles(text), text.split()
    distance = 1 - target
    while distance > 0:
        for place in choose.sample(range(len(words)), max(1, int(distance * len(original) / 12))):
            words[place] = choose.choice(words)
        similarity = jaccard(original, shingles(" ".join(words)))
        distance = similarity - target - 0.01
    return " ".join(words) if similarity >= target else None


def datatrove_matcher() -> Callable[[str, str], bool]:
    """Whether two texts share one of datatrove's buckets, which is all that it asks before it drops one."""
    from datatrove.pipeline.dedup import MinhashDedupSignature

    with TemporaryDirectory() as unused:
        step = MinhashDedupSignature(unused)

    def buckets(text: str) -> np.ndarray:
        return np.array(step.get_signature(step.get_shingles(text)))

    return lambda first, second: bool((buckets(first) == buckets(second)).all(axis=1).any())


def recall(data: Path) -> None:
    sources = [
        text for text in read_texts(data, "labelled/bbc") + read_texts(data, "text/c4") if 1500 < len(text) < 6000
    ]
    related = drops(sources, threshold=0.3)
    sources = [text for row, text in enumerate(sources) if row not in related]
    datatrove_matches, choose = datatrove_matcher(), random.Random(0)
    print("similarity  pairs  dropped here  by datatrove")
    for target in (0.85, 0.80, 0.78, 0.70):
        pairs = [(text, copy) for text in sources if (copy := plant(text, target, choose))]
        ours = len(drops([text for pair in pairs for text in pair])) / len(pairs)
        theirs = np.mean([datatrove_matches(*pair) for pair in pairs])
        print(f"{target:10.2f}  {len(pairs):5}  {ours:12.3f}  {theirs:12.3f}")


def speed(data: Path) -> None:
    from rensa import RMinHash

    texts = read_texts(data, "text/technews")
    batches = [pa.array(texts[start : start + 1500]) for start in range(0, len(texts), 1500)]
    megabytes = sum(batch.nbytes for batch in batches) / 1e6

    def grams(text: str) -> list[str]:
        words = text.lower().split()
        return list(map(" ".join, zip(*(words[start:] for start in range(5)), strict=False)))

    def sign_with_rensa(tokens: list[str]) -> object:
        signature = RMinHash(HASHES, 0)
        signature.update(tokens)
        return signature.digest()

    sketch(*utf8_buffers(batches[0]))
    _, ours = with_cpu_seconds(lambda: [sketch(*utf8_buffers(batch)).signatures for batch in batches])
    _, theirs = with_cpu_seconds(lambda: [sign_with_rensa(grams(text)) for text in texts])
    print(f"signatures: {megabytes / ours:.0f} MB per CPU second; rensa {megabytes / theirs:.0f}; {theirs / ours:.1f}x")

    with TemporaryDirectory() as folder:
        store = Storage.at(folder)
        store_crawl(store, "crawl", len(texts), lambda rows: texts[rows.start : rows.stop], shard_rows=1500)
        manifest = deduplicate(store, "crawl")
        pairs = [(texts[row], texts[survivor]) for row, survivor in survivors_of(store, manifest).items()]
    least = min(jaccard(shingles(first), shingles(second)) for first, second in pairs if first != second)
    segment = sum(file.size for shard in manifest.shards for file in shard.attachments) / manifest.tally.bytes_out
    print(manifest.tally.reasons)
    print(f"least true similarity of a drop {least:.4f}; the segment is {segment:.0%} of the kept text")


def meaning(data: Path) -> None:
    answers = read_rows(data, "labelled/rewrites")
    vectors = embed(pa.array([row["text"] for row in answers]))
    sources = {row["task"]: vector for row, vector in zip(answers, vectors, strict=True) if row["label"] == "orig"}
    cosines = np.array([vector @ sources[row["task"]] for row, vector in zip(answers, vectors, strict=True)])
    labels = np.array([row["label"] for row in answers])
    derived, independent = cosines[np.isin(labels, ["cut", "light", "heavy"])], cosines[labels == "non"]

    # BBC's own revisions of a story are told by their wording, which the embeddings do not see.
    articles = list(dict.fromkeys(read_texts(data, "labelled/bbc")))
    sets = list(map(shingles, articles))
    related = drops(articles, threshold=0.3)
    revisions = [(row, other) for row, other in related.items() if jaccard(sets[row], sets[other]) < 0.8]

    print(f"{len(derived)} derived and {len(independent)} independent answers")
    print(f"{len(revisions)} revised articles that near-duplicate search leaves, among {len(articles)}")
    print("cosine  derived missed  independent flagged  revised missed  distinct dropped  overlapping dropped")
    for threshold in SEMANTIC_THRESHOLDS:
        gone = drops(articles, semantic=True, semantic_threshold=threshold)
        missed = sum(row not in gone and other not in gone for row, other in revisions)
        overlaps = [jaccard(sets[row], sets[other]) for row, other in gone.items()]
        distinct, overlapping = np.histogram(overlaps, [0, 0.1, 0.3, 1])[0][:2]
        print(
            f"{threshold:6.2f}  {sum(derived < threshold):14}  {sum(independent >= threshold):19}  "
            f"{missed:14}  {distinct:16}  {overlapping:19}"
        )


def generated_revisions(articles: Sequence[str]) -> dict[str, Pairs]:
    choose = random.Random(0)

    def shortened(text: str) -> str:
        sentences = SENTENCE_END.split(text)
        gone = choose.sample(range(len(sentences)), len(sentences) // 4)
        return " ".join(sentence for number, sentence in enumerate(sentences) if number not in gone)

    chosen = choose.sample([text for text in articles if len(text) > 1500], ARTICLES_TO_REVISE)
    return {
        "French, words replaced": [(text, copy) for text in chosen if (copy := plant(text, 0.5, choose))],
        "French, sentences removed": [(text, shortened(text)) for text in chosen],
    }


def english_pairs(data: Path) -> dict[str, Pairs]:
    """Of BBC's distinct articles, only those that the built-in embeddings find alike, since a model is slow."""
    answers = read_rows(data, "labelled/rewrites")
    sources = {row["task"]: row["text"] for row in answers if row["label"] == "orig"}
    articles = list(dict.fromkeys(read_texts(data, "labelled/bbc")))

    def answered(*labels: str) -> Pairs:
        return [(sources[row["task"]], row["text"]) for row in answers if row["label"] in labels]

    def overlapping_less(bound: float, **recipe: Any) -> Pairs:
        pairs = ((articles[row], articles[other]) for row, other in drops(articles, **recipe).items())
        return [pair for pair in pairs if jaccard(*map(shingles, pair)) < bound]

    return {
        "English, revised articles": overlapping_less(0.8, threshold=0.3),
        "English, rewrites": answered("cut", "light", "heavy"),
        "English, independent answers": answered("non"),
        "English, distinct but alike": overlapping_less(0.1, semantic=True, semantic_threshold=0.9),
    }


def meaning_to_a_model(location: str, data: Path) -> None:
    model = EmbeddingModel.named_in(EmbeddingSettings(embedding_model=location), "cpu")
    french = list(dict.fromkeys(read_texts(data, "labelled/news-french")))
    kinds = generated_revisions(french) | english_pairs(data)
    texts = list(dict.fromkeys([*french, *(text for pairs in kinds.values() for pair in pairs for text in pair)]))
    model.embed(pa.array(texts[:1]))
    vectors, seconds = with_cpu_seconds(lambda: model.embed(pa.array(texts)))
    print(f"{len(texts) / seconds:.1f} documents per CPU second")

    by_text = dict(zip(texts, vectors, strict=True))
    cosines = {kind: np.array([by_text[a] @ by_text[b] for a, b in pairs]) for kind, pairs in kinds.items()}
    distinct = vectors[: len(french)]
    cosines["French, distinct articles"] = np.tril(distinct @ distinct.T, k=-1).max(axis=1)
    print(f"{'found at a cosine of':30}  of", *(f"{each:5.2f}" for each in SEMANTIC_THRESHOLDS), " highest")
    for kind, found in cosines.items():
        counts = (f"{sum(found >= threshold):5}" for threshold in SEMANTIC_THRESHOLDS)
        print(f"{kind:30} {len(found):3}", *counts, f"{found.max():8.3f}")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {part.__name__: part for part in (recall, speed, meaning)}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--embedding-model", help="for `meaning`, in place of the built-in embeddings")
    options = parser.parse_args()
    if options.embedding_model:
        parts["meaning"] = partial(meaning_to_a_model, options.embedding_model)
    for name in [options.only] if options.only else parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
