"""Making a comparison such as `status < 0` see a column's special codes, by naming them in it."""

from collections.abc import Collection, Iterator

from binrules.formulas.forms import (
    ORDERINGS,
    Between,
    Case,
    Comparison,
    Formula,
    In,
    Logic,
    Name,
    Not,
    Number,
    listed_values,
    map_operands,
    operands,
    walk,
)


def thresholds(form: Formula, name: str) -> Iterator[float]:
    """Each number that a formula compares the column with, by size."""
    for test in (part for part in walk(form) if _is_threshold_test(part, name)):
        yield from (each.value for each in operands(test) if isinstance(each, Number))


def naming_codes(form: Formula, name: str, codes: Collection[float], *, is_value: bool) -> Formula:
    """The formula in which the column's comparisons with numbers take these codes for numbers.

    `status < 0` becomes `status < 0 or status in (-2, -1)`. A code that the formula names already
    is left alone. Unless the formula `is_value`, false and unknown are the same to it.
    """
    unnamed = sorted(code for code in codes if (name, code) not in listed_values(form))

    def rewritten(part: Formula, verdicts: set[bool]) -> Formula:
        """Rewrite a part in which these `verdicts` must be told from unknown."""
        if _is_threshold_test(part, name):
            test = part
            for verdict in sorted(verdicts, reverse=True):
                if own := tuple(Number(c + 0.0) for c in unnamed if _is_true(test, c) == verdict):
                    part = Logic("or" if verdict else "and", part, In(Name(name), own, not verdict))
            return part
        if isinstance(part, Not):
            verdicts = {not each for each in verdicts}
        elif isinstance(part, Case):
            verdicts = {True}
        return map_operands(part, lambda each: rewritten(each, verdicts))

    return rewritten(form, {True, False} if is_value else {True})


def naming_codes_like(form: Formula, other: Formula) -> Formula:
    """A derived formula, after `naming_codes` with the codes that the `other` names."""
    named: dict[str, list[float]] = {}
    for name, value in listed_values(other):
        if not isinstance(value, str):
            named.setdefault(name, []).append(value)
    for name, codes in named.items():
        form = naming_codes(form, name, set(codes), is_value=True)
    return form


def _is_threshold_test(form: Formula, name: str) -> bool:
    is_ordering = isinstance(form, Comparison) and form.operator in ORDERINGS
    others = [each for each in operands(form) if not isinstance(each, Number)]
    return (is_ordering or isinstance(form, Between)) and others == [Name(name)]


def _is_true(test: Formula, code: float) -> bool:
    first, *rest = (each.value if isinstance(each, Number) else code for each in operands(test))
    if isinstance(test, Between):
        return (rest[0] <= first <= rest[1]) != test.negated
    assert isinstance(test, Comparison)
    return bool(ORDERINGS[test.operator](first, *rest))
