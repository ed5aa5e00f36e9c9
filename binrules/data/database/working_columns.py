"""The derived values that a scan reads, each worked out in a column of a step before it."""

from collections.abc import Callable, Set
from dataclasses import replace
from itertools import count

from binrules.data.database.row_source import FromClause
from binrules.formulas.forms import renamed
from binrules.rules import Derived, Input, Value
from binrules.targets.sql.deriving import derive, with_operands
from binrules.targets.sql.spelling import Speller
from binrules.targets.sql.steps import Step, split_select


class WorkingColumns:
    """Gives each derived value a name of its own, since two cards may share one between formulas.

    Values that are alike, down to the stored columns, share a name and are worked out once.
    """

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self._values: dict[object, Value | Derived] = {}

    def add(self, value: Derived, stored: Callable[[Input], Input]) -> Derived:
        """Return the value under its working name. `stored` finds each column that it reads."""
        working: dict[str, Value | Derived] = {}
        for each in with_operands([value]):
            name = f"binrules_value_{len(self._values)}"
            if isinstance(each, Value):
                column = stored(each.column)
                working[each.name] = self._values.setdefault(column, Value(name, column))
            else:
                reads = {read.name: working[read.name] for read in each.reads}
                form = renamed(each.formula, {old: new.name for old, new in reads.items()})
                added = Derived(name, each.type, form, tuple(reads.values()))
                working[each.name] = self._values.setdefault((form, each.type), added)
        return replace(added, name=working[value.name].name)

    def stored_behind(self, reads: Set[str]) -> set[str]:
        """Return the stored columns from which the working names among these are worked out."""
        wanted = [each for each in self._values.values() if each.name in reads]
        return {each.column.name for each in with_operands(wanted) if isinstance(each, Value)}

    def statement(self, query: Callable[[str], str], source: FromClause, reads: Set[str]) -> str:
        """Return the query over the source, after the steps for the working names that it reads."""
        wanted = [each for each in self._values.values() if each.name in reads]
        if not wanted:
            return source.before(query(source.sql))
        numbers = count()

        def free_name(wish: str) -> str:
            return self._speller.name(wish if wish in reads else f"binrules_part_{next(numbers)}")

        derived = derive(self._speller, wanted, source.sql, [["t.*"]], free_name)
        steps = [*derived.steps, Step("", [["t.*"]], derived.source)]
        return split_select(steps, source.steps).with_clause + query(derived.source)
