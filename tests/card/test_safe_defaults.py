"""What a default card leaves out or flags, and what it does with a feed that fails."""

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.evidence.binning import strength
from binrules.fitting.binning.protected import protected_attribute

ROWS = 8_000


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    bad = rng.random(ROWS) < 0.2
    return pd.DataFrame(
        {
            "score": (rng.normal(700, 50, ROWS) - 45 * bad).round(),
            "inquiries": rng.poisson(1 + bad) * 1.0,
            "housing": np.where(rng.random(ROWS) < 0.4 + 0.2 * bad, "rent", "own"),
            "SEX": 1 + (rng.random(ROWS) < 0.4 + 0.2 * bad),
            "bad": bad * 1,
        }
    )


def reasons(spec):
    return {each.name: each.reason for each in spec.evidence.dropped}


@pytest.mark.parametrize("points", ["woe", "joint"])
@pytest.mark.parametrize("name", ["score", "inquiries", "housing"])
def test_missing_that_training_never_saw_gains_nothing(loans, name, points):
    spec = binrules.fit(loans, "bad", points=points)
    failed = loans.assign(**{name: None})
    before, after = (np.asarray(binrules.score(spec, each)) for each in (loans, failed))
    assert (after <= before).all()


def test_a_few_lucky_missing_rows_do_not_earn_the_best_bin(loans):
    lucky = loans.copy()
    lucky.loc[lucky.index[lucky.bad == 0][:4], "score"] = np.nan
    assert binrules.fit(lucky, "bad").feature("score").missing.as_bin == 0


def test_neutral_remains_a_choice(loans):
    assert binrules.fit(loans, "bad", missing="neutral").feature("score").missing.points == 0


@pytest.mark.parametrize(
    ("attribute", "names"),
    [
        ("sex", "SEX CODE_GENDER applicantSex sex_M is_female personal_status_sex gender2"),
        ("race", "race applicant_race_1 derived-race Race_White"),
        ("ethnicity", "Ethnicity co_applicant_ethnicity is_hispanic"),
        ("religion", "religion ReligiousAffiliation"),
        ("national origin", "native-country nationality NationalOrigin country_of_birth"),
        ("marital status", "MARRIAGE marital MaritalStatus Married NAME_FAMILY_STATUS"),
        ("disability", "disability has_disability is_disabled Disabled"),
        (None, "Essex sussex_branch grace_period trace_id terrace origination_fee origin age"),
        (None, "autopay_disabled disability_insurance country loan_status family_size Malmö"),
    ],
)
def test_names_of_protected_attributes(attribute, names):
    assert {name: protected_attribute(name) for name in names.split()} == dict.fromkeys(
        names.split(), attribute
    )


def test_a_protected_column_is_left_out_with_its_reason(loans):
    in_two_steps = binrules.fit_points(binrules.fit_bins(loans, "bad"), loans)
    for spec in (binrules.fit(loans, "bad"), in_two_steps):
        assert reasons(spec)["SEX"].startswith("a protected attribute (sex)")


@pytest.mark.parametrize(
    "naming",
    [
        {"features": ["score", "SEX"]},
        {"force": ["SEX"]},
        {"categorical": ["SEX"]},
        {"max_bins": {"SEX": 2}},
        {"overrides": {"SEX": {"description": "As stated"}}},
    ],
)
def test_naming_a_protected_column_keeps_it(loans, naming):
    assert "SEX" in [each.name for each in binrules.fit(loans, "bad", **naming).features]


@pytest.mark.parametrize(
    ("name", "low", "high", "is_identifier"),
    [
        ("LoanNr_ChkDgt", 10**9, 10**10, True),
        ("x1", 10**9, 10**10, True),
        ("account_no", 10**4, 10**8, True),
        ("loan_amount", 10**4, 10**10, False),
        ("number_of_page_views", 0, 10**7, False),
        ("income", 10**6, 10**7, False),
    ],
)
def test_issued_numbers_are_identifiers(loans, name, low, high, is_identifier):
    numbers = np.sort(np.random.default_rng(0).integers(low, high, ROWS))
    frame = loans.sort_values("score").assign(**{name: numbers}).drop(columns="score")
    found = reasons(binrules.fit(frame, "bad")).get(name)
    assert found == ("looks like an identifier" if is_identifier else None)


@pytest.mark.parametrize("dtype", [object, "string[pyarrow]"])
@pytest.mark.parametrize("test_share", [None, 0.3])
@pytest.mark.parametrize(
    ("text_of", "reason"),
    [
        (lambda row: f"A{row}", "looks like an identifier"),
        (lambda row: f"A{max(row, 2_000)}", "looks like an identifier"),
        (lambda row: f"A{row - (row % 4 == 1)}", "IV"),
        (lambda row: f"A{row - (row % 4 == 1)}" + " " * (row % 2), "IV"),
        (lambda row: f"A{row}" if row % 8 else " ", "IV"),
        (
            lambda row: f"{row % 12 + 1}/2/24 {row // 3600}:{row // 60 % 60:02}:{row % 60:02}",
            "a date",
        ),
    ],
)
def test_a_long_text_is_an_identifier_only_if_nine_in_ten_differ(
    text_of, reason, test_share, dtype
):
    rng, rows = np.random.default_rng(0), 30_000
    bad = rng.random(rows) < 0.2
    frame = pd.DataFrame({"score": rng.normal(700, 50, rows) - 40 * bad, "bad": bad * 1})
    frame["text"] = pd.Series(map(text_of, range(rows)), dtype=dtype)
    assert reasons(binrules.fit(frame, "bad", test_share=test_share))["text"].startswith(reason)


def test_a_long_column_with_lists_is_refused_and_not_taken_for_an_identifier(loans):
    frame = pd.concat([loans, loans], ignore_index=True)
    frame["tags"] = [[row % 2] if row % 100 == 0 else "none" for row in range(len(frame))]
    with pytest.raises(binrules.DataError, match="'tags' must be text"):
        binrules.fit(frame, "bad")


@pytest.mark.parametrize("row", [0, 12_345, 99_999])
def test_a_stray_number_among_ids_is_refused_in_any_row(row):
    ids = [f"loan {at}" for at in range(100_000)]
    ids[row] = 7
    with pytest.raises(binrules.DataError, match=rf"must be text, but has 7 \(position {row:,}\)"):
        binrules.fit({"id": ids, "bad": np.arange(len(ids)) % 2}, "bad")


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.5])
def test_a_strong_score_is_no_leak(rate):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        bad = rng.random(ROWS) < rate
        frame = pd.DataFrame({"score": rng.normal(700, 50, ROWS) - 80 * bad, "bad": bad * 1})
        spec = binrules.fit(frame, "bad")
        assert strength(spec.features[0].evidence.iv) == "very strong"
        assert spec.evidence.warnings == ()


@pytest.mark.parametrize(
    ("shift", "share", "sign"), [(3, 0, "alone has a Gini of 0.9"), (0, 0.3, "of the bads apart")]
)
def test_a_feature_that_gives_the_outcome_away_is_flagged(loans, shift, share, sign):
    rng = np.random.default_rng(1)
    later = rng.normal(size=ROWS) + loans.bad * (shift + 50 * (rng.random(ROWS) < share))
    with pytest.warns(binrules.BinrulesWarning) as caught:
        binrules.fit(loans.assign(later=later), "bad")
    assert str(caught[0].message).startswith("Possible leak: 'later'")
    assert sign in str(caught[0].message)
