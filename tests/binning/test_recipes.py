"""Options through Python, a recipe and flags; the fit command; the trail."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import binrules
from binrules import BinrulesError
from binrules.cli.fit_options import option_value
from binrules.fitting.binning.options import FeatureOptions
from binrules.fitting.recipe import Recipe, build_recipe, load_recipe, recipe_text
from binrules.spec import dumps, layout_digest
from binrules.spec.trail import load_trail
from tests.binning.tables import cuts, with_rates

RECIPE = """
target = "bad"
name = "loans"
exclude = ["branch"]
method = "chimerge"
max_bins = 5
pdo = 40

[gates]
min_iv = 0.01

[overrides.age]
max_bins = 3
special = { unknown = [-1] }
description = "Age in years"
reason_code = "R1"
"""
KEYWORDS = {
    "name": "loans",
    "exclude": "branch",
    "method": "chimerge",
    "max_bins": np.int64(5),
    "pdo": 40,
    "gates": {"min_iv": 0.01},
    "overrides": {
        "age": {
            "special": {"unknown": np.array([-1])},
            "max_bins": 3,
            "description": "Age in years",
            "reason_code": "R1",
        }
    },
}


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    age, home = random.integers(18, 70, 3000), random.choice(["own", "rent"], 3000)
    bad = random.random(3000) < 0.4 - age / 250 + 0.1 * (home == "rent")
    age[:100] = -1
    columns = {"id": np.arange(3000), "age": age, "home": home, "branch": age % 7, "same": 1}
    return pd.DataFrame(columns | {"bad": bad.astype(int)})


@pytest.fixture
def folder(tmp_path, loans, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans.to_csv("loans.csv", index=False)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    return tmp_path


def test_keywords_a_recipe_and_the_command_give_the_same_bytes(folder, loans, cli):
    run = cli("fit", "loans.csv", "--recipe", "recipe.toml", "-o", "loans.json")
    assert run.status == 0
    spec = binrules.fit(loans, "bad", **KEYWORDS)
    assert dumps(spec) == dumps(binrules.fit(loans, recipe="recipe.toml"))
    assert dumps(spec) == (folder / "loans.json").read_text()

    age = spec.feature("age")
    assert (len(age.bins), age.description, age.reason.code) == (3, "Age in years", "R1")
    assert age.evidence.options == {"max_bins": 3, "special": {"unknown": [-1]}}
    assert (spec.gates.min_iv, spec.scaling.pdo, spec.evidence.options["p_value"]) == (
        0.01,
        40,
        0.05,
    )
    assert [each.name for each in spec.evidence.dropped] == ["id", "same"]
    assert "identifier" in run.out


def test_flags_win_over_the_recipe_and_keep_its_other_overrides(folder, cli):
    flags = ["--method", "ks", "--set", "age.max_bins=2", "--features", "age,home", "--bins-only"]
    assert cli("fit", "loans.csv", "--recipe", "recipe.toml", *flags, "-o", "s.json").status == 0
    spec = binrules.load("s.json")
    assert (spec.evidence.options["method"], spec.base_points) == ("ks", None)
    assert (len(spec.feature("age").bins), spec.feature("age").special[0].name) == (2, "unknown")


def test_what_a_recipe_excludes_stays_out_beside_further_exclusions(loans):
    data, recipe = loans.assign(leak=loans["bad"], spare=loans["age"]), Recipe(exclude=["leak"])
    spec = binrules.fit_bins(data, "bad", recipe=recipe, exclude="spare")
    assert {"leak", "spare"}.isdisjoint(each.name for each in spec.features)
    assert spec.evidence.options["exclude"] == ["leak", "spare"]


def test_every_option_has_a_flag(cli):
    text = cli("fit", "--help").out
    for key in Recipe.model_fields.keys() - {"overrides", "gates", "documentation"}:
        assert f"--{key.replace('_', '-')} " in text


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        ("min_share", ".05", 0.05),
        ("candidates", "all", "all"),
        ("event", "007", "007"),
        ("special", ["-999,-1", "n/a"], [-999, -1, "n/a"]),
        ("special", ["{none=[-1, -2]}"], {"none": [-1, -2]}),
        ("groups", ['[["a,b"], ["c"]]'], [["a,b"], ["c"]]),
        ("features", ["2024, age"], ["2024", "age"]),
        ("missing", "{as_value=0}", {"as_value": 0}),
    ],
)
def test_flag_values(key, given, expected):
    assert option_value(key, given) == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max-bins", "many"], "max_bins: should be a valid integer"),
        (["--exclude", "brnch"], "Did you mean 'branch'?"),
        (["--set", "agee.max_bins=2"], "Did you mean 'age'?"),
        (["--set", "age.maxbins=2"], "Did you mean 'max_bins'?"),
        (["--set", "age"], "FEATURE.OPTION=VALUE"),
        (["--special", "{age=[-1]}"], "under overrides.<feature>"),
        (["--cuts", "{age=[30,20]}"], "overrides.age.cuts: must ascend"),
        (["--features", "bad"], "is the target"),
        (["--features", "age", "--exclude", "age"], "No column is left"),
        (["--recipe", "loans.csv"], "not TOML"),
        (["-o", "loans.csv"], "also an input"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(folder, cli, flags, message):
    run = cli("fit", "loans.csv", "--target", "bad", "-o", "s.json", *flags)
    assert (run.status, message in run.err) == (2, True), run.err
    assert not list(folder.glob("*.json"))


def test_all_of_a_recipes_problems_are_listed(folder):
    (folder / "r.toml").write_text('trend = "up"\nkind = "numeric"\n[overrides.age]\npdo = 3')
    with pytest.raises(BinrulesError) as refusal:
        load_recipe("r.toml")
    problems = "\n".join(refusal.value.problems)
    for part in ("trend: should be", "under overrides.<feature>", "overrides.age.pdo: unknown"):
        assert part in problems


@pytest.mark.parametrize(
    "text",
    ["a." * 100_000 + "a = 1", "x = {" + '"a,".' * 100_000 + "a = 1}", "x = " + "[" * 100_000],
    ids=["dotted key", "quoted key", "arrays"],
)
def test_deep_nesting_is_refused_at_once(tmp_path, text):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(BinrulesError, match="limit of 32 levels"):
        load_recipe(tmp_path / "r.toml")


def test_a_long_line_of_decimals_is_not_nesting(tmp_path):
    (tmp_path / "r.toml").write_text(f"cuts = [\n{str([at + 0.5 for at in range(99)])[1:]}")
    assert len(load_recipe(tmp_path / "r.toml").cuts) == 99


def test_a_written_recipe_reads_back_the_same(folder):
    recipe = build_recipe("recipe.toml", {"missing": 1, "cuts": [1, 2.5], "bands": "no,500,yes"})
    (folder / "again.toml").write_text(recipe_text(recipe))
    assert load_recipe("again.toml") == recipe


KEYS = st.sampled_from([*Recipe.model_fields, *FeatureOptions.model_fields, "as_bin", "x"])
VALUES = st.recursive(
    st.sampled_from([0, 1, -1, 2.5, 10**400, float("nan"), True, "", "x", "all", "own", None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=5,
)


@pytest.mark.filterwarnings("ignore::binrules.BinrulesWarning")
@settings(max_examples=300)
@given(KEYS, VALUES, st.booleans())
def test_any_option_gives_a_spec_or_a_plain_error(key, value, for_one):
    options = {"overrides": {"x": {key: value}}} if for_one else {key: value}
    try:
        spec = binrules.fit_bins(with_rates([10, 50], 50), **{"target": "y"} | options)
    except BinrulesError:
        return
    assert spec.features


def test_a_target_given_as_a_series_is_not_also_a_feature(loans):
    for target in (loans.bad, loans.bad == 0):
        assert "bad" not in [each.name for each in binrules.fit_bins(loans, target).features]


def test_dates_are_left_out_unless_named(loans):
    dated = loans.assign(day=pd.Timestamp("2024-01-01"))
    assert binrules.fit_bins(dated, "bad").evidence.dropped[0].name == "day"
    with pytest.raises(BinrulesError, match="'day' holds dates"):
        binrules.fit_bins(dated, "bad", features=["day"])


def test_the_trail_gives_each_step_its_bins_statistic_and_reason(tmp_path):
    data = pd.concat([with_rates([10, 11, 60, 40, 90]), pd.DataFrame({"x": np.nan, "y": [1, 1]})])
    options = {"method": "chimerge", "trend": "ascending", "trail": tmp_path / "t.json"}
    feature = binrules.fit_bins(data, "y", **options).features[0]
    (trail,) = load_trail(tmp_path / "t.json").of("x")
    assert [(each.action, each.left, each.right, each.reason) for each in trail.steps] == [
        ("merge", "(-inf, 1]", "(1, 2]", "p-value above 0.05"),
        ("merge", "(2, 3]", "(3, 4]", "against the trend (ascending)"),
        ("join", "missing", "(4, inf), missing", "too few rows to judge: joins the riskiest bin"),
    ]
    step = trail.steps[1]
    assert (step.left_counts, step.right_counts) == ((40, 60), (60, 40))
    assert (step.statistic, step.p_value) == (8, 0.00467773)
    assert (trail.replay(), trail.layout) == (cuts(feature), layout_digest(feature))


def test_the_command_writes_the_trail_beside_the_spec(folder, cli):
    cli("fit", "loans.csv", "--target", "bad", "-o", "a.json")
    cli("fit", "loans.csv", "--target", "bad", "-o", "b.json", "--no-trail")
    assert [each.name for each in folder.glob("*.trail.json")] == ["a.trail.json"]
    assert load_trail("a.trail.json").of("age")[0].replay() == cuts(
        binrules.load("a.json").feature("age")
    )


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ({"special": -999}, {"special": [-999]}),
        ({"forced_cuts": 25}, {"forced_cuts": [25]}),
        ({"cuts": 30}, {"cuts": [30]}),
        ({"cuts": np.array([-np.inf, 30, 50, np.inf])}, {"cuts": [30, 50]}),
        ({"cuts": ["own", ["rent", "free"]]}, {"groups": [["own"], ["rent", "free"]]}),
        (
            {"cuts": {"age": [30]}, "trend": {"x": "peak"}, "overrides": {"age": {"min_rows": 0}}},
            {"overrides": {"age": {"cuts": [30], "min_rows": 0}, "x": {"trend": "peak"}}},
        ),
    ],
)
def test_options_may_be_written_short(short, full):
    assert build_recipe(None, short) == build_recipe(None, full)


@pytest.mark.parametrize(("rows", "least"), [(10, 5), (100, 10), (300, 30), (5000, 30)])
def test_the_default_for_min_rows_suits_small_data(rows, least):
    spec = binrules.fit_bins(with_rates([10, 90], rows), "y")
    assert (spec.evidence.options["min_rows"], cuts(spec.features[0])) == (least, [1])
