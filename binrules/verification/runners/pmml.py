"""The PMML document, on pypmml."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from binrules.data.database.connection import columns_of
from binrules.errors import import_extra
from binrules.rules import Card
from binrules.targets.pmml import pmml_outputs, render
from binrules.verification.comparing import Answers
from binrules.verification.probes import RawValue
from binrules.verification.runners.runtime import Runtime, source

_FEWEST_ROWS_A_MODEL = 10_000


class Pmml(Runtime):
    """The PMML document, evaluated by pypmml.

    pypmml remembers each text that it meets, and copies all those before it for each new one. So
    a fresh model takes over once the rows far outnumber the categories, which it starts with.
    """

    def __init__(self, card: Card) -> None:
        super().__init__(card)
        self._text = source(card, "pmml", render)
        self._load_model()
        self.name = f"pypmml {version('pypmml')}"
        self.outputs = pmml_outputs(card)
        trees = (tree for each in card.inputs for tree in card.trees_testing(each))
        categories = max((len(each.listed_values) for each in trees), default=0)
        self._rows_a_model = max(_FEWEST_ROWS_A_MODEL, 2 * categories)

    def _load_model(self) -> None:
        with _without_logging():
            self._model = import_extra("pypmml", "pmml").Model.fromString(self._text)
        self._rows_answered = 0

    def answers(self) -> Answers:
        data = [list(map(_in_json, row.values())) for row in self.rows]
        size = self._rows_a_model
        results = [self._predict(data[at : at + size]) for at in range(0, len(data), size)]
        rows = [row for each in results for row in each["data"]]
        return dict(zip(results[0]["columns"], columns_of(rows), strict=True))

    def _predict(self, data: list[list[RawValue]]) -> Any:
        if self._rows_answered >= self._rows_a_model:
            self._load_model()
        self._rows_answered += len(data)
        # As JSON of our own, since pypmml rounds a DataFrame's numbers to ten decimals.
        question = json.dumps({"columns": list(self.rows.values), "data": data})
        with _without_logging():
            return json.loads(self._model.predict(question))

    def close(self) -> None:
        with _without_logging():
            del self._model  # This talks to Java too.


@contextmanager
def _without_logging() -> Iterator[None]:
    """Silence py4j while it talks to Java.

    Once Ctrl-C has ended Java, py4j prints tracebacks unless the root logger has a handler.
    """
    root, silence = logging.getLogger(), logging.NullHandler()
    root.addHandler(silence)
    try:
        yield
    finally:
        root.removeHandler(silence)


def _in_json(value: RawValue) -> RawValue:
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
