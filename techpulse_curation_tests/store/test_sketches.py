import hashlib
import random

import pyarrow as pa
import pytest

from techpulse_curation.store.sketches import as_rows, similarities, sketches

TEXT = "The café's new router has a flaw that lets anyone on the network read its settings, in 3 steps. 路由器有漏洞"


def sketch_of(text):
    (found,) = sketches(pa.table({"text": pa.array([text], pa.string())}), [[]])
    return min(found, default=None)


def similarity(one, other):
    first, second = sketch_of(one), sketch_of(other)
    return similarities(first, as_rows([second]))[0]


def test_stored_sketches_stay_valid():
    sketch = sketch_of(TEXT)
    assert (len(sketch), hashlib.sha256(sketch).hexdigest()[:16]) == (64, "76dcafbb89c051e4")


def test_case_spacing_and_markup_make_no_difference():
    assert similarity(TEXT, "## " + TEXT.upper().replace(" ", "\n* ").replace("'", "’")) == 1


def test_a_few_words_have_no_sketch():
    assert [sketch_of(text) for text in ("Page not found. Go to the home page.", "", None)] == [None] * 3


@pytest.mark.parametrize("seed", range(20))
def test_it_estimates_the_jaccard_index(seed):
    chance = random.Random(seed)
    words = [f"w{chance.randrange(10**6)}" for _ in range(chance.choice((30, 300, 3000)))]
    other = [*words[: chance.randrange(15, len(words))], "x", "y"]
    first, second = ({tuple(each[n : n + 5]) for n in range(len(each) - 4)} for each in (words, other))
    jaccard = len(first & second) / len(first | second)
    assert similarity(" ".join(words), " ".join(other)) == pytest.approx(jaccard, abs=0.12)
