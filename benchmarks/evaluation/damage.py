"""Spoils a share of a clean corpus on purpose. Every result is about as large as the clean one."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks.data import read_rows
from benchmarks.evaluation.corpora import TECHNOLOGY

Damage = Callable[[Sequence[str], float], list[str]]

_SITES = 20
_MOST_COPIED = 0.05
_NOT_OFF_TOPIC = (*TECHNOLOGY, "Science & Tech.")


def damages(data: Path) -> dict[str, Damage]:
    chance = random.Random(0)
    pages = (LexborHTMLParser(row["html"]).css_first("nav") for row in read_rows(data, "html/articles"))
    bars = (each.text(separator=" ").split() for each in pages if each)
    menus = list({tuple(words): words for words in bars if len(words) >= 50}.values())[:_SITES]
    others = [row["text"] for row in read_rows(data, "labelled/web-topics") if row["label"] not in _NOT_OFF_TOPIC]
    chance.shuffle(others)

    def shuffled(text: str) -> str:
        return " ".join(chance.sample(words := text.split(), len(words)))

    def with_menu(text: str, share: float) -> str:
        words, menu = text.split(), cycle(chance.choice(menus))
        count = round(len(words) * share)
        return " ".join([*(next(menu) for _ in range(count)), *words[count:]])

    return {
        "duplicates": lambda texts, share: _mixed(texts, share, cycle(texts[: int(len(texts) * _MOST_COPIED)])),
        "menus": lambda texts, share: [with_menu(text, share) for text in texts],
        "shuffled words": lambda texts, share: _mixed(texts, share, map(shuffled, reversed(texts))),
        "off-topic text": lambda texts, share: _mixed(texts, share, others),
    }


def up_to(texts: Iterable[str], characters: float) -> Iterator[str]:
    for text in texts:
        if characters <= 0:
            return
        yield text
        characters -= len(text)


def _mixed(texts: Sequence[str], share: float, bad: Iterable[str]) -> list[str]:
    size = sum(map(len, texts))
    return [*up_to(texts, size * (1 - share)), *up_to(bad, size * share)]
