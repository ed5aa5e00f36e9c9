"""What a PMML Scorecard gives beside its score: reason codes, bands and a probability."""

import math
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from binrules.errors import DataError, hint
from binrules.importers.draft import Draft, Gaps, Node, collecting
from binrules.importers.pmml.bins import BinWriter, profile_of
from binrules.importers.pmml.expressions import Expressions
from binrules.importers.pmml.fields import Column, Document, children, number, typed
from binrules.rules import EXPONENT_LIMIT
from binrules.spec import limits
from binrules.spec.cells import every_cell
from binrules.targets.pmml_reasons import NOTHING_LOST

REASONS = "reasons"

_USUAL_REASON_COUNT = 4
_OF_THE_SCORE = ("predictedValue", "predictedDisplayValue")
_PROBABILITY = ["/", "+", "*", "exp", "max", "min", "*", "-"]


@dataclass(frozen=True)
class Characteristic:
    """A Characteristic as a feature, or as None if it is constant.

    `earned` holds the points and the reason code of each attribute that a row can reach, and
    `code` is the one that an attribute has unless its bin says otherwise.
    """

    name: str
    feature: Node | None
    element: Element
    earned: Sequence[tuple[float, str | None]]
    code: str | None


def _how_to_skip(name: str) -> str:
    """Return the advice that imports the card without one of its outputs."""
    return f"To import the rest, name it in leave_out (--leave-out {shlex.quote(name)})"


def uses_reasons(scorecard: Element) -> bool:
    """Tell whether a Scorecard gives reason codes."""
    return scorecard.get("useReasonCodes", "true") not in ("false", "0")


def read_reasons(
    document: Document, characteristics: Sequence[Characteristic], draft: Draft
) -> Node | None:
    """Give each feature its reason code and baseline, and return the spec's `reasons`."""
    scorecard = document.scorecard
    if not uses_reasons(scorecard):
        return None
    problems = []
    if (algorithm := scorecard.get("reasonCodeAlgorithm", "pointsBelow")) != "pointsBelow":
        problems.append(f"a spec ranks reasons by points below a baseline, not by {algorithm}")
    in_features = {code for each in characteristics if each.feature for _, code in each.earned}
    is_best = True
    for each, baseline in zip(characteristics, _baselines(document, characteristics), strict=True):
        named = [(points, code) for points, code in each.earned if code != NOTHING_LOST]
        if baseline is None or any(code is None for _, code in named):
            problems.append(f"{each.name!r} lacks a baselineScore or a reasonCode")
            continue
        if each.feature is not None:
            each.feature["reason"] = {"code": each.code, "average_points": baseline}
            most = max(cell["points"] for cell in every_cell(each.feature) if "points" in cell)
            is_best = is_best and baseline == most
        elif not document.is_ours and any(
            points < baseline or (points > baseline and code in in_features)
            for points, code in named
        ):
            problems.append(f"{each.name!r} reads no column, but counts towards a reason")
    draft.problems += [f"{REASONS}: {problem}. {_how_to_skip(REASONS)}" for problem in problems]
    for each in characteristics if is_best and not problems else ():
        if each.feature is not None:
            del each.feature["reason"]["average_points"]
    if not document.is_ours:
        draft.report("A code that lost no points is never a reason here, as it may be in PMML.")
    ranked = scorecard.iterfind("Output/OutputField[@feature='reasonCode']")
    count = max((number(each, "rank", 1) for each in ranked), default=_USUAL_REASON_COUNT)
    if not 1 <= count <= limits.REASONS:
        raise DataError(
            f"a spec gives 1 to {limits.REASONS} reasons, not {count:g}. {_how_to_skip(REASONS)}"
        )
    return {"count": int(count), "baseline": "best" if is_best else "average"}


def read_outputs(document: Document, leave_out: Collection[str], gaps: Gaps, draft: Draft) -> Node:
    """Return the spec's `bands`, `grades` and scale, where output fields state them."""
    fields = {
        each.get("name", ""): each for each in document.scorecard.iterfind("Output/OutputField")
    }
    for name in set(leave_out) - {*fields, REASONS}:
        draft.problems.append(f"there is no output {name!r}. {hint(name, [*fields, REASONS])}")
    scores, ranks = list(document.targets), []
    found: Node = {}
    for name, field in fields.items():
        feature = field.get("feature", "predictedValue")
        read = {each.attrib["field"] for each in field.iter() if "field" in each.attrib}
        if feature in _OF_THE_SCORE:
            scores.append(name)
        elif feature == "reasonCode":
            ranks.append(name)
        elif document.is_ours and read and read <= set(ranks):
            ranks.append(name)  # A reason may read the one before it.
        elif name in leave_out:
            continue
        elif document.is_ours and name == "grade_pd":
            for grade, term in zip(
                found.get("grades", ()), field.iterfind("Apply/Apply"), strict=False
            ):
                grade["pd"] = float(typed(term.findtext("Constant", ""), "double"))
        else:
            problems: list[str] = []
            with collecting(problems):
                if not read or not read <= set(scores):
                    raise DataError(f"a spec has no {feature} that reads more than the score")
                scaling = _scaling(field)
                is_grade = document.is_ours and name == "grade" and "grade_pd" not in leave_out
                key = "scaling" if scaling else "grades" if is_grade else "bands"
                if key in found:
                    raise DataError(f"a spec has only one set of {key}")
                found[key] = scaling or _bands(document, field, read, gaps, draft)
            advice = _how_to_skip(name)
            draft.problems += [f"the output {name!r}: {each}. {advice}" for each in problems]
    if "floor" in found.get("scaling", ()):
        found["calibration"] = dict(found["scaling"])
        del found["scaling"]["floor"]
    return found


def _bands(
    document: Document, field: Element, score_names: set[str], gaps: Gaps, draft: Draft
) -> list[Node]:
    expressions = Expressions(document)
    score = Column("score", Element("DataField", dataType="double"), Element("MiningField"))
    expressions.fields = dict.fromkeys(score_names, expressions.read(score))
    formula = [each for each in children(field) if each.tag not in ("Decisions", "Value")]
    term = expressions.expression(formula[0] if formula else field, field.get("dataType"))
    if term.data_type != "string":
        raise DataError("a spec's bands are names for ranges of the score, not numbers")
    profile = profile_of(term.evaluate, score.name, expressions.readings)
    if not profile.cells:
        raise DataError("a spec's bands are ranges of the score, not single scores")
    ranges = BinWriter(lambda name: {}, expressions.readings, gaps, draft).ranges(
        score.name, profile.cells
    )
    names = [name for _, name in ranges]
    if len(set(names)) < len(names):
        raise DataError("a spec's band is one range, but here a name is given to several")
    return [{"name": name, **cut} for cut, name in ranges]


def _scaling(field: Element) -> Node | None:
    """Return the scale behind a probability that is written as binrules writes it."""
    functions = [each.get("function") for each in field.iter("Apply")]
    if functions not in (_PROBABILITY, ["max", *_PROBABILITY]):
        return None
    constants = [float(typed(each.text or "", "double")) for each in field.iter("Constant")]
    floor = {"floor": constants.pop(0)} if constants and functions != _PROBABILITY else {}
    if len(constants) != 7:
        return None
    one, also_one, odds, lowest, highest, slope, base_score = constants
    if (one, also_one, -lowest, highest) != (1, 1, EXPONENT_LIMIT, EXPONENT_LIMIT) or slope <= 0:
        return None
    roundings = (float(f"{math.log(2) / slope:.{digits}g}") for digits in range(1, 18))
    pdo = next((each for each in roundings if math.log(2) / each == slope), math.log(2) / slope)
    return {"pdo": pdo, "base_score": base_score, "base_odds": odds, **floor}


def _baselines(document: Document, characteristics: Sequence[Characteristic]) -> list[float | None]:
    """Return each baseline, without the trace by which binrules raises it to break ties."""
    written: list[float | None] = []
    for each in characteristics:
        holders = [e for e in (each.element, document.scorecard) if "baselineScore" in e.attrib]
        written.append(number(holders[0], "baselineScore") if holders else None)
    # Where codes add up, the traces are in constant characteristics of their own.
    constants = {each.code for each in characteristics if each.feature is None}
    if not document.is_ours or constants - {NOTHING_LOST}:
        return written

    def lowered(digits: int) -> list[float | None]:
        return [
            None if baseline is None else round(baseline - (len(written) - at) / 10**digits, 12)
            for at, baseline in enumerate(written)
        ]

    def length(baselines: Iterable[float | None]) -> int:
        pairs = zip(characteristics, baselines, strict=True)
        return sum(
            len(f"{baseline or 0:.12f}".rstrip("0")) for each, baseline in pairs if each.feature
        )

    return [
        next((points for points, _ in each.earned if abs(points - baseline) < 1e-11), baseline)
        if baseline is not None
        else None
        for each, baseline in zip(
            characteristics, min(map(lowered, range(6, 14)), key=length), strict=True
        )
    ]
