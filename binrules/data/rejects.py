"""Opening the rejected applications, which are in a second table or among the accepts' rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from binrules.data.columns.cleanings import Cleanings
from binrules.data.columns.stacked import StackedTable
from binrules.data.counts import rejects as in_memory
from binrules.data.counts.inference import Inference
from binrules.data.counts.labelling import Labelling, among, not_among, with_rows
from binrules.data.counts.sample import RowSample, RowSource
from binrules.data.counts.samples import Sample, Source
from binrules.data.database.table import DatabaseTable, is_in_database
from binrules.data.open import OpenData, as_given, open_table
from binrules.data.population import Condition, conditions_of
from binrules.data.readers.data_file import DataFile
from binrules.errors import DataError, holding_warnings, listing, warn
from binrules.files import is_path


@dataclass(frozen=True)
class Rejects:
    """The rejected applications. `absent` has the accepts' columns that their table lacks.

    `share` scales their weights, where the accepts beside them are only that share of all.
    """

    rows: Sample
    has_own_table: bool = False
    absent: frozenset[str] = frozenset()
    share: float = 1.0

    def with_accepts(self, accepts: Sample, inference: Inference) -> Sample:
        """Return the rows that stand for all applicants."""
        joined: Sample = _counting(accepts).with_inference(accepts, self.rows, inference)
        return joined


def rejects_of(data: OpenData, given: Any) -> Rejects:
    """Return the rejects that go with open data: the table that is `given`, or its own."""
    accepts = data.labelled()
    if given is None:
        return rejects_among(data.source, accepts, data.target, data.weight)
    conditions = conditions_of(data.population)
    reading = data.source, accepts, data.weight, data.cleanings, conditions
    return open_rejects(given, as_given(data), *reading)


def rejects_among(source: Source, accepts: Sample, target: Any, weight: Any) -> Rejects:
    """Return the rows whose target is blank, or has a label that was said to mean rejected."""
    summary = accepts.label_summary
    labels = summary.rejected or ()
    others = (*summary.labelling.listed, *summary.indeterminate)
    if outcomes := among(labels, summary.labelling.listed):
        raise DataError(f"{listing(outcomes)} can't be both an outcome and in reject_label.")
    if unseen := not_among(labels, summary.indeterminate):
        found = f" Its other labels are {with_rows(summary.indeterminate)}."
        raise DataError(
            f"No row of the population has the label {listing(unseen)}, which reject_label lists."
            f"{found if summary.indeterminate else ''}"
        )
    if labels:
        labelling, code = Labelling(among(others, labels), not_among(others, labels)), 1
    elif summary.unlabelled_rows:
        labelling, code = Labelling(others[:1], others[1:]), 2
    else:
        raise DataError(
            "There are no rejects: no row has a blank target. Give a table of them as `rejects`, "
            "or their label as `reject_label`. A condition of `where` that is false or missing for "
            "them leaves them out."
        )
    return Rejects(_as_rejects(source, target, labelling, weight, code, accepts))


def open_rejects(
    given: Any,
    data: Any,
    source: Source,
    accepts: Sample,
    weight: Any,
    cleanings: Cleanings,
    conditions: Sequence[Condition],
) -> Rejects:
    """Open a second table as the `data` was opened into `source`, and narrow it to the population.

    A condition that reads a column which the table lacks, such as the outcome, leaves no row out.
    """
    rows, absent = _second_table(given, data, source, cleanings)
    for each in conditions:
        if absent.isdisjoint(each.columns):
            rows = rows.where(each.value)
    has_weight = isinstance(weight, str) and weight not in absent
    if weight is not None and not has_weight:
        warn("The rejects have no column of weights, so they all weigh the same.")
    rejects = _as_rejects(rows, None, Labelling(), weight if has_weight else None, 0, accepts)
    if not rejects.size:
        raise DataError("There are no rejects: their table has no row of the population.")
    return Rejects(rejects, has_own_table=True, absent=absent)


def _as_rejects(
    source: Source, target: Any, labelling: Labelling, weight: Any, code: int, accepts: Sample
) -> Sample:
    try:
        with holding_warnings([]):  # The labels were told of when the accepts were read.
            rows = source.every_row(target, labelling, weight)
    except DataError as error:
        if weight is None:
            raise
        warn(f"The rejects all weigh the same, as not every row has a weight. {error}")
        return _as_rejects(source, target, labelling, None, code, accepts)
    rejects: Sample = _counting(accepts).as_rejects(rows, code, accepts)
    return rejects


def _counting(rows: Sample) -> Any:
    """Return the module that counts rejects where these rows live."""
    if isinstance(rows, RowSample):
        return in_memory
    from binrules.data.database import rejects

    return rejects


def _second_table(
    given: Any, data: Any, source: Source, cleanings: Cleanings
) -> tuple[Source, frozenset[str]]:
    """Return the table's rows in the source's columns, and those of them that it lacks."""
    if is_in_database(data):
        return _in_the_database(given, data, source)
    if is_in_database(given):
        raise DataError("The rejects are in a database, so the accepts must be in the same one.")
    if isinstance(data, DataFile) and is_path(given):
        given = given if isinstance(given, DataFile) else replace(data, path=given)
    table = open_table(given, cleanings=cleanings)
    absent = _absent(source, RowSource(table))
    if isinstance(source, RowSource):
        return RowSource(StackedTable.like(source.table, table)), absent

    from binrules.data.database.stacked import stacked_source

    return stacked_source(source, table), absent


def _in_the_database(given: Any, data: Any, source: Source) -> tuple[Source, frozenset[str]]:
    from binrules.data.database.sample import SqlSource
    from binrules.data.database.stacked import stacked_source
    from binrules.data.database.table_relation import open_relation

    assert isinstance(source, SqlSource)
    keep_case = isinstance(data, DatabaseTable) and data.keep_case
    if isinstance(given, str):
        given = DatabaseTable(source.relation.database, given, keep_case=keep_case)
    elif not is_in_database(given) or getattr(given, "db", None) != getattr(data, "db", None):
        raise DataError(
            "The accepts are in a database, so the rejects must be in the same one. Give their "
            "table's name as `rejects`."
        )
    second = open_relation(given, None)
    return stacked_source(source, second), _absent(source, SqlSource(second))


def _absent(accepts: Source, rejects: Source) -> frozenset[str]:
    return frozenset(name for name in accepts.names if rejects.find_if_present(name) is None)
