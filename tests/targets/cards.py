"""A card with every kind of cleaning, and a row of it that scores 0."""


def _categories(name, *bins, missing, other):
    policies = {"missing": {"points": missing}, "other": {"points": other}}
    return {"name": name, "kind": "categorical", "bins": list(bins), **policies}


_NOTE = _categories("note", {"values": ["kept"], "points": 0}, missing=3, other=4)
_DEBT = {
    "name": "debt",
    "kind": "numeric",
    "bins": [{"upto": 5, "points": 5}, {"points": 6}],
    "missing": {"points": 7},
}

CLEANED = {
    "format": 2,
    "name": "cleaned",
    "base_points": 0,
    "inputs": [
        {"name": "term", "missing": ["", "?"]},
        {"name": "age", "missing": [-999, "unknown"]},
        {"name": "phone", "missing": [9, "n/k"]},
        {"name": "grade", "trim": False, "missing": ["-"]},
        {"name": "debt", "missing": [0, 99]},
    ],
    "features": [
        _categories("term", {"values": ["36 months"], "points": 0}, missing=100, other=200),
        {
            "name": "age",
            "kind": "numeric",
            "bins": [{"upto": 25, "points": 1}, {"upto": 60, "split": _NOTE}, {"split": _DEBT}],
            "missing": {"points": 10},
        },
        _categories(
            "phone",
            {"values": [True], "points": 0},
            {"values": [False], "points": 2},
            missing=20,
            other=30,
        ),
        _categories("grade", {"values": [" A"], "points": 0}, missing=1000, other=2000),
    ],
}

CLEAN_ROW = {
    "term": "36 months",
    "age": 39.0,
    "note": "kept",
    "debt": 1.0,
    "phone": True,
    "grade": " A",
}


def with_missing(name, values):
    """`CLEANED`, in which these values mean missing in that column."""
    others = [each for each in CLEANED["inputs"] if each["name"] != name]
    return CLEANED | {"inputs": [*others, {"name": name, "missing": values}]}


def _of_many_categories(name, *awkward):
    texts = [*awkward, 'a "b"', "<é>", *(f"level {at}" for at in range(1_000))]
    bins = [{"values": texts[at::3], "points": at} for at in range(3)]
    return _categories(name, *bins, missing=10, other=100)


MANY_CATEGORIES = {
    "format": 2,
    "name": "levels",
    "inputs": [
        {"name": "trimmed", "trim": True, "missing": ["", "gone"]},
        {"name": "untrimmed", "trim": False, "missing": ["gone"]},
        {"name": "with_nan", "trim": False},
    ],
    "features": [
        _of_many_categories("trimmed", "NaN"),
        _of_many_categories("untrimmed", " ", " padded "),
        _of_many_categories("with_nan", "NaN"),
    ],
}
