"""Generated SQL, read back into rules that must equal the card's.

A parser accepts `x <= nan` without complaint, so parsing alone would prove little.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sqlglot
from sqlglot import exp

from binrules.errors import CompileError
from binrules.rules import (
    PER_FEATURE,
    AtMost,
    Below,
    Card,
    Derived,
    OneOf,
    Outcome,
    Output,
    Rule,
    Tree,
    bands_behind,
)
from binrules.targets.sql.deciding import falls_to_band, value_behind
from binrules.targets.sql.formula_reading import FormulaReader
from binrules.targets.sql.query import (
    is_summed_at_once,
    keyed_codes,
    no_reason,
    output_constant,
    segment_trees,
)
from binrules.targets.sql.spelling import Speller, reachable_rules

Node = Any
Scope = dict[str, "tuple[Node, Scope | None]"]
"""A step's columns by name, each with the scope that it reads; None is the user's table."""

_OPERATORS = {exp.LTE: "<=", exp.LT: "<", exp.EQ: "="}
_SAMPLE_CODE = "41"
_LOSSLESS = ("binary", "varbinary", "bigint")


class _Unreadable(Exception):
    """The SQL has a part that no rule of the card accounts for."""


def check_reading(sql: str, card: Card, speller: Speller, wanted: Sequence[Output]) -> None:
    """Read SQL back into rules, and raise unless they are the card's.

    `speller.computed` names the column of each value that the SQL works out ahead.
    The probability, and the order of reasons, are arithmetic: only running them proves them.
    """
    subject = "The generated SQL"
    try:
        steps = _steps(sql, speller)
        if prepared := _prepared_by(steps[0], card, speller):
            speller, steps = replace(speller, prepared=prepared), steps[1:]
        reader = _Reader(card, speller, is_summed_at_once(card, speller.dialect, wanted))
        if speller.computed:
            ahead = _formula_steps(steps, speller)
            formulas, steps = FormulaReader(ahead, speller, reader.literal), steps[len(ahead) :]
            for value in card.values:
                subject = f"The SQL for {value.name!r}"
                if value.name in speller.computed and not formulas.agrees(value):
                    raise _Unreadable("it works out something else")
        scope = _scope_of(steps)
        for output in wanted:
            subject = f"The SQL for {output.name!r}"
            if output.kind == "reasons" and output.position and card.policy:
                _check_moved_down(output, scope, wanted, reader)
            if output.kind == "probability" or (output.kind == "reasons" and output.position):
                continue
            found = reader.read(*scope[speller.stored_name(output.name)])
            if difference := _difference(found, reader.expected(output)):
                raise _Unreadable(difference)
    except (_Unreadable, sqlglot.errors.SqlglotError, LookupError) as error:
        raise CompileError(f"{subject} doesn't read back as the spec: {error}") from None


def _steps(sql: str, speller: Speller) -> list[Node]:
    statement = sqlglot.parse_one(sql, dialect=speller.dialect.parser)
    query = statement.expression if isinstance(statement, exp.Create) else statement
    if not isinstance(query, exp.Select):
        raise _Unreadable("it is not one SELECT")
    return [*(each.this for each in query.ctes), query]


def _prepared_by(step: Node, card: Card, speller: Speller) -> dict[str, str]:
    """Return the column in which this step leaves each input that it casts or trims.

    It may alter no other.
    """
    aliases: dict[Node, list[str]] = {}
    for each in step.expressions:
        if isinstance(each, exp.Alias):
            aliases.setdefault(each.this, []).append(each.alias)
    prepared = {}
    for column in card.inputs:
        if lines := speller.prepared_ahead(column):
            value = sqlglot.parse_one("\n".join(lines), dialect=speller.dialect.parser)
            if aliases.get(value):
                prepared[column.name] = speller.name(aliases[value].pop(0))
    if prepared and any(aliases.values()):
        raise _Unreadable("its first step does something other than cast and trim")
    return prepared


def _formula_steps(steps: Sequence[Node], speller: Speller) -> Sequence[Node]:
    """Return the first steps, up to the last one that adds a computed column.

    They may redefine no column, since what follows is read as if it saw the user's table.
    """
    parse = partial(sqlglot.parse_one, dialect=speller.dialect.parser)
    waiting = {parse(speller.computed_column(name)).name for name in speller.computed}
    fence = parse(f"SELECT * FROM t {speller.dialect.fence}").args.get("where")
    seen: list[str] = []
    for count, step in enumerate(steps, 1):
        seen += (each.alias_or_name for each in step.expressions if not each.is_star)
        if len(set(seen)) < len(seen) or step.args.get("where") != fence:
            raise _Unreadable("a step of its formulas does something other than add columns")
        if waiting <= set(seen):
            return steps[:count]
    raise _Unreadable(f"it lacks the column {min(waiting - set(seen))!r}")


def _check_moved_down(
    output: Output, scope: Scope, wanted: Sequence[Output], reader: "_Reader"
) -> None:
    """Raise unless a ruled row's reason is the one that another row has one place higher."""
    before = wanted[wanted.index(output) - 1]
    own, earlier = (scope[reader.speller.stored_name(each.name)][0] for each in (output, before))
    ruled = reader.parse(f"{reader.column_behind(output)} IS NOT NULL")
    arms = [(each.this, each.args["true"]) for each in own.args["ifs"]]
    higher = earlier.args["default"]
    if arms != [(ruled, higher)] or own.args["default"] == higher:
        raise _Unreadable("a rule's code doesn't move the other reasons down one place")


def _scope_of(steps: Sequence[Node]) -> Scope:
    scope: Scope | None = None
    for step in steps:
        inner, scope = scope, {}
        for column in step.expressions:
            if column.is_star:
                scope |= inner or {}
            else:
                scope[column.alias_or_name] = (column.unalias(), inner)
    return scope or {}


class _Reader:
    """A reader that puts parsed SQL and the card's rules in one form, to compare them.

    Both sides become nested tuples: a sum of terms, or (condition, result) pairs in order.
    """

    def __init__(self, card: Card, speller: Speller, is_summed_at_once: bool) -> None:
        self.is_by_segment = is_summed_at_once and card.segment is not None
        self.card, self.speller, self.dialect = card, speller, speller.dialect
        self.parse = partial(sqlglot.parse_one, dialect=self.dialect.parser)
        escape = self.dialect.texts.from_hex or self.dialect.texts.character or ""
        self.sample_escape = _parts(self.parse(escape.format(_SAMPLE_CODE)))
        # An operand has to be the very cast that is exact here, not just mention the column.
        spellings = [
            sql for each in card.inputs for sql in (speller.value(each), *speller.guards(each))
        ]
        for column in map(speller.computed_column, speller.computed):
            spellings += [column, f"{column} IS NULL"]
        parsed = self.parse("SELECT " + ", ".join(spellings)).expressions
        self.known = {node.unnest(): sql for node, sql in zip(parsed, spellings, strict=True)}

    def expected(self, output: Output) -> Any:
        card = self.card
        if value_behind(card, output) is None:
            return self._of_card(output)
        column = self.column_behind(output)
        if output.kind == "derived":
            return column
        otherwise: Any
        if output.kind == "segment":
            *texts, otherwise = card.segments
        else:
            assert card.policy is not None
            is_decision = output.kind == "decision" and output.position == 0
            texts = [each.decision if is_decision else each.code for each in card.policy.rulings]
            is_open = output.kind == "reasons" or falls_to_band(card, output)
            otherwise = self._of_card(output) if is_open else None
        arms = [((column, "=", at), text) for at, text in enumerate(texts)]
        if otherwise is None:
            return tuple(arms)
        return (*arms, ("else", otherwise)) if arms else otherwise

    def column_behind(self, output: Output) -> str:
        value = value_behind(self.card, output)
        assert value is not None
        return self.speller.computed_column(value.name)

    def literal(self, node: Node) -> Any:
        """Return the value of a literal, or None for anything else."""
        try:
            return None if node.find(exp.Column) else self._constant(node)
        except (_Unreadable, TypeError):
            return None

    def _of_card(self, output: Output) -> Any:
        card = self.card
        if output.kind in PER_FEATURE:
            return self._tree(card.features[output.position].tree, output.kind)
        if output.kind == "reasons":
            codes = zip(self._reason_keys(), keyed_codes(card), strict=True)
            return ((no_reason(card), None), *codes)
        score = self._score()
        if output.kind == "score":
            return score
        bands = bands_behind(card, output) or card.bands  # A decision falls to the band.
        assert bands is not None
        arms = [(_cut(score, rule), rule.result) for rule in bands.rules]
        return (*arms, ("else", bands.otherwise)) if arms else bands.otherwise

    def _score(self) -> Any:
        card = self.card

        def total(base: float | None, trees: Iterable[Tree]) -> Any:
            return ("+", base, *(self._tree(each, "points") for each in trees))

        if self.is_by_segment:
            segments = card.features[0].tree
            return self._choice(segments, lambda to: total(to.points, segment_trees(card, to.id)))
        return total(card.base_points, (each.tree for each in card.features))

    def _reason_keys(self) -> list[Any]:
        card = self.card
        if card.ranks_features:
            return [self._tree(each.tree, "reason_key") for each in card.features]
        return [
            ("+", at, *(self._choice(each.tree, partial(card.key_term, code)) for each in features))
            for at, (code, features) in enumerate(card.contributors.items())
        ]

    def _tree(self, tree: Tree, kind: str) -> Any:
        return self._choice(tree, partial(output_constant, kind))

    def _choice(self, tree: Tree, leaf: Callable[[Outcome], Any]) -> Any:
        results = {
            id(each): self._choice(each, leaf) if isinstance(each, Tree) else leaf(each)
            for each in tree.results
        }
        arms = [
            (condition, results[id(rule.result)])
            for rule in reachable_rules(tree)
            for condition in self._conditions(tree, rule)
        ]
        missing, otherwise = (
            results[id(tree.results[tree.missing_position])],
            results[id(tree.otherwise)],
        )
        if missing != otherwise:
            arms += ((condition, missing) for condition in self.speller.last_guards(tree.value))
        return (*arms, ("else", otherwise))

    def _conditions(self, tree: Tree, rule: Rule[Any]) -> Sequence[Any]:
        tested = tree.value
        if isinstance(tested, Derived):
            value = self.speller.computed_column(tested.name)
        else:
            value = self.speller.value(tested.column)
        if isinstance(rule.test, AtMost | Below):
            return [_cut(value, rule)]
        if isinstance(rule.test, OneOf):
            return self._equal_to(value, rule.test.values)
        if isinstance(tested, Derived):
            return [f"{value} IS NULL"]
        missing = self._equal_to(value, self.speller.missing_values(tested.column))
        return [*self.speller.first_guards(tested.column), *missing]

    def _equal_to(self, value: str, among: Sequence[Any]) -> Sequence[Any]:
        sentinel = self.dialect.texts.sentinel
        values = sorted(among, key=lambda each: each != 0)
        return [(value, "=", each + sentinel if isinstance(each, str) else each) for each in values]

    def read(self, node: Node, scope: Scope | None) -> Any:
        while isinstance(node, exp.Column) and scope is not None:
            node, scope = scope[node.name]
        if isinstance(node, exp.Column):
            return self.known.get(node, node.sql())
        if isinstance(node, exp.Case):
            return tuple(self._arms(node, scope))
        if isinstance(node, exp.Add):
            return self._sum(node, scope)
        return self._constant(node)

    def _sum(self, node: Node, scope: Scope | None) -> Any:
        terms = []
        while isinstance(node, exp.Add):
            terms.append(self.read(node.expression, scope))
            node = node.this
            if isinstance(node, exp.Column) and scope is not None:
                node, scope = scope[node.name]
        return ("+", self._constant(node), *reversed(terms))

    def _arms(self, case: Node, scope: Scope | None) -> Iterator[Any]:
        for arm in case.args["ifs"]:
            result = self.read(arm.args["true"], scope)
            if case.this:
                yield self.read(arm.this, scope), result
            else:
                yield from ((condition, result) for condition in self._tests(arm.this, scope))
        if otherwise := case.args.get("default"):
            yield "else", self.read(otherwise, scope)

    def _tests(self, node: Node, scope: Scope | None) -> Sequence[Any]:
        if scope is None and node in self.known:
            return [self.known[node]]
        if isinstance(node, exp.In):
            operator, compared = "=", node.expressions
        elif type(node) in _OPERATORS:
            operator, compared = _OPERATORS[type(node)], [node.expression]
        else:
            raise _Unreadable(f"it has the test {node.sql()}")
        operand = (
            self.known.get(node.this.unnest()) if scope is None else self.read(node.this, scope)
        )
        return [(operand or node.this.sql(), operator, self._constant(each)) for each in compared]

    def _constant(self, node: Node) -> Any:
        if isinstance(node, exp.Literal):
            return node.this if node.is_string else self._number(node.this)
        if isinstance(node, exp.National):
            return node.name
        if isinstance(node, exp.Null):
            return None
        if isinstance(node, exp.Neg):
            return -self._constant(node.this)
        if isinstance(node, exp.Mul):
            return self._constant(node.this) * self._constant(node.expression)
        if isinstance(node, exp.DPipe | exp.Add):
            joined = self._constant(node.this) + self._constant(node.expression)
            return joined.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if isinstance(node, exp.Cast) and node.to.is_type("double"):
            return float(self._constant(node.this))
        if isinstance(node, exp.Paren) or (
            isinstance(node, exp.Cast) and node.to.is_type(*_LOSSLESS)
        ):
            return self._constant(node.this)
        return self._escape(node)

    def _number(self, digits: str) -> float:
        if self.dialect.numbers.literal is None and "." in digits and "e" not in digits:
            raise _Unreadable(f"{digits} is a DECIMAL")
        return float(digits)

    def _escape(self, node: Node) -> str:
        """Read text in the dialect's escape: a character by its number, or UTF-8 in hexadecimal."""
        texts = self.dialect.texts
        sample, found = self.sample_escape, _parts(node)
        at = [value for _, value in sample].index(_SAMPLE_CODE)
        if found[:at] + found[at + 1 :] != sample[:at] + sample[at + 1 :]:
            raise _Unreadable(f"{node.sql()} is not a constant")
        code = found[at][1]
        return bytes.fromhex(code).decode() if texts.from_hex else chr(int(code))


def _parts(node: Node) -> list[tuple[type, Any]]:
    nodes = node.walk(bfs=False)
    return [(type(each), None if hasattr(each.this, "args") else each.this) for each in nodes]


def _cut(operand: Any, rule: Rule[Any]) -> Any:
    assert isinstance(rule.test, AtMost | Below)
    return operand, rule.test.operator, rule.test.limit


def _difference(found: Any, expected: Any) -> str | None:
    """Return the smallest parts that differ."""
    if found == expected:
        return None
    if isinstance(found, tuple) and isinstance(expected, tuple):
        for pair in zip(found, expected, strict=False):
            if difference := _difference(*pair):
                return difference
        return f"it has {len(found)} parts in place of {len(expected)}"
    return f"it has {found!r} in place of {expected!r}"
