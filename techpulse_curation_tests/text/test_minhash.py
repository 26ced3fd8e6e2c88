import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from techpulse_curation.dedup.minhash.cpu import jaccard, shingle_set, sketch
from techpulse_curation.dedup.minhash.scheme import HASHES, MULTIPLIER, SEED, hash_functions
from techpulse_curation.store.buffers import utf8_buffers
from techpulse_curation_tests.text.deduped import reference

TRICKY = st.text(alphabet="abAB1_ .-\n\0éÉİıßΣσςǅ²中文か。กิह्😀\ufe0f\U00020000\U0010ffff", max_size=60)


def sketch_of(*texts):
    return sketch(*utf8_buffers(pa.array(texts, pa.string())))


def hash_of(numbers):
    state = SEED
    for number in numbers:
        state = (state ^ number) * MULTIPLIER % 2**64
    return state >> 32


def same_pattern(first, second):
    return len(first) == len(second) and len(set(first)) == len(set(second)) == len(
        set(zip(first, second, strict=True))
    )


@given(st.lists(TRICKY | st.text(max_size=30), max_size=5))
@example(["a", "", "b c", "a中b中", "ΟΔΟΣ οδος", "İstanbul istanbul"])
def test_words_are_the_documented_ones(texts):
    found = sketch_of(*texts)
    assert np.diff(found.offsets).tolist() == [len(reference.words(text)) for text in texts]
    assert same_pattern(found.words.tolist(), [word for text in texts for word in reference.words(text)])


def test_every_character_is_treated_as_documented():
    text = " ".join(f"x{chr(point)}" for point in range(0x33000) if not 0xD800 <= point < 0xE000)
    assert len(sketch_of(text).words) == len(reference.words(text))


@given(TRICKY, TRICKY, TRICKY)
def test_jaccard_is_the_true_one(shared, left, right):
    texts = [f"a b a b a {shared} {ending}" for ending in (left, right)]
    first, second = (shingle_set(sketch_of(text).words) for text in texts)
    assert jaccard(first, second) == reference.similarity(*texts)


def test_a_signature_follows_the_scheme_whatever_its_neighbours():
    text = reference.prose(1, 40)
    words = [hash_of(map(ord, word)) for word in text.split()]
    shingles = [hash_of(words[start : start + 5]) for start in range(len(words) - 4)]
    expected = [
        min((int(factor) * shingle + int(term)) % 2**32 for shingle in shingles) % 2**16
        for factor, term in zip(*hash_functions(), strict=True)
    ]
    assert sketch_of("before it", text, reference.prose(2)).signatures[1].tolist() == expected


def test_agreement_estimates_similarity_as_independent_hashes_would():
    texts = [
        reference.passage(start + shift, start + shift + 184) for start in range(0, 99_000, 250) for shift in (0, 20)
    ]
    signatures = sketch_of(*texts).signatures
    agreement = (signatures[::2] == signatures[1::2]).mean(axis=1)
    assert agreement.mean() == pytest.approx(0.8, abs=0.006)
    assert agreement.std() == pytest.approx((0.8 * 0.2 / HASHES) ** 0.5, rel=0.15)
