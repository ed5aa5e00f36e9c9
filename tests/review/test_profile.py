"""`profile` agrees with pandas and with a fit, keeps rare values private, and starts a recipe."""

import json
import shlex
import tomllib

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.data.synthetic import extract
from binrules.errors import BinrulesError
from binrules.review.profile.periods import first_day

pytestmark = pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")

LABELS = {"event": ["Charged Off", "Default"], "non_event": "Fully Paid"}


@pytest.fixture(scope="module")
def frame():
    return extract(8_000)


@pytest.fixture(scope="module")
def found(frame):
    return binrules.profile(frame, "status", **LABELS, date_column="issued", period="quarter")


def by_column(found):
    return found.to_frame().set_index("column")


def noise(rows=6_000, seed=0):
    random = np.random.default_rng(seed)
    days = np.datetime64("2023-01-01") + random.integers(0, 730, rows)
    bad = (random.random(rows) < 0.1).astype(int)
    return pd.DataFrame({"x": random.normal(size=rows), "day": days.astype(str), "bad": bad})


def test_the_facts_are_those_of_pandas(frame):
    table = by_column(binrules.profile(frame))
    cleaned = frame.assign(housing=frame.housing.str.strip(), status=frame.status.replace("", None))
    assert table.distinct.to_dict() == cleaned.nunique().to_dict()
    assert table.missing_share.to_dict() == pytest.approx(cleaned.isna().mean().to_dict())
    months = frame.months_on_file[frame.months_on_file != -999]
    expected = np.quantile(months, [0.05, 0.5, 0.95], method="inverted_cdf").tolist()
    assert table.loc["months_on_file", ["p5", "median", "p95"]].tolist() == expected
    assert {name: codes for name, codes in table.codes.items() if codes} == {
        "months_on_file": [-999]
    }
    assert table.type[["age", "housing", "issued"]].tolist() == ["number", "text", "date"]
    levels = binrules.profile(frame).to_frame("levels").set_index(["column", "level"]).rows
    assert levels["housing"].to_dict() == cleaned.housing.value_counts().to_dict()


def test_histograms_hold_every_row(frame, found):
    histograms = {e.name: e.facts.spread.histogram for e in found.columns if e.facts.spread}
    assert {sum(each.values()) for each in histograms.values()} == {len(frame)}
    assert histograms["age"]["≤ 32"] == frame.age.between(29, 32).sum()
    assert histograms["months_on_file"]["-999"] == (frame.months_on_file == -999).sum()


def test_it_foresees_the_fit(frame, found):
    table = by_column(found)
    spec = binrules.fit(frame, "status", **LABELS, exclude="recoveries")
    dropped = {each.name: each.reason for each in spec.evidence.dropped}
    assert table.left_out.dropna().to_dict() == dropped | {"status": "the target"}
    for feature in spec.features:
        assert table.iv[feature.name] == feature.evidence.iv
    assert table["shape"][["age", "amount", "housing"]].tolist() == [
        "descending",
        "ascending",
        "by level",
    ]
    assert set(table.leak.dropna().index) == {"recoveries", "written_off"}


@pytest.mark.parametrize("value", [1.5, "sold", pd.Timestamp("2024-01-01"), True])
@pytest.mark.parametrize(("label", "name"), [(1, "bads"), (0, "goods")])
def test_a_column_filled_in_for_one_class(value, label, name):
    rows = noise()
    rows["later"] = pd.Series(
        value, rows.index[(rows.bad == label) & (rows.x > 1.3)]
    ).convert_dtypes()
    rows["sparse"] = rows.x.where(rows.x > 1.3)
    leaks = by_column(binrules.profile(rows, "bad")).leak.dropna()
    assert leaks.to_dict() == {"later": f"is filled in only for {name}"}


def test_periods(frame, found):
    quarters = frame.issued.dt.to_period("Q")
    is_bad = frame.status.isin(LABELS["event"])
    is_known = is_bad | (frame.status == "Fully Paid")
    periods = found.to_frame("periods")
    assert periods.rows.tolist() == quarters.value_counts().sort_index().tolist()
    assert periods.labelled_share.tolist() == pytest.approx(
        is_known.groupby(quarters).mean().tolist()
    )
    assert periods.event_rate.tolist() == pytest.approx(
        is_bad[is_known].groupby(quarters).mean().tolist()
    )
    assert str(found.immature_from) == "2024-07-01"
    assert by_column(found).query("unstable == True").psi_period.to_dict() == {"channel": "2024-Q2"}


def test_young_loans_that_are_all_called_good_look_immature():
    rows = noise()
    rows.loc[rows.day >= "2024-10-01", "bad"] = 0
    assert str(binrules.profile(rows, "bad", date_column="day").immature_from) == "2024-10-01"


@pytest.mark.parametrize(
    ("name", "period", "day"),
    [
        ("2024-02-29", "day", "2024-02-29"),
        ("2025-W01", "week", "2024-12-30"),
        ("2024-10", "month", "2024-10-01"),
        ("2024-Q3", "quarter", "2024-07-01"),
        ("9999", "year", "9999-01-01"),
    ],
)
def test_the_day_on_which_a_period_starts(name, period, day):
    assert first_day(name, period).isoformat() == day


@pytest.mark.parametrize("seed", range(10))
def test_noise_raises_no_alarm(seed):
    found = binrules.profile(noise(1_500, seed), "bad", date_column="day")
    assert found.immature_from is None
    assert not any(each.leak or each.is_unstable for each in found.columns)


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_a_shift_to_infinity_is_unstable(infinity):
    rows = noise()
    rows["ratio"] = np.where(rows.day >= "2024-07-01", infinity, np.arange(len(rows)) % 97)
    found = binrules.profile(rows, date_column="day").to_frame().set_index("column")
    assert found.loc["ratio", ["unstable", "psi_period"]].tolist() == [True, "2024-07"]


def test_a_page_spells_out_text_that_has_no_utf8(tmp_path):
    rows = pd.DataFrame({"town": pd.Series(["K\udcf6ln", "Bonn"] * 500, dtype=object)})
    binrules.profile(rows).save(page := tmp_path / "profile.html")
    assert r"K\udcf6ln" in page.read_text()


def test_rare_values_stay_private(tmp_path):
    rows = noise(2_000).assign(
        employer=["Quillfeather Ltd"] * 3 + ["state", "private"] * 998 + ["state"],
        email=[f"person{at % 20}@example.org" for at in range(2_000)],
        account_no=np.arange(2_000) + 4_417_123_000,
        income=np.arange(2_000) * 1.01 + 123_456.78,
        debt=["Quillfeather"] + [str(at) for at in range(1_999)],
        bad=lambda rows: rows.bad.astype(str).mask(rows.index < 2, "Quillfeather case"),
    )
    with pytest.warns(binrules.BinrulesWarning, match="'debt' holds numbers, but also"):
        found = binrules.profile(rows, "bad", event="1", non_event="0", date_column="day")
    found.save(tmp_path / "p.html")
    found.save_recipe(tmp_path / "r.toml")
    texts = [
        json.dumps(found.to_dict()),
        found._repr_html_(),
        *(p.read_text() for p in tmp_path.iterdir()),
    ]
    for secret in ("Quillfeather", "example.org", "44171", "123456.78", f"{rows.income[999]:.2f}"):
        assert not any(secret in text for text in texts), secret
    assert all("private" in text for text in texts[:2])
    assert by_column(found).left_out["debt"] == "can't be read as it stands"
    assert "debt" in tomllib.loads((tmp_path / "r.toml").read_text())["exclude"]


def test_the_starting_recipe_fits_whatever_the_names(frame, tmp_path):
    names = {"recoveries": 'a"\nseed = 9 #', "id": "id\nseed = 9", "issued": "issued\non"}
    rows, path = frame.rename(columns=names), tmp_path / "recipe.toml"
    base = binrules.Recipe(overrides={"age": {"max_bins": 3}}, where=["amount > 2000"])
    found = binrules.profile(rows, "status", **LABELS, date_column=names["issued"], recipe=base)
    found.save_recipe(path)
    assert "seed" not in tomllib.loads(path.read_text())
    spec = binrules.fit(rows, recipe=path)
    assert names["recoveries"] not in spec.input_types()
    assert len(spec.feature("age").bins) <= 3
    assert spec.population.waterfall[-1].rows == found.rows < found.all_rows
    with pytest.raises(BinrulesError, match="exists"):
        found.save_recipe(path)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_the_advice_and_the_starting_recipe_lead_to_a_fit(cli, here, frame, separator):
    rows = frame.assign(share=[f"{row % 90}%" for row in range(len(frame))], région="Süd")
    rows["age"] = rows["age"].astype(object).mask(rows.index % 50 == 0, "unknown")
    rows.to_csv("raw.csv", sep=separator, encoding="windows-1252", index=False)
    flags = ["--encoding", "windows-1252", "--separator", separator, "--decimal", ".", "--header"]
    flags += ["--percent", "number", "--text", "région"]
    labels = ["--target", "status", "--event", "Charged Off", "--non-event", "Fully Paid"]
    assert "--set age.na=TEXT" in cli("profile", "raw.csv", *flags).err

    flags += ["--set", "age.na=unknown", "--write-recipe", "start.toml"]
    assert cli("profile", "raw.csv", *labels, *flags).status == 0
    lines = (here / "start.toml").read_text(encoding="utf-8").splitlines()
    advised = shlex.split(" ".join(line[1:] for line in lines if line.startswith("#   --")))
    assert cli("fit", "raw.csv", "--recipe", "start.toml", *advised, "-o", "card.json").status == 0
    assert binrules.load("card.json").feature("age").kind == "numeric"


def test_a_target_that_is_a_formula_is_no_column():
    rows = noise().assign(owed=2)
    found = binrules.profile(rows, "bad / owed", target_kind="fraction", date_column="day")
    assert list(by_column(found).index) == list(rows.columns)
    assert found.outcomes.event_rate == pytest.approx(rows.bad.mean() / 2)


def test_a_loss_target(tmp_path):
    rows = noise().drop(columns="bad")
    lgd = (0.4 + 0.1 * rows.x + np.random.default_rng(1).normal(0, 0.3, len(rows))).clip(0, 1)
    rows = rows.assign(lgd=lgd.mask(rows.index < 50), recovered=1 - lgd)
    found = binrules.profile(rows, "lgd", target_kind="fraction", date_column="day", period="year")
    assert list(by_column(found).leak.dropna().index) == ["recovered"]
    assert by_column(found)["shape"]["x"] == "ascending"
    means = rows.lgd.groupby(rows.day.str[:4]).mean().tolist()
    assert [each.event_rate for each in found.periods] == pytest.approx(means)
    assert "Event rate" not in found._repr_html_()
    found.save(tmp_path / "p.html")
    found.save_recipe(tmp_path / "r.toml")
    assert [each.name for each in binrules.fit(rows, recipe=tmp_path / "r.toml").features] == ["x"]


def test_arrays_and_weights(frame):
    rows = frame[frame.status.isin(["Fully Paid", "Default"])].drop(columns="status")
    bad, weights = frame.status[rows.index].to_numpy() == "Default", 1 + rows.age.to_numpy() % 3
    table = by_column(binrules.profile(rows, bad, weight=weights))
    assert (
        table.iv["amount"]
        == binrules.fit_bins(rows, bad, weight=weights).feature("amount").evidence.iv
    )


@pytest.mark.parametrize(
    "values", [[None] * 3, [1, 1, 1], [np.inf, -np.inf, 0], ["a", "b", None], ["01/02/2024"] * 3]
)
def test_tiny_and_odd_columns(values, tmp_path):
    rows = pd.DataFrame({"x": values, "day": ["2024-01-01", "2024-02-01", None], "bad": [0, 1, 0]})
    found = binrules.profile(rows, "bad", date_column="day")
    found.save(tmp_path / "p.html")
    found.save(tmp_path / "p.xlsx")
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["columns"][0]["type"]
    assert found.to_frame("periods").period.tolist() == ["2024-01", "2024-02", "(missing)"]


def test_the_command(cli, frame, tmp_path):
    path = tmp_path / "extract.csv"
    frame.to_csv(path, index=False)
    assert json.loads(cli("profile", path, "--json").out) == binrules.profile(frame).to_dict()
    assert "--event" in cli("profile", path, "--target", "status").err
    assert "--date-column" in cli("profile", path, "--period", "year").err
    assert cli("profile", path, "--write-recipe", path).status == 2
    assert len(pd.read_csv(path)) == len(frame)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"reject_label": "declined"}, [100, 200, 300]),
        ({"reject_inference": "fuzzy"}, [400, 0, 200]),
        ({"rejects": "rejects.csv"}, [400, 200, 0]),
    ],
)
def test_a_recipes_rejects_are_counted_apart(options, expected):
    frame = noise()
    others = ["current"] * 100 + [None] * 200 + ["declined"] * 300
    frame["bad"] = [*others, *np.where(frame.bad[600:], "bad", "good")]
    recipe = binrules.Recipe(target="bad", event="bad", non_event="good", **options)
    found = binrules.profile(frame, recipe=recipe)
    outcomes = found.to_dict()["outcomes"]
    assert [outcomes[key] for key in ("indeterminate", "unlabelled", "rejected")] == expected
    assert ("Rejected" in found._repr_html_()) == bool(expected[2])


def test_a_frames_column_with_no_name_is_passed_over(frame):
    rows = frame.assign(**{"": np.arange(len(frame)) % 7})
    found = binrules.profile(rows, "status", **LABELS, date_column="issued")
    assert found.to_frame().column.tolist() == list(frame)
    fitted, expected = (binrules.fit_bins(each, "status", **LABELS) for each in (rows, frame))
    assert fitted.features == expected.features
