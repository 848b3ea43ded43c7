import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biogui.matchers.hamming import BLOCK_WORDS, compute_elastic_agreements, find_best_rotations


def generate_words(seed, *shape):
    return np.random.default_rng(seed).integers(0, 2**64, shape, dtype=np.uint64)


def compute_naive_agreement(first, second):
    (code, mask), (other_code, other_mask) = (
        np.unpackbits(words.view(np.uint8)).reshape(2, -1).astype(bool) for words in (first, second)
    )
    equal = (code == other_code)[mask & other_mask]
    return (equal.sum() - (~equal).sum()) / np.sqrt(equal.size)


@given(seed=st.integers(0, 10**6), blocks=st.integers(1, 4), start=st.integers(0, 9), rotation_count=st.integers(1, 5))
def test_packed_comparison_equals_bitwise_comparison(seed, blocks, start, rotation_count):
    length = 2 * blocks * BLOCK_WORDS
    probes, gallery = generate_words(seed, rotation_count, length), generate_words(seed + 1, 4, start + length + 3)
    expected = np.array(
        [[compute_naive_agreement(probe, row[start : start + length]) for probe in probes] for row in gallery]
    )

    best, best_indices = find_best_rotations(probes, gallery, start)

    assert best == pytest.approx(expected.max(axis=1), abs=1e-4)
    assert expected[np.arange(4), best_indices] == pytest.approx(best, abs=1e-4)
    rigid = compute_elastic_agreements(probes[None], gallery, start, best_indices, np.zeros((1, 1), np.float32))
    assert rigid == pytest.approx(best, abs=1e-4)


def test_codes_with_no_bit_in_common_neither_agree_nor_disagree():
    probe = generate_words(0, 1, 2 * BLOCK_WORDS)
    stored = np.hstack([probe[:, :BLOCK_WORDS], ~probe[:, BLOCK_WORDS:]])
    assert find_best_rotations(probe, stored, 0)[0] == [0]


def test_each_block_selects_its_shift_and_subtracts_cost():
    probes = generate_words(0, 2, 3, 4 * BLOCK_WORDS)
    probes[..., 2 * BLOCK_WORDS :] = 2**64 - 1
    stored = np.concatenate([probes[0, 1, :BLOCK_WORDS], probes[1, 2, BLOCK_WORDS:]])[None]
    costs = np.array([[1, 0, 1], [2, 1, 2]], np.float32)
    bits = 64 * BLOCK_WORDS

    (agreement,) = compute_elastic_agreements(probes, stored, 0, np.array([1]), costs)

    assert agreement == pytest.approx((2 * bits - 2 * bits**0.5) / (2 * bits) ** 0.5)


@pytest.mark.parametrize(("length", "start"), [(2 * BLOCK_WORDS, 1), (2 * BLOCK_WORDS, -1), (BLOCK_WORDS, 0)])
def test_codes_that_do_not_fit_are_refused_rather_than_read_out_of_bounds(length, start):
    with pytest.raises(ValueError, match="do not fit"):
        find_best_rotations(generate_words(0, 1, length), generate_words(1, 2, 2 * BLOCK_WORDS), start)
