"""Reading a user's master scale: grades, and the bounds of their probabilities."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from binrules.data.open import open_table
from binrules.data.readers.data_file import as_data_file
from binrules.errors import DataError, listing
from binrules.files import is_path
from binrules.spec import limits
from binrules.spec.evidence import MasterGrade

# A column has the first role that one of the words in its heading stands for.
_ROLES = {
    "max_pd": {"max", "maximum", "upper", "high", "hi", "to", "upto"},
    "min_pd": {"min", "minimum", "lower", "low", "lo", "from"},
    "pd": {"pd", "mid", "midpoint"},
    "grade": {"grade", "rating", "name"},
}
_FORM = "A master scale has the columns grade and max_pd, and may have min_pd and pd."


def read_master_scale(given: Any) -> list[MasterGrade]:
    """Read a file, a frame, or each grade's upper bound by name. The safest grade comes first."""
    if isinstance(given, Mapping) and all(isinstance(v, int | float) for v in given.values()):
        given = {"grade": list(map(str, given)), "max_pd": list(map(float, given.values()))}
    if is_path(given):
        file = as_data_file(given)
        given = replace(file, percent=file.percent or "fraction", notes=False)
        given = replace(given, text=[_columns(open_table(given).names)["grade"]])  # 01 stays 01.
    table = open_table(given)
    columns = _columns(table.names)
    texts = table.texts(columns.pop("grade")).tolist()
    names = [(each or "").strip() for each in texts]
    if not 0 < len(names) <= limits.BINS:
        raise DataError(f"A master scale has 1 to {limits.BINS:,} grades, not {len(names):,}.")
    if not all(0 < len(each) <= limits.NAME_LENGTH for each in names):
        raise DataError("Each grade of the master scale needs a short name.")
    if repeated := sorted({each for each in names if names.count(each) > 1}):
        raise DataError(f"The master scale names {listing(repeated)} more than once.")
    rows: list[dict[str, Any]] = [{"name": name} for name in names]
    for role, column in columns.items():
        for row, value in zip(rows, table.numbers(column).tolist(), strict=True):
            if math.isnan(value):
                continue
            if not 0 <= value <= 1:
                raise DataError(
                    f"The {column} of the grade {row['name']!r} is {value:g}. Write a probability "
                    "as a share such as 0.025, or as 2.5%."
                )
            row[role] = value
    return _grades(rows)


def _columns(names: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        words = set(re.findall("[a-z]+", name.lower()))
        if role := next((role for role, own in _ROLES.items() if own & words), None):
            if role in found:
                raise DataError(f"Both {found[role]!r} and {name!r} could be the {role}. {_FORM}")
            found[role] = name
    if not {"grade", "max_pd"} <= found.keys():
        raise DataError(f"{_FORM} This one has {listing(names)}.")
    return found


def _grades(rows: list[dict[str, Any]]) -> list[MasterGrade]:
    """Order the grades, and refuse gaps and overlaps. One for rows in default is left out."""
    rows = [{"max_pd": 1.0} | row for row in rows]
    rows = [row for row in rows if 1 not in (row.get("min_pd"), row.get("pd"))]
    if not rows:
        raise DataError("The master scale has no grade for rows that aren't in default.")
    rows.sort(key=lambda row: row["max_pd"])
    grades = []
    for safer, row in pairwise([{"max_pd": 0.0}, *rows]):
        name, start, end, pd = row["name"], safer["max_pd"], row["max_pd"], row.get("pd")
        if end == start:
            raise DataError(f"The grade {name!r} is empty: it starts and ends at {end:g}.")
        if start and not math.isclose(row.get("min_pd", start), start):
            raise DataError(
                f"The grade {name!r} starts at {row['min_pd']:g}, but {safer['name']!r} ends at "
                f"{start:g}. Make them meet, or leave out the lower bounds."
            )
        if pd is not None and not (pd and start <= pd <= end):
            raise DataError(
                f"The PD of the grade {name!r} is {pd:g}. It must be above 0, and from {start:g} "
                f"to {end:g}."
            )
        grades.append(MasterGrade(name=name, max_pd=end, pd=pd))
    return grades
