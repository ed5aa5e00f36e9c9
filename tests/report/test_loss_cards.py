"""A loss card is shown, evaluated and monitored in means, by measures that suit a loss."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import binrules
from binrules.cli import main
from tests.scale.defaults import defaults

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

OF_CLASSES = re.compile(r"\b(goods?|bads?|event rates?|Rate|Gini|KS|AUC)\b", re.IGNORECASE)


def closed(rows=2_000, seed=0):
    return defaults(rows, seed).dropna(subset="lgd").drop(columns="raw").reset_index(drop=True)


DATA, LATER = closed(), closed(seed=1)


@pytest.fixture(scope="module")
def card():
    return binrules.fit(DATA, "lgd", target_kind="fraction", test_share=0.3, exclude=["ead"])


def test_a_binning_table_gives_means():
    table = binrules.binning_table(
        binrules.fit_bins(DATA, "lgd", target_kind="fraction"), "collateral"
    )
    assert sorted(table["mean"].dropna()) == pytest.approx(
        sorted(DATA.groupby("collateral").lgd.mean())
    )
    assert {"bads", "event_rate"}.isdisjoint(table.columns)


@pytest.mark.parametrize("weight", [None, "ead"])
def test_the_errors_agree_with_scikit_learn(card, weight):
    found, estimates = (
        binrules.evaluate(card, LATER, weight=weight),
        binrules.score(card, LATER, emit="probability"),
    )
    given = {"y_true": LATER.lgd, "y_pred": estimates, "sample_weight": LATER.get(weight)}
    assert found.r2 == pytest.approx(metrics.r2_score(**given))
    assert found.rmse**2 == pytest.approx(metrics.mean_squared_error(**given))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(**given), abs=5e-5)
    assert found.mean == pytest.approx(np.average(LATER.lgd, weights=LATER.get(weight)))


def test_the_t_test_and_somers_d_agree_with_scipy(card):
    found, estimates = (
        binrules.evaluate(card, LATER),
        binrules.score(card, LATER, emit="probability"),
    )
    paired = stats.ttest_rel(LATER.lgd, estimates, alternative="greater")
    assert (found.t, found.p_value) == pytest.approx((paired.statistic, paired.pvalue))
    ranking = stats.somersd(estimates, LATER.lgd.round(2)).statistic
    assert (found.somers_d, found.gauc) == pytest.approx((ranking, (ranking + 1) / 2))


def test_the_standard_error_of_gauc_is_its_spread_over_samples(card):
    found = [binrules.evaluate(card, closed(300, seed), weight="ead") for seed in range(2, 102)]
    spread = np.std([each.gauc for each in found])
    assert np.mean([each.gauc_std_error for each in found]) == pytest.approx(spread, rel=0.2)


def test_two_loss_cards_are_compared_by_somers_d(card):
    smaller = binrules.edit(card, "ltv").drop()
    found = binrules.diff(card, smaller, LATER).impact.ranking
    wanted = [
        stats.somersd(-binrules.score(each, LATER), LATER.lgd.round(2)).statistic
        for each in (card, smaller)
    ]
    assert [found.gini_before, found.gini_after] == pytest.approx(wanted)
    assert found.finding == "The old card ranks better, beyond chance"
    assert binrules.diff(card, card, LATER).impact.ranking.std_error == 0
    samples = (closed(300, seed) for seed in range(2, 72))
    tests = [binrules.diff(card, smaller, each, weight="ead").impact.ranking for each in samples]
    spread = np.std([each.change for each in tests])
    assert np.mean([each.std_error for each in tests]) == pytest.approx(spread, rel=0.2)


def test_weights_may_be_counts(card):
    counted = LATER.assign(n=LATER.index % 3 + 1)
    repeated = binrules.evaluate(card, counted.loc[counted.index.repeat(counted.n)])
    found = binrules.evaluate(card, counted, weight="n", weights_are_counts=True)
    assert (found.t, found.gauc_std_error) == pytest.approx((repeated.t, repeated.gauc_std_error))


def test_the_data_of_the_fit_is_split_again(card):
    found, stored = binrules.evaluate(card, DATA), card.evidence.performance[1]
    assert [each.sample for each in found.samples] == ["holdout", "training"]
    assert found.r2 == pytest.approx(stored.loss.r2, abs=1e-6)


def test_monitor_alerts_on_a_higher_mean_and_on_worse_ranking_but_not_by_chance(card):
    def alerts(data):
        return set(binrules.monitor(card, data).to_frame("alerts").measure)

    assert not any(alerts(closed(rows, seed)) for rows in (5, 40, 1_000) for seed in range(2, 10))
    assert alerts(LATER.assign(lgd=(LATER.lgd + 0.15).clip(0, 1))) == {"calibration_gap"}
    assert alerts(LATER.assign(lgd=LATER.lgd.to_numpy()[::-1])) == {"ranking_loss"}
    assert alerts(LATER.assign(lgd=0.0)) == {"calibration_gap"}
    assert not alerts(LATER.drop(columns="lgd"))
    assert not alerts(LATER.assign(lgd=np.nan))


def test_no_command_speaks_of_goods_and_bads(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    defaults().drop(columns="raw").to_csv("defaults.csv", index=False)
    defaults(seed=1).assign(branch=np.arange(2_000) % 2).to_csv("later.csv", index=False)
    for command in (
        "fit defaults.csv --target lgd --target-kind fraction --test-share 0.3 -o lgd.json",
        "fit later.csv --target lgd --target-kind fraction --exclude raw -o new.json",
        "show lgd.json --trail",
        "evaluate lgd.json later.csv --by branch --details",
        "monitor lgd.json later.csv --by branch",
        "report lgd.json --data later.csv --by branch -o lgd.html",
        "diff lgd.json new.json --data later.csv --cutoff 490",
        "check lgd.json",
        "verify lgd.json --target python",
    ):
        with pytest.raises(SystemExit) as ending:
            main(command.split())
        printed = capsys.readouterr()
        assert (ending.value.code or 0) == command.startswith("diff"), printed.err
        assert not OF_CLASSES.findall(printed.out + printed.err), command
    page = (tmp_path / "lgd.html").read_text()
    assert "Loss capture" in page
    assert not OF_CLASSES.findall(page)


def test_what_needs_goods_and_bads_is_refused(card):
    with pytest.raises(binrules.BinrulesError, match="cutoff concerns goods and bads"):
        binrules.evaluate(card, LATER, cutoff=500)
    with pytest.raises(binrules.BinrulesError, match="cutoff concerns goods and bads"):
        binrules.cutoff(card, LATER)
    with pytest.raises(binrules.BinrulesError, match="has no labels"):
        binrules.evaluate(card, LATER, event=1)
    classes = binrules.fit(DATA.assign(lgd=DATA.lgd.round()), "lgd")
    with pytest.raises(binrules.BinrulesError, match="Compare them without data"):
        binrules.diff(card, classes, data=LATER)
