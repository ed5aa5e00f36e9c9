"""Rules over numpy arrays."""

from binrules.scoring.columns import (
    Column,
    Columns,
    Numbers,
    Texts,
    clean,
    merge_levels,
)
from binrules.scoring.evaluation import (
    Result,
    evaluate,
    leaf_table,
    outcome_positions,
    probability,
    score_at,
)
from binrules.scoring.matching import locate, look_up, match
from binrules.scoring.values import read_value, rows_where, with_derived

__all__ = [
    "Column",
    "Columns",
    "Numbers",
    "Result",
    "Texts",
    "clean",
    "evaluate",
    "leaf_table",
    "locate",
    "look_up",
    "match",
    "merge_levels",
    "outcome_positions",
    "probability",
    "read_value",
    "rows_where",
    "score_at",
    "with_derived",
]
