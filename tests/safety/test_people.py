"""People are pooled whatever their column is called, and real categories are not."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import binrules
from binrules.evidence.personal_names import GIVEN_NAMES, SURNAMES
from binrules.evidence.privacy import is_personal

GIVEN = ["Ann", "Raj", "Zoë", "Thabo", "Luis", "Mei", "Oksana", "Tom", "Priya", "Kwabena"]
FAMILY = ["Smith", "Dlamini", "García", "Wrobel", "Chen", "Achterberg"]
PAIRS = [(given, family) for given in GIVEN for family in FAMILY]
STATES = [
    "Alabama",
    "Georgia",
    "Virginia",
    "West Virginia",
    "North Carolina",
    "South Carolina",
    "Washington",
    "New York",
    "New Jersey",
    "Maryland",
    "Rhode Island",
    "Texas",
    "Ohio",
    "Utah",
    "Montana",
    "Indiana",
    "Nevada",
    "South Dakota",
]
OCCUPATIONS = [
    "Line Cook",
    "Baker",
    "Registered Nurse",
    "Truck Driver",
    "Software Engineer",
    "Bank Teller",
    "Teacher",
    "Mason",
    "Sales Manager",
    "Police Officer",
    "Dog Walker",
    "Tailor",
    "Bill Collector",
    "Owner",
    "Farmer",
    "Night Porter",
]
BRANCHES = [
    "Victoria Station",
    "George Street",
    "St John",
    "San Jose",
    "Oak Park",
    "Charlotte",
    "Austin",
    "Jackson",
    "Leeds North",
    "Kings Cross",
    "Milton Keynes",
    "Wood Green",
    "Santa Clara",
    "Ann Arbor",
    "Harbour Point",
    "Notting Hill",
]


def listed(column, values):
    data = pd.DataFrame({column: np.repeat(values, 60)})
    data["bad"] = np.random.RandomState(0).rand(len(data)) < 0.3
    feature = binrules.fit_bins(data, "bad", categorical=[column]).features[0]
    return {value for cell in feature.bins for value in cell.values or ()}


@pytest.mark.parametrize("column", ["borrower_nm", "x7", "branch_manager"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda at, given, family: f"{given} {family}",
        lambda at, given, family: f"{family}, {given}".upper(),
        lambda at, given, family: f"{given}.{family}{at}".lower(),
        lambda at, given, family: f"{given[0]}. {family}",
        lambda at, given, family: f"Mrs {family}{'aeiouyszkt'[at // 6]}",
        lambda at, *_: "王李张刘陈杨"[at % 6] + "伟芳娜敏静丽强磊军洋"[at // 6],
        lambda at, *_: f"Person {at}",
        lambda at, *_: f"(212) 555-01{at:02}",
        lambda at, *_: f"+44 7700 9000{at:02}",
        lambda at, *_: f"900-12-34{at:02}",
        lambda at, *_: f"GB00 TEST 0000 0000 0000 {at:02}",
        lambda at, *_: f"AC-{10**7 + at}",
        lambda at, *_: 10**9 + at,
        lambda at, *_: f"{at + 1} Example Street",
        lambda at, *_: hashlib.sha256(bytes([at])).hexdigest(),
    ],
)
def test_people_are_pooled_by_their_values(column, spell):
    assert listed(column, [spell(at, *pair) for at, pair in enumerate(PAIRS)]) == set()


@pytest.mark.parametrize("column", ["borrower_nm", "CustNm", "co_applicant", "acct_no", "Nachname"])
def test_people_are_pooled_by_their_columns_name(column):
    assert listed(column, [f"Qx{at}" for at in range(60)]) == set()


@pytest.mark.parametrize("column", ["x7", "borrower_state", "branch_nm", "occupation_name"])
@pytest.mark.parametrize(
    "values",
    [
        STATES,
        OCCUPATIONS,
        BRANCHES,
        [f"BR{at:03}" for at in range(60)],
        [f"Branch {at}" for at in range(60)],
        [f"{at}0000-{at}9999" for at in range(1, 30)],
        [str(522110 + at) for at in range(30)],
    ],
)
def test_real_categories_are_listed(column, values):
    assert listed(column, values) == set(values)


@pytest.mark.parametrize(("people", "expected"), [(400, False), (1_600, True)])
def test_thousands_of_values_are_judged_alike_in_any_order(people, expected):
    given, surnames = sorted(GIVEN_NAMES)[:40], sorted(SURNAMES)[:40]
    names = [f"{first} {last}" for first in given for last in surnames][:people]
    values = [*names, *(f"tariff {at}" for at in range(4_000 - people))]
    assert is_personal("x", values) == is_personal("x", values[::-1]) == expected
