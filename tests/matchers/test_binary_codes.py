import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biogui.matchers.binary_codes import BinaryCodes, build_queries


def compute_expected_agreements(codes, queries):
    bits = np.unpackbits(codes, axis=1)[:, queries]
    return (bits != np.arange(queries.shape[1]) % 2).mean(axis=2).max(axis=1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 700), min_size=1, max_size=4), st.sampled_from([32, 96, 2016]), st.integers(0, 2**32))
def test_agreements_equal_their_definition_after_appending_and_removing(batch_sizes, query_length, seed):
    rng = np.random.default_rng(seed)
    store, expected_codes = BinaryCodes.create_empty(11, 1), np.empty((0, 11), np.uint8)
    queries = rng.integers(88, size=(3, query_length), dtype=np.int32)
    for batch_size in batch_sizes:
        codes = rng.integers(256, size=(batch_size, 11), dtype=np.uint8)
        retained = np.flatnonzero(rng.random(len(expected_codes)) < 0.8)
        store = store.retain_codes(retained).append_codes(codes)
        expected_codes = np.vstack([expected_codes[retained], codes])
        assert store.measure_agreements(queries) == pytest.approx(compute_expected_agreements(expected_codes, queries))


def test_query_agrees_fully_with_the_signs_that_it_was_built_from():
    values = np.random.default_rng(0).normal(size=(1, 4096))
    codes = np.packbits(np.vstack([values > 0, values < 0, np.zeros((1, 4096), bool)]), axis=1)
    store = BinaryCodes.create_empty(512, 3).append_codes(codes)
    assert store.measure_agreements(build_queries(values, 2016)).tolist() == [1, 0, 0.5]


def test_earlier_instance_does_not_see_appended_codes():
    earlier = BinaryCodes.create_empty(4, 8).append_codes(np.array([[0xAA] * 4], np.uint8))
    earlier.append_codes(np.full((3, 4), 255, np.uint8))
    assert earlier.measure_agreements(np.arange(32, dtype=np.int32)[None]).tolist() == [1]


def test_removed_code_is_overwritten():
    store = BinaryCodes.create_empty(4, 2).append_codes(np.array([[0] * 4, [255] * 4], np.uint8))
    assert store.blocks.any()
    assert not store.retain_codes(np.array([0])).blocks.any()


@pytest.mark.parametrize("positions", [range(1, 33), range(-1, 31), range(30), [0] * 2048])
def test_invalid_query_is_refused(positions):
    store = BinaryCodes.create_empty(4, 1).append_codes(np.zeros((1, 4), np.uint8))
    with pytest.raises(ValueError, match="query"):
        store.measure_agreements(np.array([positions], np.int32))
