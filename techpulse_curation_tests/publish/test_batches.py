from itertools import islice

import numpy as np
import pytest

from techpulse_curation.publish.batches import TokenBatches
from techpulse_curation.publish.megatron import MegatronIndex


def write_counting(folder, sizes, first=0, dtype="<u2"):
    """Files whose tokens count upwards, so that a window shows where it came from."""
    tokens = np.arange(first, first + sum(sizes), dtype=dtype)
    for number, part in enumerate(np.split(tokens, np.cumsum(sizes)[:-1])):
        part.tofile(folder / f"train-{number:05}.bin")
        (folder / f"train-{number:05}.idx").write_bytes(MegatronIndex(part.dtype, np.array([len(part)])).dump())


@pytest.mark.parametrize(("first", "dtype"), [(65_000, "<u2"), (100_000, "<i4")])
def test_windows_start_anywhere_and_run_across_files(tmp_path, first, dtype):
    write_counting(tmp_path, [9, 2, 1, 8], first, dtype)
    x, y = next(TokenBatches(tmp_path, batch_size=300, context=6))
    assert (x.shape, x.dtype, y.dtype) == ((300, 6), np.int64, np.int64)
    assert (x == x[:, :1] + np.arange(6)).all()
    assert (y == x + 1).all()
    assert set(x[:, 0] - first) == set(range(14))


def test_the_seed_decides_the_batches(tmp_path):
    write_counting(tmp_path, [5000])
    first, again, other = (np.array(list(islice(TokenBatches(tmp_path, seed=seed), 3))) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert not np.array_equal(first[0], first[1])


def test_a_missing_short_or_cut_off_split_is_named(tmp_path):
    write_counting(tmp_path, [10])
    with pytest.raises(FileNotFoundError, match=r"blended\.tokenizer"):
        TokenBatches(tmp_path, "validation")
    with pytest.raises(ValueError, match="too few"):
        TokenBatches(tmp_path, context=10)
    (tmp_path / "train-00000.bin").write_bytes(bytes(18))
    with pytest.raises(ValueError, match="size that its index states"):
        TokenBatches(tmp_path, context=2)
