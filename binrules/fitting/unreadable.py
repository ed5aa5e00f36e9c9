"""Naming in one error every column that a fit can't read, so that one run finds them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from binrules.data.counts.counter import Counter
from binrules.errors import DatabaseError, DataError, UnreadableColumnsError
from binrules.fitting.binning.columns import read_as
from binrules.fitting.binning.screening import reason_to_leave_out
from binrules.fitting.recipe import Recipe


@contextmanager
def naming_all_unreadable(
    counter: Counter, names: Sequence[str], recipe: Recipe, screened: Sequence[str]
) -> Iterator[None]:
    """If the work fails on its data, try each column, and name all that can't be read.

    Of the `screened` columns, one that a card would leave out is not read further.
    """
    screens = set(screened)

    def problem_of(name: str) -> str | None:
        try:
            if name not in screens or not reason_to_leave_out(counter, name):
                _count(counter, name, recipe)
        except (DatabaseError, UnreadableColumnsError):
            raise
        except DataError as error:
            return str(error)
        return None

    try:
        yield
    except (DatabaseError, UnreadableColumnsError):
        raise
    except DataError:
        problems = list(dict.fromkeys(filter(None, counter.each(problem_of, names))))
        if len(problems) > 1:
            raise UnreadableColumnsError(problems) from None
        raise


def _count(counter: Counter, name: str, recipe: Recipe) -> None:
    column = read_as(name, counter, recipe.for_feature(name))
    if column and column.is_categorical:
        counter.categories(name, column.type)
    elif column:
        counter.distribution(name)
