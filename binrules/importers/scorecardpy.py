"""The bins and the card of scorecardpy, or of R's scorecard package, which it copies."""

import math
import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from binrules.errors import BinrulesError, DataError, listing
from binrules.files import PathLike
from binrules.importers.base_points import find_base_points, is_base_row
from binrules.importers.draft import (
    Draft,
    Node,
    Scaling,
    as_names,
    bins_around,
    collecting,
    unknown_features,
)
from binrules.importers.intervals import all_look_like_ranges
from binrules.importers.labels import PLAIN_NUMBER, TOOL_SEPARATOR
from binrules.importers.sheet import Sheet, header_with
from binrules.public import public
from binrules.spec import Spec

Rows = dict[str, Node]
"""A variable's outcomes by the label of their bin."""

_HOW_TO_EXPORT = "Call pandas.concat(bins).to_csv(path), and the same for the card."
_MISSING = "missing"
# R pads its numbers with spaces, and closes its ranges on the right if it is asked to.
_RANGE = re.compile(
    rf"(?P<opening>[\[(]) *(?P<low>{PLAIN_NUMBER}|-inf), *"
    rf"(?P<high>{PLAIN_NUMBER}|\+?inf)(?P<closing>[)\]])",
    re.IGNORECASE,
)


@public
def from_scorecardpy(
    bins: PathLike | Any = None,
    card: PathLike | Any = None,
    *,
    keep_special: bool = False,
    categorical: Collection[str] = (),
    base_points: float | None = None,
    scaling: Scaling = None,
    name: str = "card",
) -> Spec:
    """Import what `woebin` returned (`bins`), what `scorecard` returned (`card`) or both.

    Each may be the dict of frames, one frame or its file. R's scorecard package is read alike.

    - `keep_special` gives special codes what the tables list, as R does. By default the spec
      ignores them wherever scorecardpy does when it scores.
    - `categorical` names the variables whose bins are text, even if they look like ranges.
    - `base_points` are for a card that has lost its row of them.
    - `scaling` holds the card's `pdo`, `base_score` and `base_odds`, which give probabilities.
    - `name` is the spec's.

    >>> import binrules
    >>> import pandas as pd
    >>> rows = [("basepoints", None, 400), ("age", "(-Inf,26]", 5)]
    >>> rows += [("age", "(26, Inf]%,%missing", 9)]
    >>> spec = from_scorecardpy(card=pd.DataFrame(rows, columns=["variable", "bin", "points"]))
    >>> binrules.score(spec, {"age": [26, 40]}).tolist()
    [405, 409]
    """
    if bins is None and card is None:
        raise BinrulesError(f"Give scorecardpy's bins, its card or both. {_HOW_TO_EXPORT}")
    draft = Draft("scorecardpy")
    variables = {} if bins is None else _read(_sheets(bins), "woe")
    if card is not None:
        sheets = _sheets(card)
        points = _read(sheets, "points")
        in_table = _take_base_points(points)
        if sheets:
            base_points = find_base_points(sheets[0], in_table, base_points, draft) or 0
        variables = points if bins is None else _joined(variables, points)
    categorical = as_names(categorical)
    draft.problems += unknown_features(categorical, variables)

    is_live = isinstance(bins, Mapping) or isinstance(card, Mapping)
    for key, rows in variables.items():
        with collecting(draft.problems):
            is_numeric = key not in categorical and _is_numeric(key, rows, is_live)
            draft.add_from_tool(
                {"name": key, **_feature(key, rows, is_numeric, keep_special, draft)}
            )
    return draft.finish(name, scaling, base_points)


def _sheets(source: Any) -> list[Sheet]:
    tables = source.values() if isinstance(source, Mapping) else [source]
    return [Sheet(table, _HOW_TO_EXPORT, header_with("variable", "bin")) for table in tables]


def _read(sheets: list[Sheet], figure: str) -> dict[str, Rows]:
    variables: dict[str, Rows] = {}
    sign = -1 if figure == "woe" else 1  # scorecardpy's WOE is ln(bad / good).
    for sheet in sheets:
        columns = sheet.feature_names("variable"), sheet.texts("bin"), sheet.numbers(figure)
        key = ""
        for named, label, value in zip(*columns, strict=True):
            key = named or key  # Excel's merged cells name a variable once.
            if label in variables.setdefault(key, {}):
                raise DataError(f"{sheet.title} lists the bin {label!r} of {key!r} twice.")
            variables[key][label] = {figure: sign * value}
    return variables


def _take_base_points(variables: dict[str, Rows]) -> float | None:
    """Remove the row of base points from a card, and return them."""
    keys = [
        key
        for key, rows in variables.items()
        if len(rows) == 1 and (key == "basepoints" or is_base_row(key, next(iter(rows)).strip()))
    ]
    if len(keys) > 1:
        raise DataError(f"The card gives its base points twice, as {listing(keys)}. Remove one.")
    return next((each["points"] for key in keys for each in variables.pop(key).values()), None)


def _is_numeric(key: str, rows: Rows, is_live: bool) -> bool:
    """Tell whether the labels are the tool's ranges. A table's other ranges are refused."""
    parts = [part for label in rows for part in label.split(TOOL_SEPARATOR) if part != _MISSING]
    ranges = [found for part in parts if (found := _RANGE.fullmatch(part))]
    if any(math.isinf(float(found[end])) for found in ranges for end in ("low", "high")):
        return True
    if "" in rows:
        raise DataError(
            f"A bin of {key!r} has no label. If pandas read a category such as 'NA' as missing, "
            "give the file itself. If the row is a total, remove it."
        )
    if not is_live and all_look_like_ranges(parts):
        raise DataError(
            f"The bins of {key!r} ({listing(parts)}) look like ranges, but scorecardpy writes "
            "those as '[-inf,25.0)'. If the column holds this very text, name it in categorical "
            f"(--categorical {key!r}). If it holds numbers, import the card as a points table "
            "(binrules import table)."
        )
    return False


def _joined(bins: dict[str, Rows], card: dict[str, Rows]) -> dict[str, Rows]:
    if differing := [key for key in card if set(card[key]) != set(bins.get(key, ()))]:
        raise DataError(
            f"The card and the bins differ for {listing(differing)}. "
            "Export both from the same model, or give the card alone."
        )
    return {
        key: {label: bins[key][label] | outcome for label, outcome in rows.items()}
        for key, rows in card.items()
    }


def _feature(key: str, rows: Rows, is_numeric: bool, keep_special: bool, draft: Draft) -> Node:
    # What matches no bin becomes NaN, which the total score counts as 0.
    unmatched = dict.fromkeys(next(iter(rows.values())), 0)
    if not is_numeric or not any(_MISSING in label.split(TOOL_SEPARATOR) for label in rows):
        draft.report(
            "where no bin matches (an unseen category, or missing without a bin), scorecardpy "
            "gives NaN and adds 0 to the score; the spec gives 0.",
            key,
        )
    if is_numeric:
        return {"kind": "numeric", "missing": unmatched} | _numeric(key, rows, keep_special, draft)
    defaults = {"kind": "categorical", "missing": unmatched, "other": unmatched}
    return defaults | _categorical(key, rows, draft)


def _numeric(key: str, rows: Rows, keep_special: bool, draft: Draft) -> Node:
    matches = {
        found: label
        for label in rows
        for part in label.split(TOOL_SEPARATOR)
        if (found := _RANGE.fullmatch(part))
    }
    ranges = sorted(matches, key=lambda found: (float(found["low"]), float(found["high"])))
    labels = [matches[found] for found in ranges]
    lows, highs = ([float(found[end]) for found in ranges] for end in ("low", "high"))
    sides = {lower["closing"] + upper["opening"] for lower, upper in pairwise(ranges)}
    if [*lows, math.inf] != [-math.inf, *highs] or sides not in (set(), {")["}, {"]("}):
        raise DataError(
            f"The bins of {key!r} have a gap or an overlap, or close on both sides: "
            f"{listing(labels)}. Look for a row that is lost, mistyped or under another spelling "
            "of the name. If the column holds this very text, name it in categorical "
            f"(--categorical {key!r})."
        )
    bound = "upto" if sides == {"]("} else "below"
    is_from_r = bound == "upto" or ranges[0]["low"] == "-Inf"
    if not is_from_r:
        draft.report("scorecardpy scores an infinity as -999; the spec gives it an outer bin.", key)

    policies = {
        part: {"as_bin": labels.index(label)} if label in labels else outcome
        for label, outcome in rows.items()
        for part in label.split(TOOL_SEPARATOR)
        if not _RANGE.fullmatch(part)
    }
    feature: Node = {"bins": bins_around(highs[:-1], [rows[label] for label in labels], bound)}
    # scorecardpy looks for the codes only if every label that isn't a range is an integer.
    finds_codes = is_from_r or all(re.fullmatch(r"-?\d+", part) for part in policies)
    if _MISSING in policies:
        feature["missing"] = policies.pop(_MISSING)
    if unknown := [part for part in policies if not re.fullmatch(PLAIN_NUMBER, part)]:
        raise DataError(
            f"{key!r} has ranges, but also the labels {listing(unknown)}. Write 'missing' "
            "for missing values, or import the card as a points table (binrules import table)."
        )
    if policies and not (finds_codes or keep_special):
        draft.report(
            "scorecardpy lists special codes, but scores them by the range that they fall in, "
            "and so does the spec. To use the listed rows, give keep_special (--keep-special).",
            key,
        )
    elif policies:
        if not is_from_r:
            quirk = "scorecardpy finds special codes only in an integer column; the spec, in any."
            draft.report(quirk, key)
        codes = {float(part): policy for part, policy in policies.items()}
        feature["special"] = [{"values": [code], **policy} for code, policy in codes.items()]
    return feature


def _categorical(key: str, rows: Rows, draft: Draft) -> Node:
    feature: Node = {"bins": []}
    for label, outcome in rows.items():
        parts = label.split(TOOL_SEPARATOR)
        values = [part for part in parts if part not in (_MISSING, "")]
        if _MISSING in parts:
            feature["missing"] = {"as_bin": len(feature["bins"])} if values else outcome
            # scorecardpy can't tell these texts from a missing value.
            feature["special"] = [{"values": [_MISSING, "nan"], **feature["missing"]}]
            draft.report("scorecardpy may score None as unseen; here it goes as NaN does.", key)
        if values:
            feature["bins"].append({"values": values, **outcome})
    return feature
