"""The decisions as JSON, for a runtime that reads its rules as data."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from binrules.rules import (
    Bands,
    Card,
    Derived,
    FeatureRules,
    Input,
    IsMissing,
    OneOf,
    Outcome,
    Test,
    Tree,
    Value,
)
from binrules.rules.forms import Policy
from binrules.spec.canonical import to_json
from binrules.spec.fields import plain_number
from binrules.targets.header import Header
from binrules.targets.json_formulas import as_data


def render(card: Card, header: Header) -> str:
    """Return the card as a JSON config."""
    config = _present(
        generated=header.lines,
        config_format=_format(card),
        name=card.name,
        fingerprint=card.fingerprint,
        base_points=card.base_points,
        probability=card.probability and _present(**asdict(card.probability)),
        bands=_ranges(band=card.bands),
        grades=_ranges(grade=card.grades, grade_pd=card.grade_pds),
        reason_count=card.reason_count or None,
        reason_codes=None if card.ranks_features else card.reason_codes,
        operands=[_operand(each.column) for each in card.operands] or None,
        derived=[{"name": v.name, "formula": as_data(v.formula)} for v in card.computed] or None,
        segment=card.segment and {"derived": card.segment.name, "names": card.segments},
        policy=card.policy and _policy(card.policy),
        features=[_feature(feature, card) for feature in card.features],
    )
    return to_json(config)


def _ranges(**outputs: Bands[Any] | None) -> list[dict[str, Any]] | None:
    """List the ranges of the score that these outputs share, each with its test and its values."""
    given = {name: bands for name, bands in outputs.items() if bands}
    if not given:
        return None
    tests = (*next(iter(given.values())).tests, None)
    return [
        _test(test) | {name: bands.names[at] for name, bands in given.items()}
        for at, test in enumerate(tests)
    ]


def _format(card: Card) -> int:
    """Return the oldest format that holds the card, so that older readers can go on."""
    if card.grades or (card.probability and card.probability.floor):
        return 5
    if not card.ranks_features:
        return 4
    return 3 if card.computed else 2 if any(map(_is_cleaned, card.inputs)) else 1


def _operand(column: Input) -> dict[str, Any]:
    return _reading(column) | {"missing": _missing(column)}


def _reading(column: Input) -> dict[str, Any]:
    return _present(column=column.name, type=column.type, trim=column.cleaning.trim or None)


def _missing(column: Input) -> list[float | str]:
    return _listed([*column.cleaning.codes, *column.cleaning.words])


def _policy(policy: Policy) -> dict[str, Any]:
    rulings = [_present(**asdict(each)) for each in policy.rulings]
    return {"derived": policy.first_true.name, "rulings": rulings}


def _feature(feature: FeatureRules, card: Card) -> dict[str, Any]:
    has_reason = card.reason_count and card.ranks_features
    reason = _present(code=feature.reason_code, text=feature.reason_text) if has_reason else None
    return _present(name=feature.name, reason=reason) | _tree(feature.tree, card)


def _tree(tree: Tree, card: Card) -> dict[str, Any]:
    value = tree.value
    tests = [*map(_test, tree.tests), _test(None)]
    if isinstance(value, Value) and _is_cleaned(value.column):
        # A reader of format 1 would ignore a new key, but stops at a test that it doesn't know.
        tests[tree.missing_position] = {"test": "missing or in", "value": _missing(value.column)}
    rules = [test | _result(each, card) for test, each in zip(tests, tree.results, strict=True)]
    if isinstance(value, Derived):
        return {"derived": value.name, "rules": rules}
    return _reading(value.column) | {"rules": rules}


def _is_cleaned(column: Input) -> bool:
    return bool(column.cleaning.trim or column.cleaning.words or column.cleaning.codes)


def _test(test: Test | None) -> dict[str, Any]:
    if test is None:
        return {"test": "always"}
    if isinstance(test, IsMissing):
        return {"test": "missing"}
    if isinstance(test, OneOf):
        return {"test": "in", "value": _listed(test.values)}
    return {"test": test.operator, "value": plain_number(test.limit)}


def _listed(values: Iterable[float | str]) -> list[float | str]:
    return [each if isinstance(each, str) else plain_number(each) for each in values]


def _result(result: Outcome | Tree, card: Card) -> dict[str, Any]:
    if isinstance(result, Tree):
        return _tree(result, card)
    loss = None if card.ranks_features else result.loss
    return _present(
        bin=result.id,
        label=result.label,
        woe=result.woe,
        points=result.points,
        reason_rank=result.reason_key if card.ranks_features else None,
        loss=loss and _present(**asdict(loss)),
    )


def _present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
