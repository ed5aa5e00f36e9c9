"""Rejects that stay in a database, and the accepts together with them."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from typing import Any

from binrules.data.counts.inference import ByScore, Inference
from binrules.data.database import tally
from binrules.data.database.derived import DerivedRelation
from binrules.data.database.grouping import Selection, count_by, double
from binrules.data.database.relation import Key, OnBatch, Relation, T
from binrules.data.database.sample import SqlSample
from binrules.data.database.stacked import StackedRelation
from binrules.rules import Card
from binrules.targets.sql.dialect import Dialect

_SCORE = "binrules_accepts_score"
_ONE = Key("1")


class _ScoredRelation(DerivedRelation):
    """A relation with each row's score as a column, so that many tests of it work it out once."""

    def __init__(self, inner: Relation, card: Card) -> None:
        super().__init__(inner, ())
        self._score = tally.score(inner, card)

    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        return self.inner.fetch(*self._with_score(query, reads))

    def map_batches(
        self, work: OnBatch[T], query: Callable[[str], str], reads: Set[str], beside: Set[str]
    ) -> Iterator[T]:
        return self.inner.map_batches(work, *self._with_score(query, reads), beside)

    def _with_score(
        self, query: Callable[[str], str], reads: Set[str]
    ) -> tuple[Callable[[str], str], Set[str]]:
        if _SCORE not in reads:
            return query, reads
        select, fence = f"SELECT t.*, {self._score.sql} AS {_SCORE}", self.dialect.fence
        return (
            lambda source: query(f"(\n{select}\nFROM {source} t\n{fence})"),
            reads | self._score.reads,
        )


def as_rejects(rows: SqlSample, code: int, accepts: SqlSample) -> SqlSample:
    """Return one class of the rows as goods, which they stay until their outcome is inferred."""
    chosen = rows.selection.where(Key.built_on(f"{rows.label.sql} = {code}", rows.label))
    return _counted(chosen, Key("0"), accepts)


def with_inference(accepts: SqlSample, rejects: SqlSample, inference: Inference) -> SqlSample:
    """Return the rows that stand for all applicants."""
    dialect, weight = accepts.relation.dialect, accepts.selection.weight or _ONE
    if inference.factors:
        factor = _by_score(dialect, inference.factors)
        weight = Key.built_on(f"({weight.sql}) * {factor.sql}", weight, factor)
        relation = _ScoredRelation(accepts.relation, inference.card)
        selection = Selection(relation, accepts.selection.conditions, weight)
        return _counted(selection, accepts.label, accepts)

    assert inference.bad_shares is not None
    is_reject, conditions = Key.all_of(rejects.selection.conditions), accepts.selection.conditions
    if isinstance(rejects.relation, StackedRelation):
        conditions += (rejects.relation.is_first,)
    is_accept = Key.all_of(conditions)

    def either(of_reject: Key, of_accept: Key) -> Key:
        sql = f"CASE WHEN {is_reject.sql} THEN {of_reject.sql} ELSE {of_accept.sql} END"
        return Key.built_on(sql, is_reject, of_reject, of_accept)

    def as_double(key: Key) -> Key:
        return Key.built_on(dialect.numbers.cast.format(key.sql), key)

    own = rejects.selection.weight or _ONE
    scaled = Key.built_on(f"({own.sql}) * {double(dialect, inference.reject_weight)}", own)
    flag = is_reject.as_flag()
    selection = Selection(
        _ScoredRelation(rejects.relation, inference.card),
        (Key.built_on(f"({is_accept.sql} OR {is_reject.sql})", is_accept, is_reject),),
        either(scaled, as_double(weight)),
        fraction=either(_by_score(dialect, inference.bad_shares), as_double(accepts.label)),
        inferred=Key.built_on(f"{flag.sql} = 1", flag),
    )
    return _counted(selection, either(Key("0"), accepts.label), accepts)


def _counted(selection: Selection, label: Key, accepts: SqlSample) -> SqlSample:
    counted = count_by(selection, [label])
    return SqlSample(selection, label, accepts.classes, counted, accepts.label_summary)


def _by_score(dialect: Dialect, steps: ByScore) -> Key:
    """Look a number up in two levels of CASE, so that a row meets few of the tests."""

    def case(limits: Sequence[str], results: Sequence[str]) -> str:
        pairs = zip(limits, results[:-1], strict=False)
        arms = " ".join(f"WHEN t.{_SCORE} <= {limit} THEN {result}" for limit, result in pairs)
        return f"CASE {arms} ELSE {results[-1]} END" if arms else results[-1]

    limits = [double(dialect, each) for each in steps.limits.tolist()]
    values = [double(dialect, each) for each in steps.values.tolist()]
    size = math.isqrt(len(values))
    runs = [case(limits[at:], values[at : at + size]) for at in range(0, len(values), size)]
    return Key(case(limits[size - 1 :: size], runs), reads=frozenset([_SCORE]))
