"""The quick ways to sort, group and add give the plain ways' results, whatever the values."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from binrules.data.counts.distributions import ManyValueCounts, ValueCounts
from binrules.data.counts.draws import sorted_rows
from binrules.data.counts.labelling import Labelling
from binrules.data.counts.labels import Labels
from binrules.data.counts.sorting import factorize, stable_order, sum_by_cell
from binrules.data.open import open_source, open_table

NEIGHBOURS = st.integers(-40, 40).map(lambda steps: (-1) ** steps * (1 + steps * 2.0**-52))
TINY = st.integers(-4, 4).map(lambda steps: steps * 5e-324)
ODD_NAN = np.int64(0x7FFC << 48).view(np.float64)
VALUES = st.lists(
    st.floats() | NEIGHBOURS | TINY | st.sampled_from([0.0, -0.0, -np.nan, ODD_NAN])
).map(np.array)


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


@pytest.mark.parametrize("odd", [None, np.nan, -0.0, 0.001, 0.005, 1e9, -np.inf])
@pytest.mark.parametrize("row", [1, 69_999])
@pytest.mark.parametrize("step", [(1, 100), (1, 1), (7, 1), (2**31, 1)])
def test_a_number_off_a_columns_even_steps_keeps_its_own_code(odd, row, step):
    values = np.random.default_rng(0).integers(-900, 900, 70_000) * step[0] / step[1]
    if odd is not None:
        values[row] = odd  # The sample skips these rows.
    distinct, codes = factorize(values)
    assert np.array_equal(distinct, np.unique(values[~np.isnan(values)]))
    assert np.array_equal(np.append(np.nan, distinct)[codes], values, equal_nan=True)


@pytest.mark.parametrize("decimals", [0, 1, 3, 4, 6, 15])
@pytest.mark.parametrize("target_kind", ["binary", "fraction"])
def test_a_weighted_column_is_counted_by_value_however_tied(decimals, target_kind):
    random, rows = np.random.default_rng(decimals), 70_000
    x = np.where(random.random(rows) < 0.05, np.nan, random.normal(size=rows).round(decimals))
    y = random.random(rows) if target_kind == "fraction" else random.integers(2, size=rows)
    weights, labelling = random.random(rows), Labelling.of(None, None, target_kind)
    sample = open_source({"x": x, "y": y, "w": weights}).labelled("y", labelling, "w")
    found = sample.counter({}).distribution("x")
    parts = pd.DataFrame({"goods": weights * (1 - y), "bads": weights * y})
    expected = parts.groupby(x).sum()
    assert np.array_equal(found.values, expected.index)
    assert np.allclose(found.table, expected, rtol=1e-13, atol=0)
    assert np.allclose(found.missing, parts[np.isnan(x)].sum(), rtol=1e-13, atol=0)


@pytest.mark.parametrize("size", [1, 63, 64, 128, 1_000, 70_000])
def test_stretches_of_values_give_the_answers_of_single_values(size):
    random = np.random.default_rng(size)
    values, is_bad = np.arange(size) / 2, random.random(size) < 0.1
    table = np.column_stack([~is_bad, is_bad]) * random.uniform(0.5, 2, (size, 1))
    given = values, table, np.zeros(2), np.array([1.3, 1.7])
    plain, many = ValueCounts(*given), ManyValueCounts(*given)
    assert many.rows == pytest.approx(plain.rows, abs=1e-3)
    ranks = np.array([plain.ranks - 1e-3, plain.ranks + 1e-3])[:, -2_000:]
    assert np.array_equal(many.value_at(ranks), plain.value_at(ranks))
    for count in (0, 3, 200):
        cuts = np.sort(np.r_[random.integers(-2, 2 * size + 2, count) / 4, values[-1:][:count]])
        assert np.allclose(many.ranks_of(cuts), plain.ranks_of(cuts), rtol=0, atol=1e-3)
        assert np.allclose(many.counts(cuts), plain.counts(cuts), rtol=1e-13, atol=0)


def test_stretches_rank_whole_rows_exactly():
    is_bad = np.random.default_rng(0).random(1_000) < 0.1
    values, weights = np.arange(1_000.0), np.array([1.3, 0.7])
    table = np.column_stack([~is_bad, is_bad]) * weights
    many = ManyValueCounts(values, table, np.zeros(2), weights)
    assert np.array_equal(many.ranks_of(values), [values, values + 1])
    assert np.array_equal(many.value_at(values + 1), values)


PIECES = st.sampled_from(
    ["LOAN-0", "0", "1", "a", " ", "\0", "\x7f", "é", "\uffff", "😀", "\udc80"]
)
TEXTS = st.none() | st.lists(PIECES, max_size=6).map("".join)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=30))
def test_rows_sort_by_their_cleaned_texts(rows):
    table = open_table({"a": [a for a, _ in rows], "b": [b for _, b in rows]})
    cleaned = [[(each or "").strip(" ") for each in row] for row in rows]
    for at, name in enumerate("ab"):
        assume(table.type_of(name, categorical=True) == "text" or not any(r[at] for r in cleaned))
    order = sorted_rows(table, Labels(np.zeros(len(rows), np.int8), (0, 1), None))
    assert [cleaned[at] for at in order] == sorted(cleaned)
