"""Long columns are worked on in blocks, and wide tables in groups. Neither changes a result."""

import multiprocessing

import numpy as np
import pytest

import binrules
from binrules.parallel import map_columns
from binrules.scoring.columns import BLOCK_ROWS
from binrules.spec import from_dict


def numeric(name, cut, low, high):
    return {
        "name": name,
        "kind": "numeric",
        "bins": [{"upto": cut} | low, high],
        "missing": {"as_bin": 1},
    }


def test_a_rare_second_level_within_a_segment_is_matched_in_every_block():
    rare = {"split": numeric("b", 0.5, {"points": 1}, {"points": 2})}
    segments = [
        {"name": "low", "when": "c < 0.5", "features": [numeric("a", 0.05, rare, {"points": 3})]},
        {"name": "high", "features": [numeric("a", 0.7, {"points": 4}, {"points": 5})]},
    ]
    spec = from_dict({"format": 2, "name": "blocks", "segments": segments})
    a, b, c = np.random.default_rng(0).random((3, 2 * BLOCK_ROWS + 5))
    low = np.where(a <= 0.05, np.where(b <= 0.5, 1, 2), 3)
    expected = np.where(c < 0.5, low, np.where(a <= 0.7, 4, 5))
    assert np.array_equal(binrules.score(spec, {"a": a, "b": b, "c": c}), expected)


@pytest.mark.parametrize("most", [127, 128, 2**15 - 1, 2**15])
def test_whole_points_add_up_at_the_limits_of_narrow_integers(most):
    features = [numeric(name, 0.5, {"points": -50}, {"points": 50}) for name in "ab"]
    a, b = np.random.default_rng(0).random((2, 2 * BLOCK_ROWS))
    for base in (most - 100, 99 - most):
        spec = from_dict({"format": 2, "name": "blocks", "base_points": base, "features": features})
        expected = base + np.where(a <= 0.5, -50, 50) + np.where(b <= 0.5, -50, 50)
        assert np.array_equal(binrules.score(spec, {"a": a, "b": b}), expected)


def test_many_columns_come_back_in_order():
    assert list(map_columns(str, range(1_001), rows=10**6)) == list(map(str, range(1_001)))


def sums_of_sums():
    def inner(size):
        return sum(map_columns(abs, range(size), rows=10**6))

    return list(map_columns(inner, [3, 4, 5] * 4, rows=10**6))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_threads_that_are_kept_serve_nested_work_an_error_and_a_forked_process():
    with pytest.raises(ZeroDivisionError):
        list(map_columns(lambda each: 1 / each, range(50), rows=10**6))
    assert sums_of_sums() == [3, 6, 10] * 4
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(sums_of_sums).get(timeout=60) == [3, 6, 10] * 4
