"""Finding the bin that a user means in a feature's plain data, to give it a reason or a pin."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

from binrules.errors import BinrulesError, hint
from binrules.spec.models import Bin, Feature, Policy
from binrules.spec.paths import Path

Cell = dict[str, Any]


def find_cell(split: Cell, place: int | str | None, value: bool | float | str | None) -> Cell:
    """Return the bin or special group that holds `value`, or else the cell at `place`.

    A place is a bin's position, "missing", "other" or the name of a special group.
    """
    if value is not None:
        return _holder(split, value)
    if isinstance(place, Integral) and int(place) in range(len(split["bins"])):
        found: Cell = split["bins"][int(place)]
        return found
    named: dict[Any, Cell] = {g["name"]: g for g in split.get("special") or () if g.get("name")}
    named |= {key: split[key] for key in ("missing", "other") if split.get(key) is not None}
    if place not in named:
        raise BinrulesError(
            f"{split['name']!r} has no bin {place!r}. Its {len(split['bins'])} bins count from 0. "
            f"{hint(str(place), named)}"
        )
    return named[place]


def every_cell(split: Cell) -> Iterator[Cell]:
    """Yield the bins and the policies of a feature's plain data, at both levels."""
    policies = (*(split.get("special") or ()), split["missing"], split.get("other"))
    for cell in (*split["bins"], *filter(None, policies)):
        yield from every_cell(cell["split"]) if cell.get("split") else (cell,)


def cell_at(feature: Feature, path: Path) -> Bin | Policy:
    """Return the bin or the policy that stands behind an outcome."""
    cell: Any = feature
    for step in path:
        cell = getattr(cell, step) if isinstance(step, str) else cell[step]
    assert isinstance(cell, Bin | Policy)
    return cell


def write_pin(split: Cell, cell: Cell, points: float) -> None:
    """Pin a cell of this split, which must have points of its own."""
    if cell.get("as_bin") is not None:
        raise BinrulesError(
            f"In {split['name']!r}, those values share bin {cell['as_bin']}. Pin that bin, or "
            "first give them their own."
        )
    if cell.get("split"):
        raise BinrulesError(
            f"That bin of {split['name']!r} has a second level. Pin a bin within it."
        )
    cell["pin"] = points


def write_wording(cell: Cell, code: str | None, text: str | None) -> None:
    """Replace a cell's reason, or that of each cell in its second level."""
    if inner := cell.get("split"):
        for each in every_cell(inner):
            if each.get("as_bin") is None:
                write_wording(each, code, text)
    elif code is None and text is None:
        cell.pop("reason", None)
    else:
        cell["reason"] = {"code": code, "text": text}


def _holder(split: Cell, value: bool | float | str) -> Cell:
    cells: list[Cell] = [*(split.get("special") or ()), *split["bins"]]
    for cell in cells:
        if value in (cell.get("values") or ()):
            return cell
    if split["kind"] == "numeric" and not isinstance(value, str):
        bins: list[Cell] = split["bins"]
        return next((cell for cell in bins[:-1] if _is_within_cut(value, cell)), bins[-1])
    listed = [str(each) for cell in cells for each in cell.get("values") or ()]
    raise BinrulesError(f"No bin of {split['name']!r} lists {value!r}. {hint(str(value), listed)}")


def _is_within_cut(value: float, cell: Cell) -> bool:
    return bool(value < cell["below"] if cell.get("upto") is None else value <= cell["upto"])
