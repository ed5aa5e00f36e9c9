"""The formula language: a small subset of SQL, parsed into forms of our own.

A formula is parsed, checked against the types of its names, and lowered. Scoring and the targets
take lowered forms only.
"""

from binrules.errors import FormulaError
from binrules.formulas.checking import check_condition, check_value, in_order
from binrules.formulas.forms import Formula, NameType, names_read
from binrules.formulas.inference import infer_types
from binrules.formulas.lowering import lower_condition, lower_value
from binrules.formulas.parsing import parse
from binrules.formulas.writing import canonical

__all__ = [
    "Formula",
    "FormulaError",
    "NameType",
    "canonical",
    "check_condition",
    "check_value",
    "in_order",
    "infer_types",
    "lower_condition",
    "lower_value",
    "names_read",
    "parse",
]
