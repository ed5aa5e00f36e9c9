"""Which column of a points table holds the features, the bins and the points."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from binrules.errors import BinrulesError, DataError, DocumentError, hint, listing
from binrules.importers.intervals import CURRENCY, looks_like_range
from binrules.importers.sheet import Sheet

_HEADINGS = {
    "feature": "feature|variable|var|characteristic|predictor|(?:risk )?factor|field|name"
    "|merkmal|变量名?|特征",
    "bin": "bin|range|interval|attribute|value|category|condition|band|bucket|group|level"
    "|binning|categories|ausprägung|分箱|区间",
    "low": "low|lower|min|minimum|from|start",
    "high": "high|upper|max|maximum|to|end",
    "points": "point|pts|score|scorecard point|score point|partial score|punkte|得分|分数|分值",
}
ROLES = tuple(_HEADINGS)
# pandas numbers a heading that is repeated: Points.1.
_SUFFIX = r"s?(?: (?:name|label|bound|limit|value|range))?(?: (?:in|ex)cl(?:usive|uded)?)?(?: \d)?"
_STATISTIC = re.compile(
    r"woe|weight of evidence|iv|n|count|coef\w*|(?:good|bad|(?:non )?event)s?(?: rate)?"
)
_COMPARISON = re.compile(r"[<>]=?|[≤≥]|[lg][te]", re.IGNORECASE)


def roles_in(cells: Sequence[str], chosen: Mapping[str, str]) -> list[str | None]:
    """Return the role that each cell would have as a heading. Those in `chosen` are the user's."""
    named = {_words(name): role for role, name in chosen.items()}
    return [named.get(_words(cell)) or _usual_role(cell) for cell in cells]


def is_header(cells: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Tell whether a row names the column of points and two others."""
    roles = roles_in(cells, chosen)
    return "points" in roles and len(list(filter(None, roles))) >= 3


def is_statistic(heading: str) -> bool:
    """Tell whether a heading names a figure of the bins, such as their WOE."""
    return bool(_STATISTIC.fullmatch(_words(heading)))


def find_headings(sheet: Sheet, chosen: Mapping[str, str]) -> dict[str, str]:
    """Return the heading of each role that the table has. Those in `chosen` are the user's."""
    for role in chosen:
        if role not in ROLES:
            raise BinrulesError(f"A table has no {role!r} column. {hint(role, ROLES)}")
    chosen = {role: sheet.find(name) for role, name in chosen.items()}
    free = [name for name in sheet.names if name not in chosen.values()]
    found = {role: [name for name in free if _usual_role(name) == role] for role in ROLES}
    found |= {role: [name] for role, name in chosen.items()}
    if not found["feature"]:  # Some shops call the feature an attribute, and others its bin.
        found["feature"] = [name for name in free if _words(name) == "attribute"]
        found["bin"] = [name for name in found["bin"] if name not in found["feature"]]

    # SAS numbers its attributes in a column beside them.
    is_from_sas = sorted(map(_words, found["bin"])) == ["attribute", "group"]
    if is_from_sas and _are_bin_numbers(sheet.texts("Group")):
        found["bin"].remove(sheet.find("Group"))

    chose_a_bound = "low" in chosen or "high" in chosen
    if "bin" in chosen and not chose_a_bound:
        found["low"] = found["high"] = []
    has_bounds = bool(found["low"] and found["high"])
    if not has_bounds and (found["low"] or found["high"]) and (chose_a_bound or not found["bin"]):
        absent = "high" if found["low"] else "low"
        raise DataError(
            f"{sheet.title} has {listing(found['low'] or found['high'])}, but no column for the "
            f"other end of each range. Add one headed {absent!r}, or name it in headings "
            f"(--heading {absent}=HEADING)."
        )
    if has_bounds and chose_a_bound and "bin" not in chosen and len(found["bin"]) > 1:
        found["bin"] = []
    problems = []
    for role in ("feature", "points", *(("low", "high") if has_bounds else ()), "bin"):
        if len(found[role]) > 1 or not (found[role] or (role == "bin" and has_bounds)):
            advice = f"Name it in headings (--heading {role}=HEADING)."
            if role == "bin" and not found[role]:
                advice += " If two columns hold the ends of each range, name low and high instead."
            elif role == "points" and len(found[role]) > 1:
                advice = f"If tables stand side by side, put one under the other. If not: {advice}"
            held = listing(found[role] or sheet.names)
            problems.append(f"it needs one {role!r} column, and has {held}. {advice}")
    if problems:
        raise DocumentError(sheet.title, problems)
    unused = () if has_bounds else ("low", "high")
    headings = {role: names[0] for role, names in found.items() if names and role not in unused}
    _refuse_unread_bins(sheet, headings, is_chosen=has_bounds or "bin" in chosen)
    return headings


def sign_in(heading: str, strict: str) -> str:
    """Return the comparison that a heading such as "Max (exclusive)" or "From >=" states."""
    if re.search(r"incl|[<>]=|[≤≥]", heading, re.IGNORECASE):
        return f"{strict}="
    return strict if re.search(r"excl|[<>]", heading, re.IGNORECASE) else ""


def signed(sign: str, text: str) -> str:
    """Return the end of a range with its heading's comparison, unless it has its own."""
    return f"{sign}{text}" if re.match(rf"[-+]?{CURRENCY}?[\d.]", text) else text


def _refuse_unread_bins(sheet: Sheet, headings: Mapping[str, str], is_chosen: bool) -> None:
    """Refuse a table whose ranges stand, wholly or in part, in a column that isn't read."""
    others = sheet.unused_columns(headings.values())
    for name, cells in others.items():
        if signs := [cell for cell in cells if _COMPARISON.fullmatch(cell.strip())]:
            raise DataError(
                f"{sheet.title} has comparisons such as {signs[0]!r} in a column of their own, "
                f"{name!r}. Write each in the cell of its number, as in '<25', and remove that "
                "column."
            )
    labels = [] if is_chosen else [label.strip() for label in sheet.texts(headings["bin"])]
    if is_chosen or any(map(looks_like_range, labels)):
        return
    candidates = [name for name, cells in others.items() if sum(map(looks_like_range, cells)) > 1]
    if candidates or (others and _are_bin_numbers(labels)):
        raise DataError(
            f"{sheet.title} may only name or number its bins in {headings['bin']!r}, and define "
            f"them in {listing(candidates or list(others))}. Name the column that holds their "
            "values in headings (--heading bin=HEADING), or the two that hold their ends, as low "
            "and high."
        )


def _are_bin_numbers(labels: Sequence[str]) -> bool:
    """Tell whether the labels count 1, 2, 3, starting again for each feature or running on."""
    numbers = [re.fullmatch(r"(?:bin|group)?[ _]?(\d{1,4})", label, re.I) for label in labels]
    counted = [int(found[1]) for found in numbers if found]
    if len(counted) < 2 or len(counted) < sum(map(bool, labels)):
        return False
    return all(number in (0, 1, previous + 1) for previous, number in pairwise([0, *counted]))


def _usual_role(heading: str) -> str | None:
    words = _words(heading)
    roles = (
        role for role, usual in _HEADINGS.items() if re.fullmatch(f"(?:{usual}){_SUFFIX}", words)
    )
    return next(roles, None)


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))
