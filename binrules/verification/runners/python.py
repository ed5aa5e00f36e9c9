"""The generated Python, through each of its public functions."""

import platform
from collections.abc import Iterable
from itertools import islice
from operator import itemgetter
from typing import Any

from binrules.rules import PER_FEATURE, Card, available
from binrules.targets.python import render
from binrules.verification.comparing import Answers
from binrules.verification.runners.runtime import Runtime, source

# Of each batch. `explain` answers for every row, and the other functions run the same tests.
_ROWS_FOR_EVERY_FUNCTION = 1_000


class Python(Runtime):
    name = f"Python {platform.python_version()}"

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._module: dict[str, Any] = {}
        exec(compile(source(card, "python", render), "<generated Python>", "exec"), self._module)

    def answers(self) -> Answers:
        rows = self.rows
        cells = self._cells(map(self._module["explain"], rows))
        others = self._cells(
            map(self._from_other_functions, islice(rows, _ROWS_FOR_EVERY_FUNCTION))
        )
        if cells[: len(others)] != others:
            cells[: len(others)] = map(_agreed, cells, others)
        return self.by_column(cells)

    def _from_other_functions(self, row: dict[str, Any]) -> Any:
        explained = self._module["explain"](row)
        for key in explained.keys() & {"score", "probability", "band", "reasons"}:
            explained[key] = self._module[key](row)
        for name, bin_id in self._module["bins"](row).items():
            explained["features"][name]["bin"] = bin_id
        for name, woe in self._module["woe"](row).items() if self.card.has_woe else ():
            explained["features"][name]["woe"] = woe
        return explained

    def _cells(self, explanations: Iterable[dict[str, Any]]) -> list[Any]:
        """One flat list, since keeping the rows' dicts would cost more than making them."""
        kinds, reason_count = available(self.card), self.card.reason_count
        pick = itemgetter(*(kind for kind in kinds if kind in PER_FEATURE))
        whole = [kind for kind in kinds if kind not in (*PER_FEATURE, "reasons")]
        names = [feature.name for feature in self.card.features]
        no_reasons = [None] * reason_count
        cells: list[Any] = []
        for row in explanations:
            features = row["features"]
            for name in names:
                cells += pick(features[name])
            cells += [row[kind] for kind in whole]
            codes = [reason["code"] for reason in row.get("reasons", ())]
            cells += (codes + no_reasons)[:reason_count]
        return cells


def _agreed(explained: Any, other: Any) -> Any:
    return other if explained == other else f"{other!r}, but {explained!r} by explain"
