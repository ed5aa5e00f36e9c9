import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import binrules
from binrules.data.counts.draws import shuffled_ranks, sorted_rows
from binrules.data.counts.labels import Labels
from binrules.data.counts.sample import RowSample
from binrules.data.open import open_table
from binrules.errors import BinrulesError, BinrulesWarning

approx = pytest.approx


def test_figures_are_those_of_the_folds_fitted_by_hand(loans, weights):
    loans["w"] = weights
    options = {"target": "bad", "weight": "w", "seed": 7}
    (trial,) = binrules.tune(loans, search={"max_bins": [4]}, folds=2, **options).trials
    labels = Labels(loans["bad"].to_numpy(np.int8), (0, 1), None)
    first = shuffled_ranks(sorted_rows(open_table(loans), labels), labels, 7) < 0.5
    ginis, ivs = [], []
    for training, held in ((loans[first], loans[~first]), (loans[~first], loans[first])):
        scores = binrules.score(binrules.fit(training, max_bins=4, **options), held)
        ginis.append(2 * roc_auc_score(held["bad"], -scores, sample_weight=held["w"]) - 1)
        woe = binrules.transform(binrules.fit_bins(training, max_bins=4, **options), held, "woe")
        goods, bads = (held["w"] * (held["bad"] == label) for label in (0, 1))
        goods, bads = goods / goods.sum(), bads / bads.sum()
        overreach = np.log(bads @ np.exp(woe)) + np.log(goods @ np.exp(-woe))
        ivs.append(((goods - bads) @ woe - overreach).sum())
    assert trial.figures.gini == approx(np.mean(ginis), abs=1e-6)
    assert trial.figures.iv == approx(np.mean(ivs), abs=1e-6)


def test_overfitted_bins_lose_on_iv_and_stability(loans):
    loose = {"objective": "iv", "trend": "none", "min_rows": 0, "min_share": 0}
    result = binrules.tune(
        loans, "bad", search={"max_bins": [40, 4]}, metric="iv", folds=3, **loose
    )
    best, worst = result.trials
    assert (best.options, result.recipe.max_bins) == ({"max_bins": 4}, 4)
    assert 1 > best.figures.stability > worst.figures.stability
    assert best.figures.psi < worst.figures.psi


def test_a_large_grid_is_sampled_by_the_seed(loans):
    search = {"age.max_bins": range(2, 900), "pdo": np.arange(20, 90), "min_rows": range(99)}

    def tried(seed):
        return binrules.tune(loans, "bad", search=search, trials=2, folds=2, seed=seed)

    result = tried(0)
    assert result == tried(0) != tried(1)
    assert len(result.trials) == 2
    assert result.recipe.overrides["age"].max_bins == result.trials[0].options["age.max_bins"]


def test_the_recipe_s_holdout_is_never_looked_at(loans):
    loans["day"] = pd.date_range("2024-01-01", periods=100).repeat(40)
    options = {"target": "bad", "search": {"points": ["joint"]}, "folds": 2}
    result = binrules.tune(loans, date_column="day", test_from="2024-03-21", **options)
    assert result.trials == binrules.tune(loans[:3_200], **options).trials
    assert result.recipe.test_from == "2024-03-21"


def test_a_trial_that_gives_no_card_is_reported_and_left_out(loans):
    with pytest.warns(BinrulesWarning, match="min_iv=9 is left out. No feature earns"):
        result = binrules.tune(loans, "bad", search={"min_iv": [9, 0]}, folds=2)
    assert [trial.options for trial in result.trials] == [{"min_iv": 0}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": {"max_bin": [3]}}, "Did you mean 'max_bins'"),
        ({"search": {"agee.max_bins": [3]}}, "Did you mean 'age'"),
        ({"search": {"method": "ks"}}, "give a list"),
        ({"search": {"weight": ["age"]}}, "can't be searched"),
        ({"search": {"min_iv": [9]}}, "No feature earns"),
        ({"folds": 1}, "2 to 100 folds"),
        ({"metric": "gni"}, "Did you mean 'gini'"),
        ({"weight": np.ones(4_000)}, "by name"),
    ],
)
def test_bad_searches_are_refused(loans, options, message):
    with pytest.raises(BinrulesError, match=message):
        binrules.tune(loans, "bad", **options)


def test_the_command_compares_methods_and_writes_a_recipe_that_fits(cli, loans, tmp_path):
    data, recipe, spec = tmp_path / "loans.csv", tmp_path / "best.toml", tmp_path / "spec.json"
    loans.to_csv(data, index=False)
    shown = cli("tune", data, "--target", "bad", "--folds", 2, "-o", recipe).out
    assert shown.count("method=") == 7
    assert cli("fit", data, "--recipe", recipe, "-o", spec).status == 0
    assert f"method={binrules.load(spec).evidence.options['method']} " in shown.splitlines()[3]

    searches = ["--search", "age.cuts=[30],[30,60]", "--search", "trend=auto,none"]
    found = json.loads(cli("tune", data, "--recipe", recipe, "--folds", 2, *searches, "--json").out)
    assert len(found["trials"]) == 4
    assert found["recipe"]["overrides"] == {"age": {"cuts": [30, 60]}}


def test_a_part_of_sorted_rows_is_drawn_from_as_if_sorted_anew(loans):
    loans["age"] = loans["age"].round(-1)
    labels = Labels(loans["bad"].to_numpy(np.int8), (0, 1), None)
    part, _ = RowSample(open_table(loans), labels).split_at_random(0.3, 1)
    assert part.order.tolist() == sorted_rows(part.table, part.labels).tolist()
