"""The PMML document, on pypmml."""

import json
import math
from importlib.metadata import version

from binrules.errors import import_extra
from binrules.rules import Card
from binrules.targets.pmml import pmml_outputs, render
from binrules.verification.comparing import Answers
from binrules.verification.probes import Value
from binrules.verification.runners.runtime import Runtime, source


class Pmml(Runtime):
    def __init__(self, card: Card) -> None:
        super().__init__(card)
        text = source(card, "pmml", render)
        self._model = import_extra("pypmml", "pmml").Model.fromString(text)
        self.name = f"pypmml {version('pypmml')}"
        self.outputs = pmml_outputs(card)

    def answers(self) -> Answers:
        data = [list(map(_in_json, row.values())) for row in self.rows]
        # As JSON of our own, since pypmml rounds a DataFrame's numbers to ten decimals.
        question = json.dumps({"columns": list(self.rows.values), "data": data})
        result = json.loads(self._model.predict(question))
        return dict(zip(result["columns"], zip(*result["data"], strict=True), strict=True))


def _in_json(value: Value) -> Value:
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value
