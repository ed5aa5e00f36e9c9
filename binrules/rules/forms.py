"""The intermediate form, which scoring and every target read.

A card reads columns (`Input`), works out named values from them (`Value`, `Derived`), and gives
each feature a `Tree`: an ordered list of tests of a value, where the first match wins. A feature's
name only names its outputs, and says nothing about what is read or tested.

Segments need no form of their own. The position of a row's segment is a derived value, and each
feature's tree tests that first. The first feature then stands for the segment itself: its label is
the segment's name, and its points are the segment's base points.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from binrules.formulas import Formula, names_read
from binrules.formulas.forms import Case, Number
from binrules.spec.cleaning import AS_IT_IS, Cleaning, ValueType
from binrules.spec.models import SqlType
from binrules.spec.paths import Path

T = TypeVar("T")

MISSING_ID = -1
OTHER_ID = -2
FIRST_SPECIAL_ID = -3
NOT_IN_SEGMENT_ID = -9999  # For a feature that the row's segment doesn't use.

# `exp` overflows past about 709, which some engines treat as an error.
EXPONENT_LIMIT = 500


@dataclass(frozen=True)
class IsMissing:
    """Passes NULL, None and NaN, and whatever the value's cleaning takes for missing."""


@dataclass(frozen=True)
class OneOf:
    """Passes a value that equals one of these. Booleans appear as the numbers 1 and 0."""

    values: tuple[float, ...] | tuple[str, ...]


@dataclass(frozen=True)
class AtMost:
    """Passes a number up to and including the limit."""

    limit: float
    operator: ClassVar[str] = "<="


@dataclass(frozen=True)
class Below:
    """Passes a number that is less than the limit."""

    limit: float
    operator: ClassVar[str] = "<"


Test = IsMissing | OneOf | AtMost | Below


@dataclass(frozen=True)
class Input:
    """A raw column that the card reads, and its cleaning. Numbers and booleans become doubles.

    Text that is blank, or one of `MISSING_WORDS`, is a missing number whatever the `cleaning`.
    `truths` are the categories that some loaders take for true, and those they take for false.
    """

    name: str
    type: ValueType
    sql_name: str
    sql_type: SqlType | None = None
    cleaning: Cleaning = AS_IT_IS
    truths: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())


@dataclass(frozen=True)
class Value:
    """A named value that trees test, which is a column once it is cleaned.

    Any number of trees may test one value. To find what it reads, use `inputs`; `column` is for
    the code that works the value out, in scoring and in each target.
    """

    name: str
    column: Input

    @property
    def type(self) -> ValueType:
        return self.column.type

    @property
    def cleaning(self) -> Cleaning:
        """The cleaning that is folded into the tests of this value, to spare a pass over it."""
        return self.column.cleaning

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The columns that this value is worked out from."""
        return (self.column,)


@dataclass(frozen=True)
class Derived:
    """A named value that a lowered formula works out from the values that it `reads`.

    The formula takes each of those once it is cleaned. The result is finite or missing.
    """

    name: str
    type: ValueType
    formula: Formula = field(hash=False)
    reads: "tuple[Value | Derived, ...]" = field(hash=False)
    cleaning: ClassVar[Cleaning] = AS_IT_IS

    @classmethod
    def of_condition(cls, condition: Formula, values: "Iterable[Value | Derived]") -> "Derived":
        """Return a value that is 1 where a lowered condition is true, and 0 in all other rows."""
        by_name = {each.name: each for each in values}
        reads = tuple(by_name[name] for name in names_read(condition))
        return cls("(condition)", "boolean", Case(((condition, Number(1.0)),), Number(0.0)), reads)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The columns that this value is worked out from."""
        return tuple(dict.fromkeys(column for each in self.reads for column in each.inputs))


@dataclass(frozen=True)
class Loss:
    """The `points` that an outcome lost against its baseline, and the reason given for them.

    A gain is negative. A row's reasons are the codes whose `units` add up to more than 0, the most
    first, with ties in the order of `Card.reason_codes`. Units are a power of ten of a point or,
    where no two features share a code, just the order of the losses. A reason takes its text and
    its feature from the first outcome with the most units under its code.
    """

    code: str
    text: str | None
    points: float
    units: int


@dataclass(frozen=True)
class Outcome:
    """The bin that a row ends in, with all that is given for it.

    Points are ints when all of a card's points are whole, and floats otherwise.
    `reason_key` is None where no points were lost. Sorting a row's keys puts the greatest loss
    first, with ties in spec order, and a key modulo the number of features is its feature's
    position. `path` leads from the feature to this outcome in the spec, and `counts` is the
    evidence stored there; no target reads either. An `id` is unique within its `segment`.

    Keys serve only a card that `ranks_features`; `loss` serves any card with reasons. Missing
    values that share a bin may have a reason of their own, so read `loss` from a tree's leaves.
    """

    id: int
    label: str
    woe: float | None
    points: float | None
    reason_key: int | None
    path: Path
    counts: tuple[float, ...] | None
    segment: str | None = None
    loss: Loss | None = field(default=None, compare=False)

    @property
    def is_bin(self) -> bool:
        """Whether it is a range or a group at its level, and not missing, other or special."""
        return self.path[-2:-1] == ("bins",)


@dataclass(frozen=True)
class Rule(Generic[T]):
    """A test, and the result for the values that pass it."""

    test: Test
    result: T


@dataclass(frozen=True, eq=False)
class Tree:
    """The tests of one value, each of which leads to an outcome or to a further tree.

    The rules run in this order: `IsMissing`, every `OneOf`, then cuts in ascending order. A value
    that passes none gets `otherwise`, which is `other` if the tree `is_categorical`, and else the
    highest range. A position is an index into `results`.
    """

    value: Value | Derived
    rules: "tuple[Rule[Outcome | Tree], ...]"
    otherwise: "Outcome | Tree"
    is_categorical: bool

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        return tuple(rule.test for rule in self.rules)

    @cached_property
    def listed_groups(self) -> tuple[tuple[Any, ...], ...]:
        """The values of each of this tree's own rules that lists some."""
        return tuple(test.values for test in self.tests if isinstance(test, OneOf))

    @cached_property
    def listed_values(self) -> tuple[Any, ...]:
        """The categories and special codes that this tree's own rules list, in rule order."""
        return tuple(each for group in self.listed_groups for each in group)

    @cached_property
    def cuts(self) -> tuple[float, ...]:
        """The limits between this tree's own ranges, in ascending order."""
        return tuple(test.limit for test in self.tests if isinstance(test, AtMost | Below))

    @property
    def missing_position(self) -> int:
        """The position of the result that missing values get."""
        return self.tests.index(IsMissing())

    @property
    def other_position(self) -> int | None:
        """The position of the result that unlisted categories get, or None for ranges."""
        return len(self.rules) if self.is_categorical else None

    def leaves_at(self, position: int | None) -> slice:
        """Return the part of `leaves` that lies under a position, which is empty for None."""
        if position is None:
            return slice(0, 0)
        sizes = [len(each.leaves) if isinstance(each, Tree) else 1 for each in self.results]
        start = sum(sizes[:position])
        return slice(start, start + sizes[position])

    @cached_property
    def results(self) -> "tuple[Outcome | Tree, ...]":
        """Each rule's result, and then `otherwise`."""
        return (*(rule.result for rule in self.rules), self.otherwise)

    @cached_property
    def is_nested(self) -> bool:
        return any(isinstance(result, Tree) for result in self.results)

    @cached_property
    def leaves(self) -> tuple[Outcome, ...]:
        """The outcome of every route through the tree, in rule order. Shared ones repeat."""
        return tuple(
            leaf
            for result in self.results
            for leaf in (result.leaves if isinstance(result, Tree) else (result,))
        )

    def walk(self) -> "Iterator[Tree]":
        """Yield this tree, then each distinct tree below it."""
        yield self
        for inner in dict.fromkeys(each for each in self.results if isinstance(each, Tree)):
            yield from inner.walk()


@dataclass(frozen=True, eq=False)
class FeatureRules:
    """One feature: its tree, its outcomes and its reason.

    `outcomes` holds each outcome once: regular bins, special groups, missing, then other. The
    reason and the baseline hold for every outcome only in a card that `ranks_features`.
    """

    name: str
    tree: Tree
    outcomes: tuple[Outcome, ...]
    reason_code: str
    reason_text: str | None
    baseline_points: float | None

    @cached_property
    def values(self) -> tuple[Value | Derived, ...]:
        """The values that the feature tests at any level, each once."""
        return tuple(dict.fromkeys(tree.value for tree in self.tree.walk()))

    @cached_property
    def reason_codes(self) -> tuple[str, ...]:
        """The codes that the feature's outcomes have, each once."""
        return tuple(dict.fromkeys(leaf.loss.code for leaf in self.tree.leaves if leaf.loss))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """The columns that the feature depends on, each once."""
        return tuple(dict.fromkeys(column for value in self.values for column in value.inputs))


@dataclass(frozen=True)
class Probability:
    """How a score becomes the probability of the event.

    That is 1 / (1 + base_odds * exp(e)), where e = (score - base_score) * slope, held within
    ±EXPONENT_LIMIT.
    """

    base_score: float
    base_odds: float
    slope: float
    floor: float | None = None


_Given = TypeVar("_Given")


@dataclass(frozen=True)
class Bands(Generic[_Given]):
    """A name or a number for each range of the score."""

    rules: tuple[Rule[_Given], ...]
    otherwise: _Given

    @property
    def tests(self) -> tuple[Test, ...]:
        return tuple(rule.test for rule in self.rules)

    @property
    def names(self) -> tuple[_Given, ...]:
        """What each range gives, from the lowest scores to the highest."""
        return (*(rule.result for rule in self.rules), self.otherwise)


@dataclass(frozen=True)
class Ruling:
    """What a policy rule gives a row: its decision, and a code that becomes the first reason."""

    decision: str
    code: str
    text: str | None


@dataclass(frozen=True)
class Policy:
    """The policy rules. `first_true` is the position of the one that decides a row, or missing.

    A row that none decides has its band as its decision, or none where the card has no bands.
    `conditions` has each rule's own lowered condition, which reads what `first_true` does.
    """

    first_true: Derived
    rulings: tuple[Ruling, ...]
    conditions: tuple[Formula, ...]


@dataclass(frozen=True, eq=False)
class Card:
    """A whole spec as rules: the columns read, the values tested, the features and the score.

    `base_points` is None when the spec has no points. `values` has each value after those that it
    reads. `derived` are those that the spec names, and `segment` is the position of a row's segment
    among `segments`. A card `ranks_features` if each feature has one code of its own, one text and
    one baseline, so that nothing needs adding up.
    """

    name: str
    find_fingerprint: Callable[[], str] = field(compare=False, repr=False)
    inputs: tuple[Input, ...]
    values: tuple[Value | Derived, ...]
    features: tuple[FeatureRules, ...]
    base_points: float | None
    probability: Probability | None
    bands: Bands[str] | None
    reason_count: int
    strips_cells: bool  # Whether files are read as format 1 does. No target knows of it.
    derived: tuple[Derived, ...] = ()
    policy: Policy | None = None
    segment: Derived | None = None
    segments: tuple[str, ...] = ()
    reason_codes: tuple[str, ...] = ()
    ranks_features: bool = True
    grades: Bands[str] | None = None
    grade_pds: Bands[float] | None = None

    @cached_property
    def fingerprint(self) -> str:
        """The spec's fingerprint, which fitting and scoring seldom need."""
        return self.find_fingerprint()

    @cached_property
    def banded(self) -> dict[str, Bands[Any]]:
        """The outputs that follow from the range that the score is in, by their usual names."""
        every = {"band": self.bands, "grade": self.grades, "grade_pd": self.grade_pds}
        return {name: bands for name, bands in every.items() if bands}

    @property
    def binned_features(self) -> tuple[FeatureRules, ...]:
        """The features but for the first of a segmented card, which stands for the segment."""
        return self.features[bool(self.segment) :]

    @cached_property
    def computed(self) -> tuple[Derived, ...]:
        """Every value that a formula works out, each after those that it reads."""
        return tuple(each for each in self.values if isinstance(each, Derived))

    @cached_property
    def operands(self) -> tuple[Value, ...]:
        """The cleaned columns that formulas read."""
        read = (each for value in self.computed for each in value.reads)
        return tuple(dict.fromkeys(each for each in read if isinstance(each, Value)))

    @cached_property
    def trees(self) -> dict[Value | Derived, list[Tree]]:
        """The trees that test each value, in any feature and at any level."""
        trees: dict[Value | Derived, list[Tree]] = {value: [] for value in self.values}
        for feature in self.features:
            for tree in feature.tree.walk():
                trees[tree.value].append(tree)
        return trees

    @cached_property
    def contributors(self) -> dict[str, list[FeatureRules]]:
        """The features that can add to each of the `reason_codes`, or take from it."""
        found: dict[str, list[FeatureRules]] = {code: [] for code in self.reason_codes}
        for feature in self.features:
            for code in feature.reason_codes:
                found[code].append(feature)
        return found

    def key_term(self, code: str, outcome: Outcome) -> int:
        """Return what an outcome adds to a code's key, which starts as the code's position.

        No two keys are equal, the lowest is the first reason, and only a negative one is a reason.
        """
        loss = outcome.loss
        return -loss.units * len(self.reason_codes) if loss and loss.code == code else 0

    def trees_testing(self, column: Input) -> list[Tree]:
        """Return the trees that test a column itself, whose listed values and cuts are its own."""
        return self.trees.get(Value(column.name, column), [])

    @property
    def has_woe(self) -> bool:
        return self.features[0].outcomes[0].woe is not None

    @property
    def has_points(self) -> bool:
        return self.base_points is not None

    @property
    def whole_points(self) -> bool:
        return isinstance(self.base_points, int)
