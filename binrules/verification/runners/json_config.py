"""The JSON config, read by the rule that the docs give and with none of the library's code."""

import json
import math
import string
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binrules.rules import EXPONENT_LIMIT, MISSING_WORDS, PER_FEATURE, Card
from binrules.targets.json_config import render
from binrules.targets.json_formulas import read_data
from binrules.verification.comparing import Answers
from binrules.verification.probes import Rows, replaced, texts_among
from binrules.verification.runners.runtime import Runtime, source

Node = dict[str, Any]
Array = NDArray[Any]

# Each takes many values at once. A missing one is NaN, in text too.
_TESTS: dict[str, Callable[[Array, Any], Array]] = {
    "missing": lambda values, _: values != values,
    "in": lambda values, listed: np.fromiter(map(listed.__contains__, values.tolist()), bool),
    "missing or in": lambda values, listed: (values != values) | _TESTS["in"](values, listed),
    "<=": np.less_equal,
    "<": np.less,
    "always": lambda values, _: np.ones(len(values), bool),
}


class JsonReader(Runtime):
    """The JSON config, evaluated by a reader that shares no code with scoring."""

    name = "reference reader"

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._config = json.loads(source(card, "json", render), object_hook=_with_sets)

    def answers(self) -> Answers:
        config, rows = self._config, self.rows
        everyone = np.arange(rows.rows)
        found = dict.fromkeys((each.name for each in self.outputs), np.full(rows.rows, None))
        derived = _derive(config, rows)
        found |= derived
        points, ranks = [], []
        units = {code: np.zeros(rows.rows, np.int64) for code in config.get("reason_codes", ())}
        for feature in config["features"]:
            outcomes, chosen = _choices(_outcomes(feature, rows, derived, everyone), rows.rows)
            for kind in outcomes[0].keys() & PER_FEATURE:
                by_outcome = _objects(each[kind] for each in outcomes)
                found[f"{feature['name']}_{kind}"] = by_outcome[chosen]
            points.append(np.array([each.get("points", 0) for each in outcomes])[chosen])
            ranks.append(np.array([each.get("reason_rank", np.inf) for each in outcomes])[chosen])
            for position, each in enumerate(outcomes):
                if loss := each.get("loss"):
                    units[loss["code"]][chosen == position] += loss["units"]
        if "base_points" in config:
            found["score"] = sum(points, config["base_points"])
        if scale := config.get("probability"):
            exponent = (found["score"] - scale["base_score"]) * scale["slope"]
            exponent = exponent.clip(-EXPONENT_LIMIT, EXPONENT_LIMIT)
            chance = 1 / (1 + scale["base_odds"] * np.exp(exponent))
            found["probability"] = np.maximum(chance, scale.get("floor", 0))
        for key, names in (("bands", ["band"]), ("grades", ["grade", "grade_pd"])):
            if key in config:
                matches = _first_matches(config[key], found["score"], everyone)
                ranges, chosen = _choices(matches, rows.rows)
                found |= {name: _objects(each[name] for each in ranges)[chosen] for name in names}
        count = config.get("reason_count")
        if units:
            found |= _codes_with_most(units, count)
        elif count:
            codes = _objects(feature["reason"]["code"] for feature in config["features"])
            table = np.array(ranks, float)
            for place in range(1, count + 1):
                lowest = table.argmin(axis=0)
                rank = table[lowest, everyone]
                table[lowest, everyone] = np.inf
                is_reason = rank < table.min(axis=0)  # A tie would leave the order open.
                found[f"reason_{place}"] = np.where(is_reason, codes[lowest], np.array(None))
        if segment := config.get("segment"):
            found["segment"] = _objects(
                segment["names"][int(at)] for at in derived[segment["derived"]]
            )
        if policy := config.get("policy"):
            _apply_policy(policy["rulings"], derived[policy["derived"]], found, count or 0)
        return {name: column.tolist() for name, column in found.items()}


def _codes_with_most(units: dict[str, Array], count: int) -> dict[str, Array]:
    """Return each row's reasons, given its total under each code. Ties go to the earlier code."""
    codes, table = _objects(iter(units)), np.array(list(units.values()))
    everyone, reasons = np.arange(table.shape[1]), {}
    for place in range(1, count + 1):
        most = table.argmax(axis=0)
        reasons[f"reason_{place}"] = np.where(
            table[most, everyone] > 0, codes[most], np.array(None)
        )
        table[most, everyone] = 0
    return reasons


def _derive(config: Node, rows: Rows) -> dict[str, Array]:
    """Work out each formula for each row, with None for missing."""
    operands = {each["column"]: _operand(each, rows) for each in config.get("operands", ())}
    derived: dict[str, Array] = {}
    for each in config.get("derived", ()):
        known = operands | derived
        named_rows = ({name: known[name][at] for name in known} for at in range(rows.rows))
        derived[each["name"]] = _objects(read_data(each["formula"], row) for row in named_rows)
    return derived


def _operand(node: Node, rows: Rows) -> Array:
    cells, missing = rows.values[node["column"]], set(node["missing"])
    if node["type"] == "date":
        texts = ((each or "").strip() for each in cells)
        missing |= {"", *MISSING_WORDS}
        days = {word[:10] for word in missing if word[4:5] == "-"}
        return _objects(
            None if v in missing or v[:10] in days else date.fromisoformat(v[:10]) for v in texts
        )
    values = _read(node, cells, missing).tolist()
    return _objects(None if each != each or each in missing else each for each in values)


def _apply_policy(rulings: list[Node], positions: Array, found: dict[str, Any], count: int) -> None:
    decided = [{} if at is None else rulings[int(at)] for at in positions]
    is_ruled = np.fromiter(map(bool, decided), bool)
    codes = found["decision_code"] = _objects(each.get("code") for each in decided)
    decisions = _objects(each.get("decision") for each in decided)
    found["decision"] = np.where(is_ruled, decisions, found.get("band", decisions))
    reasons = [codes, *(found[f"reason_{place}"] for place in range(1, count + 1))]
    for place in range(1, count + 1):
        found[f"reason_{place}"] = np.where(is_ruled, reasons[place - 1], reasons[place])


def _with_sets(node: Node) -> Node:
    return node | {"value": set(node["value"])} if isinstance(node.get("value"), list) else node


def _outcomes(
    node: Node, rows: Rows, derived: dict[str, Array], members: Array
) -> Iterator[tuple[Node, Array]]:
    """Yield each outcome below the node, with the row numbers among `members` that reach it."""
    if "derived" in node:
        values = np.array(derived[node["derived"]].tolist(), np.float64)
    else:
        values = _read(node, rows.values[node["column"]], node["rules"][0].get("value", ()))
    for rule, passed in _first_matches(node["rules"], values, members):
        yield from _outcomes(rule, rows, derived, passed) if "rules" in rule else [(rule, passed)]


def _read(node: Node, cells: list[Any], own_words: Iterable[Any]) -> Array:
    texts = texts_among(cells)
    if node["type"] == "text":
        cleaned = {each: each.strip(" ") if node.get("trim") else each for each in texts}
        return _objects(math.nan if each is None else cleaned.get(each, each) for each in cells)
    missing = {"", *MISSING_WORDS, *own_words}
    numbers = {each: _number(each.strip(string.whitespace), missing) for each in texts}
    return np.array(replaced(cells, numbers), np.float64)


def _number(text: str, missing: set[Any]) -> float:
    return math.nan if text in missing else float({"true": 1, "false": 0}.get(text.lower(), text))


def _first_matches(
    rules: list[Node], values: Array, members: Array
) -> Iterator[tuple[Node, Array]]:
    for rule in rules:
        passes = _TESTS[rule["test"]](values[members], rule.get("value"))
        yield rule, members[passes]
        members = members[~passes]
    assert not len(members), "the last rule always matches"


def _choices(matches: Iterator[tuple[Node, Array]], count: int) -> tuple[list[Node], Array]:
    """Return the rules, and each row's position among them."""
    rules, chosen = [], np.empty(count, np.intp)
    for position, (rule, members) in enumerate(matches):
        rules.append(rule)
        chosen[members] = position
    return rules, chosen


def _objects(values: Iterator[Any]) -> Array:
    return np.fromiter(values, object)
