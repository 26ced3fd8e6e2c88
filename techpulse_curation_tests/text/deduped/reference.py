"""The documented similarity in plain Python, and texts with a known one."""

import random
import re

from techpulse_curation.models.tokens import vocabulary

WORDS = [word for word in vocabulary()[3000:20000] if word.isascii() and word.isalpha()]
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def words(text):
    return re.findall(rf"[^\W{UNSPACED}]+|\w", text.replace("İ", "i").lower().replace("ς", "σ"))


def shingles(text):
    found = words(text)
    return {tuple(found[start : start + 5]) for start in range(len(found) - 4)}


def similarity(first, second):
    a, b = shingles(first), shingles(second)
    return len(a & b) / len(a | b) if a and b else 0.0


def prose(seed, length=200):
    """A text that shares no 5-gram with that of any other seed."""
    return " ".join(f"w{number}" for number in random.Random(seed).choices(range(10**6), k=length))


def passage(start, stop):
    """A stretch of one endless text, so that two stretches overlap by a known amount."""
    return " ".join(f"p{number:05}" for number in range(start, stop))


def topic(seed, length=60):
    return random.Random(seed).sample(WORDS, length)


def shuffled(words, seed=0):
    """The same meaning to a static model, and hardly a 5-gram in common."""
    return " ".join(random.Random(seed).sample(words, len(words)))
