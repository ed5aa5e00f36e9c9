"""The commands that measure a card: `evaluate` and `monitor`."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from binrules.cli.console import FOUND_SOMETHING, print_json, say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Event,
    NonEvent,
    ShowAll,
    SpecPath,
    Target,
    Weight,
    with_option_groups,
)
from binrules.files import refuse_overwrite
from binrules.public import described_arguments
from binrules.render.saving import check_name
from binrules.render.terminal import print_grids, print_screen
from binrules.review.monitor import monitor, screen, tables
from binrules.review.monitor.limits import Limits
from binrules.spec import load


@dataclass(frozen=True)
class _MeasuringFlags:
    """The flags that these commands share. For drift, each of Limits' fields adds one."""

    by: Annotated[
        str | None, typer.Option(metavar="COL", help="Also measure each period or segment.")
    ] = None
    period: Annotated[
        str | None, typer.Option(help="For dates: day, week, month (the default), quarter or year.")
    ] = None
    target: Target = None
    event: Event = None
    non_event: NonEvent = None
    weight: Weight = None
    all_rows: AllRows = False

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def _limit_flags() -> Iterator[tuple[str, Any, None]]:
    descriptions = described_arguments(Limits)
    for limit in fields(Limits):
        default = "" if limit.default is None else f" [default: {limit.default}]"
        description = descriptions.get(limit.name, "") + default
        flag = typer.Option(metavar="LIMIT", help=description, rich_help_panel="Limits")
        yield limit.name, Annotated[limit.type, flag], None


DriftOptions: Any = make_dataclass(
    "DriftOptions", _limit_flags(), bases=(_MeasuringFlags,), frozen=True
)


@with_option_groups
def evaluate_command(
    spec_path: SpecPath,
    data: Annotated[
        Path | None, typer.Argument(metavar="DATA", help="Rows with known outcomes.")
    ] = None,
    *,
    files: FileOptions,
    database: DatabaseOptions,
    test: Annotated[Path | None, typer.Option(help="A holdout to measure beside DATA.")] = None,
    options: _MeasuringFlags,
    weights_are_counts: Annotated[
        bool, typer.Option("--weights-are-counts", help="A weight of 3 means three equal rows.")
    ] = False,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Compare how these groups are treated.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="GROUP", help="The group to compare with: the largest.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="COL", help="Add the grade migration of these ids.")
    ] = None,
    date_column: Annotated[
        str | None, typer.Option(metavar="COL", help="The dates that order each id's rows.")
    ] = None,
    correlation: Annotated[
        float, typer.Option(help="The asset correlation that the binomial tests allow for.")
    ] = 0.0,
    cutoff: Annotated[
        float | None,
        typer.Option(help="Add the confusion matrix, approving this score and higher."),
    ] = None,
    ranges: Annotated[int, typer.Option(help="The number of ranges of the score.")] = 10,
    details: Annotated[
        bool,
        typer.Option("--all", "--details", help="Print every table in full, such as the gains."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Measure and test how a card ranks and predicts, in all and by grade.

    Given the file that a card was fitted on with --test-share or --test-from, the holdout and the
    training rows are measured apart.
    """
    from binrules.review.evaluation import Evaluation, evaluate
    from binrules.review.evaluation import screen as brief
    from binrules.review.evaluation.tables import confusion

    found = evaluate(
        load(spec_path),
        database.rows(data, files, test=test),
        test=test and files.source(test),
        weights_are_counts=weights_are_counts,
        group=group,
        reference=reference,
        id_column=id_column,
        date_column=date_column,
        cutoff=cutoff,
        ranges=ranges,
        correlation=correlation,
        **options.given,
    )
    if as_json:
        print_json(found.to_dict())
    elif details:
        print_grids([*found.grids(), *found.detail_grids()])
    elif isinstance(found, Evaluation):
        matrix = [] if cutoff is None else [confusion(found.samples)]
        print_screen([[*each, *matrix] for each in brief.versions(found)], brief.REST)
    else:
        print_grids(found.grids())


@with_option_groups
def monitor_command(
    spec: SpecPath,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The new rows.")] = None,
    *,
    options: DriftOptions,
    file_options: FileOptions,
    database: DatabaseOptions,
    bins: Annotated[bool, typer.Option("--bins", help="Also print every bin.")] = False,
    show_all: ShowAll = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a .html or .xlsx report.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure drift against the counts in the spec. Exit 1 if a limit is passed.

    Needs no training data and no labels. Where the data has the fit's target column, the event
    rates, IV, KS, Gini and trend reversals are measured too, and worse ranking or calibration
    raises an alert.
    """
    if output:
        check_name(output)
        refuse_overwrite(output, spec, *database.files_read(data))
    drift = monitor(load(spec), database.rows(data, file_options), **options.given)
    if output:
        drift.save(output)
        say(f"Wrote {output}")
    if as_json:
        print_json(drift.to_dict())
    else:
        whole = [*(tables.all_bin_grids(drift) if bins else []), *tables.digest(drift)]
        print_screen([whole, screen.drift_in_brief(drift)], screen.REST, whole=show_all or bins)
    if not drift.ok:
        raise typer.Exit(FOUND_SOMETHING)
