"""The quick ways to sort, group and add give the plain ways' results, whatever the values."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binrules.data.counts.sorting import factorize, stable_order, sum_by_cell

NEIGHBOURS = st.integers(-40, 40).map(lambda steps: (-1) ** steps * (1 + steps * 2.0**-52))
VALUES = st.lists(st.floats() | NEIGHBOURS | st.sampled_from([0.0, -0.0, -np.nan])).map(np.array)


@given(VALUES)
def test_the_order_is_that_of_a_stable_argsort(values):
    order, ascending = stable_order(values)
    assert order.tolist() == values.argsort(kind="stable").tolist()
    assert np.array_equal(ascending, np.sort(values), equal_nan=True)


@given(VALUES, st.sampled_from([1, 70_000]))
def test_codes_are_places_among_the_distinct_numbers(values, rows):
    values = np.resize(values, max(rows, len(values))) if len(values) else values
    distinct, codes = factorize(values)
    assert distinct.tolist() == np.unique(values[values == values]).tolist()
    assert np.array_equal(np.append(np.nan, distinct)[codes], values, equal_nan=True)


@pytest.mark.parametrize("spread", [0, 1, 4])
def test_sums_are_the_exact_ones_in_any_order(spread):
    random = np.random.default_rng(spread)
    cells, figures = random.integers(5, size=70_000), random.lognormal(-3, spread, 70_000)
    exact = [math.fsum(figures[cells == cell]) for cell in range(6)]
    for order in (np.arange(len(cells)), figures.argsort()):
        assert sum_by_cell(cells[order], figures[order], 6).tolist() == exact
