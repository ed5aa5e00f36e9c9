"""Reading a loss target in a database, where it has too many values to bring back."""

from dataclasses import replace

import numpy as np

from binrules.data.counts.labelling import Labelling, LabelSummary
from binrules.data.counts.losses import outside_range, require_loss_column, summarise
from binrules.data.database.grouping import Cells, Selection, Tabulation, count_each, double
from binrules.data.database.relation import Key
from binrules.measures.losses import HALF_UP

_BLANK, _OUTSIDE = -1, -2
# PostgreSQL refuses a product that underflows, so a smaller loss counts as none.
_NEGLIGIBLE_LOSS = 1e-50


def percent_key(selection: Selection) -> Key:
    """Return the loss in whole per cent, as `percents_of` does."""
    assert selection.fraction is not None
    half = double(selection.relation.dialect, HALF_UP)
    return Key.built_on(f"FLOOR(({selection.fraction.sql}) * 100 + {half})", selection.fraction)


def count_losses(
    selection: Selection, target: str, labelling: Labelling, state: Key, keeps_every_row: bool
) -> tuple[Selection, Key, Cells, LabelSummary]:
    """Count the rows by their class, as `read_losses` codes it, and by their weight's `state`.

    Return the selection with its fraction, the key of the class, the cells and the summary.
    """
    relation, subject = selection.relation, f"The target {target!r}"
    require_loss_column(relation.type_of(target), labelling, subject)
    key = relation.key(target, "number")
    loss, least = key.sql, double(relation.dialect, _NEGLIGIBLE_LOSS)
    blank, is_nan = f"{loss} IS NULL", relation.dialect.numbers.is_nan
    blank += f" OR {is_nan.format(loss)}" if is_nan else ""
    code = Key.built_on(
        f"CASE WHEN {blank} THEN {_BLANK} WHEN {loss} < 0 OR {loss} > 1 THEN {_OUTSIDE} "
        f"WHEN {loss} > 0 THEN 1 ELSE 0 END",
        key,
    )
    fraction = Key.built_on(
        f"CASE WHEN {loss} > {least} AND {loss} <= 1 THEN {loss} ELSE 0 END", key
    )
    selection = replace(selection, fraction=fraction)
    (cells,) = count_each(selection, [code], [Tabulation(state, spanning=loss)])
    codes = cells.codes(0)
    if outside := int(cells.rows[codes == _OUTSIDE].sum()):
        ends = np.min(cells.lows[codes != _BLANK]), np.max(cells.highs[codes != _BLANK])
        raise outside_range(target, target in relation.derived, outside, list(map(float, ends)))
    blanks, rows = int(cells.rows[codes == _BLANK].sum()), int(cells.rows.sum())
    return selection, code, cells, summarise(labelling, subject, blanks, rows, keeps_every_row)
