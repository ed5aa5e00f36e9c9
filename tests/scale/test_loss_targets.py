"""A database or a large file gives the loss card that its rows give in memory."""

import pytest

import binrules
from binrules.spec import to_dict
from tests.engines import QUICK_TO_FIT, on_engines
from tests.scale.defaults import columns, defaults
from tests.scale.rows import frame, loaded, rounded

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

COLUMNS = columns(1_200)
CLIPPED = "least(greatest(raw, 0), 1)"
OPTIONS = {"target_kind": "fraction", "features": ["ltv", "collateral", "noise"]}


def results(data, target, weight):
    spec = binrules.fit(data, target, weight=weight, **OPTIONS)
    evaluation = binrules.evaluate(spec, data, by="collateral")
    drift = binrules.monitor(spec, data, by="collateral")
    challenge = binrules.diff(spec, binrules.edit(spec, "ltv").drop(), data).to_dict()
    assert challenge["data"]["ranking"]["change_high"] < 0
    return rounded([to_dict(spec), evaluation.to_dict(), drift.to_dict(), challenge])


@on_engines(*QUICK_TO_FIT)
def test_a_weighted_formula(engine):
    with loaded(engine, COLUMNS) as table:
        assert results(table, CLIPPED, "ead") == results(frame(COLUMNS), CLIPPED, "ead")


@on_engines("duckdb", "postgres", "sqlite")
def test_a_column(engine):
    with loaded(engine, COLUMNS) as table:
        assert results(table, "lgd", None) == results(frame(COLUMNS), "lgd", None)
        with pytest.raises(binrules.DataError, match=r"least\(greatest\(raw, 0\), 1\)"):
            binrules.fit(table, "raw", **OPTIONS)


@pytest.mark.parametrize("target", ["lgd", CLIPPED])
def test_a_large_file(as_large, tmp_path, target):
    defaults().to_csv(path := tmp_path / "defaults.csv", index=False)
    assert as_large(lambda: results(path, target, "ead")) == results(path, target, "ead")


@on_engines("duckdb")
def test_points_from_a_sample_of_very_many_rows(engine, low_limits):
    many = columns(8_000)
    options = OPTIONS | {"method": "quantile", "max_bins": 30, "trend": "none", "test_share": 0.2}
    with loaded(engine, many) as table:
        spec = binrules.fit(table, "lgd", force=["noise", "ead"], **options)
    assert spec.evidence.points_sample == pytest.approx(2_000, rel=0.1)
    estimates = binrules.score(spec, frame(many), emit="probability")
    assert estimates.to_numpy().mean() == pytest.approx(defaults(8_000).lgd.mean(), abs=0.03)
