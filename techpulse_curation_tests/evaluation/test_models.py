from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from techpulse_curation.lineage.evaluation.vocabulary import SubwordVocabulary
from techpulse_curation.models.ngram import DISCOUNT, ORDER, NgramModel
from techpulse_curation_tests.evaluation.language import TARGET, scores, texts

SIZE = 5
TOKENS = st.lists(st.integers(0, SIZE - 1), min_size=1, max_size=40)


def ids(tokens):
    return np.array(tokens, np.uint16)


def grams(tokens):
    padded = [0] * (ORDER - 1) + tokens
    return [tuple(padded[start : start + ORDER]) for start in range(len(tokens))]


def kneser_ney(gram, counts):
    """As in Chen and Goodman, one n-gram at a time."""
    if not gram:
        return 1 / SIZE
    lower = kneser_ney(gram[1:], Counter(each[1:] for each in counts))
    following = [count for each, count in counts.items() if each[:-1] == gram[:-1]]
    if not following:
        return lower
    return (max(counts[gram] - DISCOUNT, 0) + DISCOUNT * len(following) * lower) / sum(following)


@given(TOKENS, TOKENS)
def test_the_ngram_model_is_the_textbooks(training, target):
    expected = [kneser_ney(gram, Counter(grams(training))) for gram in grams(target)]
    model = NgramModel(ids(target), SIZE)
    assert model.probabilities(ids(training)) == pytest.approx(expected)
    assert model.bits(ids(training)) == pytest.approx(-np.log2(expected).sum())


@given(TOKENS, TOKENS)
def test_its_probabilities_add_up_to_one(training, context):
    chances = [NgramModel(ids([*context, last]), SIZE).probabilities(ids(training))[-1] for last in range(SIZE)]
    assert sum(chances) == pytest.approx(1)


def test_it_tells_apart_the_highest_ids():
    cycle = ids([65535, 65534, 32767, 1] * 50)
    assert NgramModel(cycle, 2**16).probabilities(cycle)[ORDER:].min() > 0.95


@pytest.mark.parametrize(
    "target", [TARGET, ["a"], ["数据中心的芯片" * 900], ["".join(map(chr, range(0x4E00, 0x9000)))]]
)
def test_the_vocabulary_loses_nothing_of_any_text(target):
    vocabulary, written = SubwordVocabulary(target), ["Zoë's 数据 🙂 x=1;", "", target[0], "b"]
    encoded = vocabulary.encode(pa.array(written))
    assert [vocabulary._pieces.decode(each.tolist()) for each in encoded] == written
    assert len(vocabulary) < 2**16


@pytest.mark.models
def test_the_transformer_learns_the_same_each_time_and_prefers_the_targets_language():
    import torch

    state, corpora = torch.get_rng_state(), {"ours": texts(400), "other": texts(400, language="other")}
    ours, other = scores(60_000, "transformer", 3, **corpora)
    assert (ours - other).effect().verdict == "better"
    assert scores(60_000, "transformer", 1, ours=texts(400))[0].values[0] == ours.values[0]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.models
@pytest.mark.parametrize("length", [1, 63, 64, 65, 200])
def test_the_transformers_probabilities_add_up_to_one(length):
    """So it scores each token once, and without seeing it."""
    from techpulse_curation.models.transformer import TransformerModel

    training, context = ids([1, 2, 0] * 400), [1, 2, 0] * 70
    whole = [TransformerModel(ids([*context[:length], last]), 3, "cpu").bits(training, 0) for last in range(3)]
    before = TransformerModel(ids(context[:length]), 3, "cpu").bits(training, 0)
    assert sum(2 ** (before - each) for each in whole) == pytest.approx(1, abs=1e-3)


@pytest.mark.gpu
def test_the_transformer_scores_about_the_same_on_a_gpu():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs an NVIDIA card")
    from techpulse_curation.models.transformer import TransformerModel

    tokens = np.random.default_rng(0).zipf(2, 20_000).clip(max=99).astype(np.uint16)
    on_cpu, on_gpu = (TransformerModel(tokens[:2000], 100, each).bits(tokens[2000:], 0) for each in ("cpu", "cuda"))
    assert on_gpu == pytest.approx(on_cpu, rel=0.02)
