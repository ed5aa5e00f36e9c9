"""`lower(spec)`: the one intermediate form that every target reads."""

from binrules.rules.emitting import PER_FEATURE, Output, available, outcome_value, outputs
from binrules.rules.forms import (
    EXPONENT_LIMIT,
    MISSING_ID,
    OTHER_ID,
    AtMost,
    Bands,
    Below,
    Card,
    FeatureRules,
    Input,
    IsMissing,
    OneOf,
    Outcome,
    Probability,
    Rule,
    Test,
    Tree,
    ValueType,
)
from binrules.rules.lowering import lower

__all__ = [
    "EXPONENT_LIMIT",
    "MISSING_ID",
    "OTHER_ID",
    "PER_FEATURE",
    "AtMost",
    "Bands",
    "Below",
    "Card",
    "FeatureRules",
    "Input",
    "IsMissing",
    "OneOf",
    "Outcome",
    "Output",
    "Probability",
    "Rule",
    "Test",
    "Tree",
    "ValueType",
    "available",
    "lower",
    "outcome_value",
    "outputs",
]
