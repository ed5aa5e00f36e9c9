"""A card as one SELECT, in as few steps as its outputs allow."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

from binrules.errors import CompileError
from binrules.rules import (
    EXPONENT_LIMIT,
    PER_FEATURE,
    Bands,
    Card,
    FeatureRules,
    Outcome,
    Output,
    Tree,
    Value,
    bands_behind,
    outcome_value,
)
from binrules.targets.sql import deciding, literals
from binrules.targets.sql.deriving import derive
from binrules.targets.sql.dialect import Dialect
from binrules.targets.sql.spelling import Constant, Lines, Speller, case_of, table_parts
from binrules.targets.sql.steps import Step, named

# A longer sum overflows some parsers. Steps, unlike parentheses, keep the order of addition.
TERMS_PER_STEP = 50
_MOST_SHARING_A_CODE = TERMS_PER_STEP
LARGEST_INT = 2**31 - 1
NO_REASON = LARGEST_INT
SCORED = frozenset({"score", "probability", "band", "grade"})
_RENAME_OUTPUT = "Rename the feature and map it back with --column, or emit only the score."


def output_constant(kind: str, outcome: Outcome) -> Constant:
    """Return what a per-feature column holds. Only a reason key can be absent."""
    value = outcome_value(outcome, kind)
    return NO_REASON if value is None else value


def no_reason(card: Card) -> int:
    """Return the lowest key that is no reason."""
    return NO_REASON if card.ranks_features else 0


def keyed_codes(card: Card) -> Sequence[str]:
    """Return the reason code of each column of keys."""
    return [f.reason_code for f in card.features] if card.ranks_features else card.reason_codes


def is_one_sum(card: Card, dialect: Dialect) -> bool:
    """Say whether the score is short enough to be a single expression."""
    outcomes = sum(len(feature.tree.leaves) for feature in card.features)
    return len(card.features) <= TERMS_PER_STEP and outcomes <= dialect.limits.outcomes


def is_summed_at_once(card: Card, dialect: Dialect, wanted: Sequence[Output]) -> bool:
    """Say whether the score is one expression of the inputs, and not a sum of columns."""
    return is_one_sum(card, dialect) and all(each.kind != "points" for each in wanted)


def segment_trees(card: Card, position: int) -> list[Tree]:
    """Return the trees of the features that one segment uses, in the order of their sum."""
    results = (feature.tree.results[position + 1] for feature in card.features)  # After missing.
    return [each for each in results if isinstance(each, Tree)]


class QueryBuilder:
    """A builder of the steps that work out the wanted outputs of a card.

    `source` is SQL: a quoted table, or a query in parentheses.
    """

    def __init__(
        self, card: Card, speller: Speller, wanted: Sequence[Output], keep: Sequence[str] = ()
    ) -> None:
        speller.check_inputs(card)
        names = [*keep, *(output.name for output in wanted)]
        speller.check_distinct(names, _RENAME_OUTPUT)
        self.card, self.speller, self.keep = card, speller, keep
        self.derived = deciding.values_needed(card, wanted)
        # A working column named like an input would shadow it on some engines.
        self._taken = set(map(speller.identity, [*names, *map(speller.name_of, card.inputs)]))
        self._steps: list[Step] = []
        self._carried: dict[str, str | None] = {}
        self._asked = wanted
        # These are the outputs of the card itself, which come before the step that decides.
        self.wanted = self._before_deciding(wanted)
        self.kinds = {output.kind for output in self.wanted}
        self.is_scored = bool(self.kinds & SCORED)
        # The column of a derived value that is an output may have that name from the start.
        others = set(map(speller.identity, [*keep, *map(speller.name_of, card.inputs)]))
        derived = (each.name for each in wanted if each.kind == "derived")
        self._reserved = {name for name in derived if speller.identity(name) not in others}

    def carry(self, name: str, expression: str | None = None) -> None:
        """Add a column after the kept ones, from the source, under a name from `free_name`.

        Without an `expression`, the source already has a column of that name.
        """
        self._carried[name] = expression

    def table_steps(self, table: str | None) -> list[Step]:
        return self.steps(self.source(table))

    def source(self, table: str | None) -> str:
        """Spell a table, by default the one named like the card, and let no step hide it."""
        parts = [self.card.name] if table is None else table_parts(table)
        self._taken.add(self.speller.identity(parts[-1]))
        remedy = "Name the table with --table."
        return ".".join(self.speller.name(part, remedy) for part in parts)

    def steps(self, source: str) -> list[Step]:
        ahead = self._preparing(source) if self.wanted else []
        ahead += self._deriving(ahead[-1].name if ahead else source)
        source = ahead[-1].name if ahead else source
        kept = self._kept(is_first=False)
        behind = list(filter(None, (deciding.value_behind(self.card, o) for o in self._asked)))
        if not self.wanted:
            return [*ahead, self._deciding(kept, source)]
        for value in behind:
            self.carry(self.speller.computed[value.name])
        is_short = is_summed_at_once(self.card, self.speller.dialect, self.wanted)
        if self.kinds <= {*PER_FEATURE, "score"} and (is_short or not self.is_scored):
            self._steps = [Step("", self.expressions(), source)]
        else:
            self._build(source, is_short)
        self._check_limits()
        if behind:
            self._steps[-1] = replace(self._steps[-1], name=self.free_name("card"))
            self._steps.append(self._deciding(kept, self._steps[-1].name))
        return [*ahead, *self._steps]

    def expressions(self) -> list[Lines]:
        """Return the kept columns, per-feature outputs and score, each straight from the inputs."""
        return self._kept() + [
            self._own_column(output)
            if output.kind in PER_FEATURE
            else named(self._whole_sum(), self._name(output))
            for output in self.wanted
        ]

    def free_name(self, wish: str) -> str:
        """Return a quoted name for a step or a working column, which hides none of the user's."""
        return self.speller.name(self._free(wish))

    def _free(self, wish: str) -> str:
        numbered = (f"{wish}_{number}" for number in count(2))
        identity = self.speller.identity
        name = next(each for each in chain([wish], numbered) if identity(each) not in self._taken)
        self._taken.add(identity(name))
        return name

    def _before_deciding(self, wanted: Sequence[Output]) -> list[Output]:
        """Return the card's own outputs, under working names where the policy may change them."""
        own = [
            replace(each, name=self._free(f"card_{each.name}"))
            if deciding.value_behind(self.card, each)
            else each
            for each in wanted
            if each.kind not in deciding.KINDS
        ]
        needs_band = any(deciding.falls_to_band(self.card, each) for each in wanted)
        if needs_band and all(each.kind != "band" for each in own):
            own.append(Output(self._free("band"), "band"))
        return own

    def _deriving(self, source: str) -> list[Step]:
        """Return the steps that work out the derived values. What follows is spelt to read them."""
        if not self.derived:
            return []

        def name_for(wish: str) -> str:
            if wish not in self._reserved:
                return self.free_name(wish)
            self._reserved.remove(wish)
            return self.speller.name(wish)

        passed = self._kept()
        values = (value for feature in self.card.features for value in feature.values)
        for value in values if self.wanted else ():
            if isinstance(value, Value) and [self.speller.column(value.column)] not in passed:
                passed.append([self.speller.column(value.column)])
        found = derive(self.speller, self.derived, source, passed, name_for, card=self.card)
        self.speller, self._carried = found.speller, dict.fromkeys(self._carried)
        return found.steps

    def _deciding(self, kept: list[Lines], source: str) -> Step:
        band = next((f"t.{self._name(each)}" for each in self.wanted if each.kind == "band"), None)
        reasons = [f"t.{self._name(each)}" for each in self.wanted if each.kind == "reasons"]
        columns = list(kept)
        for output in self._asked:
            lines = as_it_is = [f"t.{self._name(output)}"]
            if deciding.value_behind(self.card, output):
                lines = deciding.decided(self.card, self.speller, output, band, reasons)
            columns.append(lines if lines == as_it_is else named(lines, self._name(output)))
        return Step("", columns, source)

    def _preparing(self, source: str) -> list[Step]:
        """Return a step that casts each number and trims each text once, where that pays.

        What follows is spelt to read it.
        """
        # A table needs the policy's columns only for the outputs that the policy decides.
        needed = {column for feature in self.card.features for column in feature.inputs}
        needed.update(column for value in self.derived for column in value.inputs)
        speller, inputs = self.speller, [each for each in self.card.inputs if each in needed]
        ahead = {each: lines for each in inputs if (lines := speller.prepared_ahead(each))}
        if not ahead:
            return []
        others = ([speller.column(each)] for each in inputs if each not in ahead)
        columns = self._kept()
        columns += (each for each in others if each not in columns)
        names = {}
        for column, lines in ahead.items():
            suffix = "trimmed" if column.type == "text" else "double"
            names[column.name] = self.free_name(f"{speller.name_of(column)}_{suffix}")
            columns.append(named(lines, names[column.name]))
        self.speller = replace(speller, prepared=names)
        self._carried = dict.fromkeys(self._carried)
        return [Step(self.free_name("prepared"), columns, source)]

    def _build(self, source: str, is_short: bool) -> None:
        columns = self._kept()
        columns += [self._own_column(each) for each in self.wanted if each.kind in PER_FEATURE]
        points = [self._name(each) for each in self.wanted if each.kind == "points"]
        score = self.free_name("total")
        if self.is_scored and is_short:
            columns.append(named(self._whole_sum(), score))
        elif self.is_scored and not points:
            points = self._working_columns("points", columns)
        keys = self._reason_keys(columns) if "reasons" in self.kinds else []
        fence = self.speller.dialect.fence if keys else ""
        self._steps = [Step(self.free_name("binned"), columns, source, fence)]

        if self.is_scored and not is_short:
            score = self._add_sums(points)
        ranks = self._add_ranks(keys, fence) if keys else []
        final = self._kept(is_first=False)
        for output in self.wanted:
            if output.kind in PER_FEATURE:
                final.append([f"t.{self._name(output)}"])
            elif output.kind == "reasons":
                final.append(named(self._reason(ranks[output.position], keys), self._name(output)))
            else:
                final.append(named(self._from_score(output, f"t.{score}"), self._name(output)))
        self._steps.append(Step("", final, self._steps[-1].name))

    def _add_step(self, wish: str, expression: Lines, ending: str = "") -> str:
        column = self.free_name(wish)
        columns = [["t.*"], named(expression, column)]
        step = Step(self.free_name(f"with_{wish}"), columns, self._steps[-1].name, ending)
        self._steps.append(step)
        return column

    def _add_sums(self, points: Sequence[str]) -> str:
        total, dialect = self._base(self.card.base_points), self.speller.dialect
        fence = "" if is_one_sum(self.card, dialect) else dialect.sum_fence
        for start in range(0, len(points), TERMS_PER_STEP):
            terms = points[start : start + TERMS_PER_STEP]
            lines = [total, *(f"+ t.{each}" for each in terms)]
            column = self._add_step(f"sum_to_{start + len(terms)}", lines, fence)
            total = f"t.{column}"
        return column

    def _reason_keys(self, columns: list[Lines]) -> list[str]:
        """Add a column for the key of each reason code, and return their names."""
        if self.card.ranks_features:
            return self._working_columns("reason_key", columns)
        names = []
        for position, code in enumerate(self.card.reason_codes):
            names.append(self.free_name(f"reason_key_{position + 1}"))
            columns.append(named(self._summed_key(position, code), names[-1]))
        return names

    def _summed_key(self, position: int, code: str) -> Lines:
        features, term = self.card.contributors[code], partial(self.card.key_term, code)
        if len(features) > _MOST_SHARING_A_CODE:
            raise CompileError(
                f"{len(features)} features share the reason code {code!r}, and SQL adds up at "
                f"most {_MOST_SHARING_A_CODE}. Use more codes, or don't emit reasons."
            )
        greatest = sum(max(abs(term(leaf)) for leaf in each.tree.leaves) for each in features)
        could_wrap = position + greatest > LARGEST_INT
        lines = [(self.speller.dialect.numbers.bigint if could_wrap else "{}").format(position)]
        for feature in features:
            first, *rest = self.speller.case_lines(feature.tree, term)
            lines += [f"+ {first}", *rest]
        return lines

    def _add_ranks(self, keys: Sequence[str], fence: str) -> list[str]:
        """Add a step for each reason, and return their columns.

        Each rank is the least key above the rank before.
        """
        ranks: list[str] = []
        none = no_reason(self.card)
        for rank in range(self.card.reason_count):
            left = [f"t.{key}" for key in keys]
            if ranks:
                left = [f"CASE WHEN {k} > t.{ranks[-1]} THEN {k} ELSE {none} END" for k in left]
            left += [] if self.card.ranks_features else [str(none)]  # A gain has a higher key.
            least = literals.grouped(left, self._least).split("\n")
            ranks.append(self._add_step(f"rank_{rank + 1}", least, fence))
        return ranks

    def _least(self, terms: Sequence[str]) -> str:
        dialect = self.speller.dialect
        return dialect.extreme(dialect.least, terms, one_a_line=True)

    def _reason(self, rank: str, keys: Sequence[str]) -> Lines:
        arms = [
            self.speller.arm(f"WHEN t.{key} THEN", (), code)
            for key, code in zip(keys, keyed_codes(self.card), strict=True)
        ]
        return case_of([f"WHEN {no_reason(self.card)} THEN NULL", *arms], f"t.{rank}")

    def _from_score(self, output: Output, score: str) -> Lines:
        if output.kind == "probability":
            return [self._probability(score)]
        bands = bands_behind(self.card, output)
        return self._band(bands, score) if bands else [score]

    def _probability(self, score: str) -> str:
        scale, dialect = self.card.probability, self.speller.dialect
        assert scale is not None
        base, odds, slope = (
            literals.double(dialect, each)
            for each in (scale.base_score, scale.base_odds, scale.slope)
        )
        exponent = f"({score} - {base}) * {slope}"
        exponent = dialect.extreme(dialect.least, [str(EXPONENT_LIMIT), exponent])
        exponent = dialect.extreme(dialect.greatest, [str(-EXPONENT_LIMIT), exponent])
        chance = f"1 / (1 + {odds} * EXP({exponent}))"
        if not scale.floor:
            return chance
        return dialect.extreme(dialect.greatest, [literals.double(dialect, scale.floor), chance])

    def _band(self, bands: Bands[Any], score: str) -> Lines:
        speller = self.speller
        arms = []
        for rule in bands.rules:
            condition, compared = speller.within(score, rule.test)
            arms.append(speller.arm(f"WHEN {condition} THEN", compared, rule.result))
        if not arms:
            return [literals.constant(speller.dialect, bands.otherwise)]
        return case_of([*arms, speller.arm("ELSE", (), bands.otherwise)])

    def _working_columns(self, kind: str, columns: list[Lines]) -> list[str]:
        names = []
        for position, feature in enumerate(self.card.features, 1):
            names.append(self.free_name(f"{kind}_{position}"))
            columns.append(named(self._case(feature, kind), names[-1]))
        return names

    def _whole_sum(self) -> Lines:
        """Spell the score as one sum or, as a reviewer would write it, as one for each segment."""
        card = self.card
        if card.segment is None:
            return self._sum_of(card.base_points, [feature.tree for feature in card.features])

        def own_sum(base: Outcome | Tree) -> Lines:
            assert isinstance(base, Outcome)
            return self._sum_of(base.points, segment_trees(card, base.id))

        return self.speller.choice(card.features[0].tree, own_sum)

    def _sum_of(self, base_points: float | None, trees: Sequence[Tree]) -> Lines:
        lines = [self._base(base_points)]
        for tree in trees:
            first, *rest = self.speller.case_lines(tree, partial(output_constant, "points"))
            lines += [f"+ {first}", *rest]
        return lines

    def _base(self, base_points: float | None) -> str:
        card, dialect = self.card, self.speller.dialect
        base = literals.constant(dialect, base_points)
        points = ([abs(each.points or 0) for each in feature.outcomes] for feature in card.features)
        could_wrap = abs(card.base_points or 0) + sum(map(max, points)) > LARGEST_INT
        return dialect.numbers.bigint.format(base) if card.whole_points and could_wrap else base

    def _kept(self, is_first: bool = True) -> list[Lines]:
        return [[self.speller.qualified(name)] for name in self.keep] + [
            named([expression], name) if is_first and expression else [f"t.{name}"]
            for name, expression in self._carried.items()
        ]

    def _own_column(self, output: Output) -> Lines:
        feature = self.card.features[output.position]
        return named(self._case(feature, output.kind), self._name(output))

    def _case(self, feature: FeatureRules, kind: str) -> Lines:
        return self.speller.case_lines(feature.tree, partial(output_constant, kind))

    def _name(self, output: Output) -> str:
        return self.speller.name(output.name, _RENAME_OUTPUT)

    def _check_limits(self) -> None:
        dialect = self.speller.dialect
        # Each step in between adds one column to those of the first.
        added = max(len(self._steps) - 2, 0)
        widest = max(len(self._steps[0].columns) + added, len(self._steps[-1].columns))
        if widest > dialect.limits.columns:
            raise CompileError(
                f"This SQL needs {widest:,} columns, and {dialect.title} allows "
                f"{dialect.limits.columns:,}. Emit fewer kinds, or use fewer features."
            )
        for feature in self.card.features:
            if len(feature.tree.leaves) > dialect.limits.outcomes:
                raise CompileError(
                    f"{feature.name!r} has {len(feature.tree.leaves):,} outcomes, and "
                    f"{dialect.title}'s limit is about {dialect.limits.outcomes:,}. Merge some."
                )
