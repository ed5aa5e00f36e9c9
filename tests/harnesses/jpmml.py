"""JPMML-Evaluator as a runtime for the PMML document, in the place of pypmml."""

import atexit
import dataclasses
import string
from functools import cache
from importlib.util import find_spec
from shutil import which

import pytest

from binrules.targets.pmml import pmml_outputs, render
from binrules.verification.runners import RUNNERS
from binrules.verification.runners.runtime import Runtime, source


@cache
def _backend():
    from jpmml_evaluator import make_backend

    backend = make_backend("py4j")
    atexit.register(backend.destroyGateway)  # Or Java would outlive the tests.
    return backend


def evaluator_of(text):
    from jpmml_evaluator import make_evaluator

    return make_evaluator(text.encode(), _backend())


class Jpmml(Runtime):
    name = "JPMML-Evaluator"

    def __init__(self, card):
        super().__init__(card)
        self.evaluator = evaluator_of(source(card, "pmml", render))
        self.outputs = pmml_outputs(card)

    def answers(self):
        rows = map(self.unpadded, self.rows)
        # By default, its Python side would turn NaN into a missing value before the engine saw it.
        results = [self.evaluator.evaluate(row, nan_as_missing=False) for row in rows]
        return {each.name: [result[each.name] for result in results] for each in self.outputs}

    def unpadded(self, row):
        """JPMML stops at a word for a missing number that has white space around it."""
        return row | {
            each.name: cell.strip(string.whitespace)
            for each in self.card.inputs
            if each.type == "number" and isinstance(cell := row[each.name], str)
            if each.cleaning.is_no_number(cell)
        }


@pytest.fixture
def on_jpmml(monkeypatch, require):
    """Have the runner of the `pmml` target use JPMML."""
    require(find_spec("jpmml_evaluator") and which("java"), "Java, and the engines extra")
    monkeypatch.setitem(RUNNERS, "pmml", dataclasses.replace(RUNNERS["pmml"], start=Jpmml))
