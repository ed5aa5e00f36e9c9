"""A PMML Scorecard, whose attributes are tried in order, as bins that give the same points."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from binrules.errors import BinrulesError, DataError, listing
from binrules.files import PathLike, is_path, read_bytes
from binrules.importers.base_points import BASE_OPTION
from binrules.importers.draft import (
    Draft,
    Gaps,
    Node,
    Scaling,
    as_names,
    collecting,
    unknown_features,
)
from binrules.importers.pmml.bins import BinWriter, Result, profile_of
from binrules.importers.pmml.expressions import Expressions, Reading, Row, Term
from binrules.importers.pmml.fields import Document, children, number
from binrules.importers.pmml.outputs import (
    REASONS,
    Characteristic,
    read_outputs,
    read_reasons,
    uses_reasons,
)
from binrules.public import public
from binrules.spec import Spec, limits
from binrules.targets.pmml_reasons import NOTHING_LOST

_MOST_STEPS = 10_000_000
_NEUTRAL_TARGET = {"rescaleFactor": 1, "rescaleConstant": 0, "min": -math.inf, "max": math.inf}


@public
def from_pmml(
    source: PathLike | bytes,
    *,
    gap: Collection[str] = (),
    leave_out: Collection[str] = (),
    base_points: float | None = None,
    scaling: Scaling = None,
    name: str | None = None,
) -> Spec:
    """Import a PMML Scorecard, with its reason codes, its bands and its treatment of values.

    `source` is a path, or the document itself as text or bytes.

    - `gap` gives values that no attribute matches to the "lower" or the "upper" range. Write
      "FEATURE=lower" for one feature.
    - `leave_out` names the output fields, or "reasons", that a spec can't express and you can
      do without.
    - `base_points` are added to every score, where the document has no `initialScore`.
    - `scaling` holds the card's `pdo`, `base_score` and `base_odds`, which give probabilities.
    - `name` is the spec's; by default, the model's.

    >>> import binrules
    >>> spec = from_pmml('''<PMML version="4.4">
    ...   <DataDictionary><DataField name="age" dataType="double"/></DataDictionary>
    ...   <Scorecard initialScore="500" useReasonCodes="false">
    ...     <MiningSchema><MiningField name="age"/></MiningSchema>
    ...     <Characteristics><Characteristic>
    ...       <Attribute partialScore="-12">
    ...         <SimplePredicate field="age" operator="lessThan" value="25"/>
    ...       </Attribute>
    ...       <Attribute partialScore="10"><True/></Attribute>
    ...     </Characteristic></Characteristics>
    ...   </Scorecard>
    ... </PMML>''')
    >>> binrules.score(spec, {"age": [24, 25]}).tolist()
    [488, 510]
    """
    if isinstance(source, bytes) or (
        isinstance(source, str) and source.lstrip("\ufeff \t\r\n")[:1] == "<"
    ):
        title, content = "The document", source.lstrip()
    elif is_path(source):
        title, content = str(source), read_bytes(source, limits.FILE_BYTES)
    else:
        raise BinrulesError(f"Give PMML as a path, text or bytes, not a {type(source).__name__}.")
    document, draft = Document(content, title), Draft("PMML")
    gaps, leave_out = Gaps(gap), as_names(leave_out)
    draft.problems += unknown_features(gaps.features, [*document.columns, "score"])
    decisions: Node = {}
    has_reasons = REASONS not in leave_out and uses_reasons(document.scorecard)
    reader = _CharacteristicReader(document, gaps, draft, has_reasons)
    try:
        characteristics = list(reader.read_all())
        with collecting(draft.problems, "the Scorecard"):
            base_points = _base_points(document.scorecard, characteristics, base_points)
        with collecting(draft.problems, REASONS):
            if REASONS not in leave_out:
                decisions["reasons"] = read_reasons(document, characteristics, draft)
        decisions |= read_outputs(document, leave_out, gaps, draft)
    except RecursionError:
        raise DataError(f"{title} nests its predicates or expressions too deeply.") from None
    draft.refuse_problems(title)
    reader.record_cleaning()
    if leave_out:
        draft.report(f"The PMML's {listing(leave_out)} were left out.")
    stated_scaling = decisions.pop("scaling", None)
    name = name or document.scorecard.get("modelName") or "card"
    return draft.finish(name, scaling or stated_scaling, base_points, **decisions)


class _CharacteristicReader:
    """Adds a feature to the draft for each Characteristic that reads a column."""

    def __init__(self, document: Document, gaps: Gaps, draft: Draft, has_reasons: bool) -> None:
        self.document = document
        self.has_reasons = has_reasons
        self.gaps = gaps
        self.draft = draft
        self._readings: list[Reading] = []
        self._steps = 0

    def read_all(self) -> Iterator[Characteristic]:
        elements = self.document.scorecard.iterfind("Characteristics/Characteristic")
        parsed = []
        for position, element in enumerate(elements, 1):
            name = element.get("name") or f"characteristic {position}"
            with collecting(self.draft.problems, repr(name)):
                expressions = Expressions(self.document)
                attributes = [
                    _attribute(expressions, each) for each in element.iterfind("Attribute")
                ]
                parsed.append((name, element, expressions, attributes))
        # A feature is named by its first column, so one of two columns avoids those that are taken.
        taken = {
            name for *_, each, _ in parsed if len(each.readings) == 1 for name in each.readings
        }
        for name, element, expressions, attributes in parsed:
            with collecting(self.draft.problems, repr(name)):
                yield self._read(name, element, expressions, attributes, taken)

    def _read(
        self,
        name: str,
        element: Element,
        expressions: Expressions,
        attributes: list[tuple[Term, Term]],
        taken: set[str],
    ) -> Characteristic:
        readings = expressions.readings
        earned: dict[Result, tuple[float, str | None]] = {}
        codes = [
            each.get("reasonCode", element.get("reasonCode"))
            for each in element.iterfind("Attribute")
        ]

        usual = element.get("reasonCode") or next(filter(None, codes), None)

        def outcome(result: Result) -> Node:
            points, code = earned[result]
            has_own = self.has_reasons and code not in (None, usual, NOTHING_LOST)
            return {"points": points} | ({"reason": {"code": code}} if has_own else {})

        def first_match(row: Row) -> Result:
            self._steps += expressions.size
            if self._steps > _MOST_STEPS:
                raise DataError(
                    f"trying the card's tests takes over the limit of {_MOST_STEPS:,} steps"
                )
            for at, (predicate, score) in enumerate(attributes):
                if predicate.evaluate(row):
                    if (points := score.evaluate(row)) is None:
                        return None
                    earned[at, points] = float(points), codes[at]
                    return at, points
            return None

        if not readings:
            if first_match(Row()) is None:
                raise DataError("none of its attributes is ever true")
            return Characteristic(name, None, element, list(earned.values()), usual)
        writer = BinWriter(outcome, readings, self.gaps, self.draft)
        used = {each["name"] for each in self.draft.features}
        unused = [column for column in readings if column not in used]
        problems: list[str] = []
        for column in sorted(unused, key=taken.__contains__):
            with collecting(problems):
                feature = writer.split(profile_of(first_match, column, readings))
                self.draft.features.append(feature)
                self._readings += readings.values()
                return Characteristic(name, feature, element, list(earned.values()), usual)
        raise DataError(
            problems[0]
            if problems
            else f"another characteristic tests {listing(list(readings))} too, but a spec has "
            "one feature for a column. Join the two"
        )

    def record_cleaning(self) -> None:
        """Record each column's cleaning, and what the spec does that an engine wouldn't."""
        inner = (cell.get("split") for each in self.draft.features for cell in each["bins"])
        in_spec = {split["name"] for split in (*self.draft.features, *filter(None, inner))}
        lists_empty = {each.column.name for each in self._readings if "" in each.landmarks}
        for name, reading in {each.column.name: each for each in self._readings}.items():
            cleaning = reading.cleaning
            if reading.read_as == "text" and not self.document.is_ours and name not in lists_empty:
                cleaning = replace(cleaning, words=("",))  # An empty cell is loaded as missing.
            if name in in_spec:
                self.draft.clean(name, reading.read_as, cleaning)
            if reading.column.rejects_values:
                self.draft.report(
                    "the PMML rejects values that it declares invalid; the spec scores them.", name
                )
            if reading.is_single:
                self.draft.report(
                    "the PMML compares in single precision, so each cut stands where that "
                    "rounding changes the result.",
                    name,
                )


def _attribute(expressions: Expressions, attribute: Element) -> tuple[Term, Term]:
    """Return an Attribute's predicate and its points."""
    predicates = [each for each in children(attribute) if each.tag != "ComplexPartialScore"]
    if len(predicates) != 1:
        raise DataError("an Attribute needs exactly one predicate")
    predicate = expressions.predicate(predicates[0])
    formulas = [
        each for score in attribute.iterfind("ComplexPartialScore") for each in children(score)
    ]
    if not formulas:
        points = number(attribute, "partialScore")
        return predicate, Term(lambda row: points, "double")
    problems: list[str] = []
    with collecting(problems):
        score = expressions.expression(formulas[0], "double")
        if not score.passes and score.data_type != "string":
            return predicate, score
    raise DataError("a ComplexPartialScore computes its points, but a spec's bin has fixed ones")


def _base_points(
    scorecard: Element, characteristics: list[Characteristic], given: float | None
) -> float:
    """Return what is added to every score, and refuse whatever else changes the sum."""
    changes = [
        f"{attribute}={scorecard.get(attribute)!r}"
        for attribute, usual in (
            ("isScorable", "true"),
            ("x-mathContext", "double"),
            ("functionName", "regression"),
        )
        if scorecard.get(attribute, usual) != usual
    ]
    for target in scorecard.iterfind("Targets/Target"):
        changed = [
            key for key, usual in _NEUTRAL_TARGET.items() if number(target, key, usual) != usual
        ]
        changed += ["castInteger"] * ("castInteger" in target.attrib)
        changes += [f"a Target's {key}" for key in changed]
    if changes:
        raise DataError(f"a spec's score is a plain sum, and can't express {', '.join(changes)}")
    constants = (each.earned[0][0] for each in characteristics if each.feature is None)
    stated = sum(constants, number(scorecard, "initialScore", 0))
    if stated and given not in (None, stated):
        raise DataError(f"it has {stated:g} base points, so leave out {BASE_OPTION}")
    return stated or given or 0
