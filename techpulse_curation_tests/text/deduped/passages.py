"""The documented removal of passages by brute force, and texts that are full of repeats."""

import re
import unicodedata

from techpulse_curation_tests.text.deduped.reference import UNSPACED

CODE = re.compile(r"^```\n.*?\n```$|^    [^\n]*", re.M | re.S)
_MARKS = re.compile(r"^(?:> |- |#+ |\d\. )", re.M)


def words(text):
    """With a None for each code block."""
    found = []
    for prose in CODE.split(unicodedata.normalize("NFC", text)):
        tokens = re.sub(r"[^\w\s]", "", _MARKS.sub("", prose)).lower()
        found += [*re.findall(rf"[{UNSPACED}]|[^\s{UNSPACED}]+", tokens), None]
    return found[:-1]


def runs(sequence):
    windows = ((start, tuple(sequence[start : start + 50])) for start in range(len(sequence) - 49))
    return [(start, window) for start, window in windows if None not in window]


class Reference:
    """Is given the documents in order of priority."""

    def __init__(self):
        self.held = {}

    def admit(self, name, text, *, cuts=True):
        """The words that stay, and for each run that goes, the documents that hold it."""
        own = words(text)
        repeats = [(start, self.held[run]) for start, run in runs(own) if cuts and run in self.held]
        gone = {place for start, _ in repeats for place in range(start, start + 50)}
        holders = [set(each) for _, each in repeats]
        for _, run in runs([None if place in gone else word for place, word in enumerate(own)]):
            self.held.setdefault(run, set()).add(name)
        return [word for place, word in enumerate(own) if place not in gone], holders


def scrapbook(choose):
    """Overlapping stretches of one endless text, and now and then a stutter, with every kind of break between words."""
    tokens = []
    for _ in range(choose.randint(1, 4)):
        start, length = choose.randrange(150), choose.choice([1, 20, 49, 50, 51, 70, 120])
        period = choose.choice([1, 3, 1000, 1000, 1000, 1000])
        start = 0 if period < 1000 else start
        tokens += [f"{'wé새'[number % 3]}{number}" for number in (start + place % period for place in range(length))]
        tokens += [f"own{choose.randrange(10**9)}"] * choose.randrange(2)
    gaps = [" "] * 300 + [", ", ". ", "  ", " — ", "\n", "\n\n", "\n\n## ", "\n\n> ", "\r\n", " | ", "\u00a0"] * 2
    gaps += ["\n\n```\nw3 é4  \n\n새5\n```\n\n", "\n\n    w0 = é1\n\n"]
    text = tokens[0] + "".join(choose.choice(gaps) + token for token in tokens[1:])
    return choose.choice([str, str, str.upper, lambda each: unicodedata.normalize("NFD", each)])(text)
