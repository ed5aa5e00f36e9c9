"""Random specs, as plain JSON."""

from hypothesis import strategies as st

from tests.examples import AWKWARD_TEXT
from tests.formulas import strategies as formula
from tests.oracle import written

# NUL is left out because several engines can't store it.
texts = st.sampled_from(AWKWARD_TEXT) | st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), max_size=6
)
numbers = st.one_of(
    st.integers(-50, 50).map(float),
    st.integers(-(10**7), 10**7).map(lambda n: n / 10**5),
    st.floats(allow_nan=False, allow_infinity=False),
)


@st.composite
def spec_documents(draw, names=None, texts=texts, numbers=numbers, cleaned=False):
    names = texts.filter(bool) if names is None else names
    columns = draw(st.lists(names, min_size=2, max_size=5, unique_by=str.casefold))
    has_woe, has_points = draw(st.sampled_from([(1, 1), (1, 1), (1, 1), (1, 0), (0, 1), (0, 0)]))
    points = draw(st.sampled_from([st.integers(-9, 9), st.integers(-99, 99).map(lambda n: n / 10)]))

    def outcome():
        woe = {"woe": draw(st.floats(-5, 5, allow_subnormal=False))} if has_woe else {}
        return woe | ({"points": draw(points)} if has_points else {})

    def ranges(limits):
        cuts = sorted(draw(st.lists(limits, max_size=4, unique=True)))
        return [{draw(st.sampled_from(["upto", "upto", "below"])): cut} for cut in cuts] + [{}]

    def groups(values):
        size = draw(st.integers(1, 3))
        return [{"values": values[at : at + size]} for at in range(0, len(values), size)]

    def split(name, inner_names):
        holds = draw(st.sampled_from([None, None, texts, texts, numbers, st.booleans()]))
        if holds is None:
            bins, special = (
                ranges(numbers),
                groups(draw(st.lists(numbers, max_size=3, unique=True))),
            )
        else:
            bins = groups(draw(st.lists(holds, min_size=1, max_size=8, unique=True)))
            special = [bins.pop()] if len(bins) > 1 and draw(st.booleans()) else []
        for cell in bins:
            refined = inner_names and draw(st.integers(0, 3)) == 3
            cell |= {"split": split(inner_names.pop(), [])} if refined else outcome()

        def policy():
            shared = draw(st.none() | st.integers(0, len(bins) - 1))
            return outcome() if shared is None else {"as_bin": shared}

        return {
            "name": name,
            "kind": "numeric" if holds is None else "categorical",
            "bins": bins,
            "special": [group | policy() for group in special],
            "missing": policy(),
        } | ({} if holds is None else {"other": policy()})

    second_columns = [columns.pop()]
    features = [split(name, second_columns) for name in columns]
    spec = {"format": 1, "name": draw(names), "features": features}
    if cleaned and draw(st.integers(0, 3)):
        splits = [*features, *(b["split"] for f in features for b in f["bins"] if "split" in b)]
        spec |= {"format": 2, "inputs": [draw(_inputs(each, texts, numbers)) for each in splits]}
    if has_points:
        spec["base_points"] = draw(points)
        if draw(st.booleans()):
            spec["scaling"] = {"pdo": 20, "base_score": draw(points), "base_odds": 19}
            bands = enumerate(ranges(points))
            spec["bands"] = [band | {"name": f"{draw(texts)}{at}"} for at, band in bands]
            baseline = draw(st.sampled_from(["best", "average"]))
            spec["reasons"] = {"count": draw(st.integers(1, 4)), "baseline": baseline}
            for feature in features:
                feature["reason"] = {"average_points": draw(points), "text": draw(texts)}
    return spec


@st.composite
def with_reasons(draw, documents):
    """Cards in which features share codes, cells have their own, and many losses tie."""
    spec = draw(documents.filter(lambda each: "base_points" in each or "segments" in each))
    unit = draw(st.sampled_from([1, 0.1, 0.0001]))
    averages = st.integers(-9, 9).map(lambda count: round(count * unit, 4))
    wordings = st.fixed_dictionaries(
        {}, optional={"code": st.sampled_from(["Z", "A", "R 3"]), "text": st.sampled_from("stu")}
    )

    def reword(split):
        policies = [split[key] for key in ("missing", "other") if key in split]
        for cell in [*split["bins"], *split.get("special", []), *policies]:
            if "split" in cell:
                reword(cell["split"])
            elif draw(st.integers(0, 2)) == 0 and (wording := draw(wordings)):
                cell["reason"] = wording

    baselines = [{}, {"baseline": "average"}, {"baseline": "cutoff", "cutoff": 0}]
    spec["reasons"] = {"count": draw(st.integers(1, 5)), **draw(st.sampled_from(baselines))}
    for card in spec.get("segments", [spec]):
        for feature in card["features"]:
            feature["reason"] = draw(wordings) | {"average_points": draw(averages)}
            reword(feature)
    return spec


@st.composite
def _inputs(draw, split, texts, numbers):
    """Cleaning that keeps every value that the split lists within reach."""
    listed = [v for cell in split["bins"] + split["special"] for v in cell.get("values", [])]
    if split["kind"] == "numeric" or not isinstance(listed[0], str):
        missing = draw(st.lists(numbers | st.sampled_from(["unknown", "n/k", "-"]), max_size=3))
        return {"name": split["name"], "missing": [v for v in missing if v not in listed]}
    trim = all(v == v.strip(" ") for v in listed) and draw(st.integers(0, 3)) > 0
    missing = [""] * draw(st.integers(0, 3)) + draw(st.lists(texts, max_size=2))
    missing = dict.fromkeys(v.strip(" ") if trim else v for v in missing)
    return {"name": split["name"], "trim": trim, "missing": [v for v in missing if v not in listed]}


@st.composite
def decision_documents(draw):
    """Specs with formulas, and mostly with policy rules and segments too."""
    from_formulas = {"ratio": formula.values("number", 2), "other": formula.formulas(2)}
    trees = {name: draw(each) for name, each in from_formulas.items()}
    trees["chained"] = (draw(st.sampled_from("+*/")), ("name", "ratio"), ("name", "other"))
    conditions = formula.conditions(1) | st.tuples(
        st.sampled_from(["<", ">=", "="]),
        st.sampled_from([("name", name) for name in trees]),
        st.sampled_from([("number", each) for each in formula.NUMBERS]),
    )
    points = draw(st.sampled_from([st.integers(-9, 9), st.integers(-99, 99).map(lambda n: n / 10)]))

    def outcome():
        return {"woe": draw(st.integers(-9, 9)) / 7, "points": draw(points)}

    def split(name, may_split):
        if name == "home":
            bins = [{"values": ["rent", "é"]} | outcome(), {"values": ["O'B"]} | outcome()]
            policies = {"missing": {"as_bin": 0}, "other": outcome()}
            return {"name": name, "kind": "categorical", "bins": bins, **policies}
        cuts = sorted(
            draw(st.lists(st.sampled_from(formula.NUMBERS[:12]), max_size=3, unique=True))
        )
        bins = [{draw(st.sampled_from(["upto", "below"])): cut} for cut in cuts] + [{}]
        for cell in bins:
            is_split = may_split and draw(st.integers(0, 5)) == 5
            inner = draw(st.sampled_from([each for each in (*trees, "y") if each != name]))
            cell |= {"split": split(inner, False)} if is_split else outcome()
        return {"name": name, "kind": "numeric", "bins": bins, "missing": outcome()}

    def card():
        names = st.lists(st.sampled_from([*trees, "x", "home"]), min_size=1, unique=True)
        return {"base_points": draw(points), "features": [split(n, True) for n in draw(names)]}

    spec = {"format": 2, "name": "decisions", "reasons": {"count": draw(st.integers(1, 3))}}
    spec["derived"] = [{"name": name, "formula": written(tree)} for name, tree in trees.items()]
    if draw(st.integers(0, 3)):
        spec["scaling"] = {"pdo": 20, "base_score": 0, "base_odds": 19}
        spec["bands"] = [{"name": "decline", "below": 0}, {"name": "approve"}]
        if draw(st.booleans()):
            spec["calibration"] = {"pdo": 17.5, "base_score": 1, "base_odds": 7.25, "floor": 0.1}
            cuts = enumerate(sorted(draw(st.lists(points, max_size=3, unique=True))))
            ends = [{"upto" if at % 2 else "below": cut} for at, cut in cuts] + [{}]
            spec["grades"] = [
                e | {"name": f"G{at}", "pd": (5 - at) / 10} for at, e in enumerate(ends)
            ]
    rules = enumerate(draw(st.lists(conditions, max_size=3)))
    if policy := [
        {"when": written(when), "decision": draw(st.sampled_from(["refer", "decline"]))}
        | {"code": f"P{at}", "text": f"Rule {at}"}
        for at, when in rules
    ]:
        spec["policy"] = policy
    if routes := draw(st.lists(conditions, max_size=2)):
        named = [{"name": f"part {at}", "when": written(when)} for at, when in enumerate(routes)]
        spec["segments"] = [each | card() for each in (*named, {"name": "others"})]
    else:
        spec |= card()
    formulas = [each.get("formula") or each.get("when", "") for each in _entries(spec)]
    spec["inputs"] = [
        {"name": name, "type": kind, "special": list(formula.CODES.get(name, ()))}
        for name, kind in formula.TYPES.items()
        if any(f'"{name}"' in each for each in formulas)
    ]
    return spec


def _entries(spec):
    return [each for key in ("derived", "policy", "segments") for each in spec.get(key, ())]
