import numpy as np
import pandas as pd
import pytest
from hypothesis import given

import binrules
from binrules.rules import available, lower, outputs
from binrules.scoring import evaluate
from binrules.spec import from_dict
from binrules.verification.probes import Rows, probe_rows
from tests.agreement import assert_matches_oracle
from tests.examples import EVERYTHING
from tests.strategies import spec_documents


def answers(card, rows):
    results = evaluate(card, rows, outputs(card, available(card)))
    return {name: column.tolist() for name, column in results.items()}


@given(spec_documents(cleaned=True))
def test_random_specs_match_the_oracle(document):
    card = lower(from_dict(document))
    rows = probe_rows(card)
    assert_matches_oracle(document, rows, answers(card, rows))


@given(spec_documents(cleaned=True))
def test_a_row_scores_the_same_in_a_large_batch(document):
    card = lower(from_dict(document))
    few = probe_rows(card)
    many = Rows({name: column * 6 for name, column in few.values.items()}).read_by(card)
    assert answers(card, many) == {name: each * 6 for name, each in answers(card, few).items()}


@given(spec_documents(cleaned=True))
def test_plain_values_score_as_columns_do(document):
    spec = from_dict(document)
    card = lower(spec)
    if card.has_points:
        rows = probe_rows(card)
        chosen = range(0, rows.rows, 1 + rows.rows // 20)
        records = ({name: [each[at]] for name, each in rows.values.items()} for at in chosen)
        alone = [binrules.score(spec, pd.DataFrame(each, dtype=object)).item() for each in records]
        assert alone == answers(card, rows)["score"][:: chosen.step]


def test_formulas_over_several_blocks_give_what_each_part_does():
    cells = [{"upto": 0, "points": 1}, {"points": 2}]
    feature = {"name": "ratio", "kind": "numeric", "bins": cells, "missing": {"points": 0}}
    derived = [{"name": "ratio", "formula": "x / y"}]
    spec = from_dict({"format": 2, "name": "ratios", "derived": derived, "features": [feature]})
    x, y = np.random.default_rng(0).integers(-9, 9, (2, 150_001)).astype(float)
    found = binrules.score(spec, {"x": x, "y": y}, ["score", "derived"])
    assert np.array_equal(found["ratio"], x / np.where(y, y, np.nan), equal_nan=True)
    assert np.array_equal(found["score"], (y != 0) * (1 + (x * y > 0)))


def test_batches_that_span_blocks_and_threads(everything):
    card = lower(everything)
    few = probe_rows(card)
    assert_matches_oracle(EVERYTHING, few, answers(card, few))
    many = Rows({name: column * 400 for name, column in few.values.items()}).read_by(card)
    assert answers(card, many) == {name: each * 400 for name, each in answers(card, few).items()}


@pytest.mark.parametrize("bins", [90, 255, 256, 1000])
def test_many_bins(bins):
    cells = [{"upto": cut} for cut in range(bins - 1)] + [{}]
    feature = {"name": "x", "kind": "numeric", "bins": cells, "missing": {}}
    card = lower(from_dict({"format": 1, "name": "many", "features": [feature]}))
    found = answers(card, Rows({"x": [*np.arange(2000.0), None]}))["x_bin"]
    assert found == [min(value, bins - 1) for value in range(2000)] + [-1]


def test_probes_reach_every_outcome(everything):
    card = lower(everything)
    found = answers(card, probe_rows(card))
    for feature in card.features:
        unreachable = {-2} if feature.name == "has_phone" else set()
        ids = {outcome.id for outcome in feature.outcomes}
        assert set(found[f"{feature.name}_bin"]) == ids - unreachable


def test_labels(everything):
    labels = {f.name: [each.label for each in f.outcomes] for f in lower(everything).features}
    assert labels["age"] == ["(-inf, 25]", "(25, 35]", "(35, inf)", "special: -999", "missing"]
    assert labels["housing"] == ["own", "rent, free, missing", "other"]
    assert labels["region"] == ["0, 2.5, special (abroad)", "1, other", "missing"]
    assert labels["debt ratio"][:4] == [
        "(-inf, 0)",
        "[0, 0]",
        "(0, 0.35)",
        "[0.35, inf), missing & income: (-inf, 1200]",
    ]


@given(spec_documents(cleaned=True))
def test_labels_are_unique(document):
    for feature in lower(from_dict(document)).features:
        assert len({outcome.label for outcome in feature.outcomes}) == len(feature.outcomes)
