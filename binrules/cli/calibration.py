"""The `calibrate` command."""

from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import print_json, say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.outputs import changing_spec
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Event,
    NonEvent,
    RewritePath,
    ShowAll,
    SpecPath,
    Target,
    Weight,
    with_option_groups,
)
from binrules.files import refuse_overwrite
from binrules.render.grid import abridged
from binrules.render.terminal import print_screen

_GRADES_SHOWN = 22


@with_option_groups
def calibrate_command(
    spec_path: SpecPath,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="Recent rows.")] = None,
    *,
    rate: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The long-run event rate, to be the mean probability."),
    ] = None,
    slope: Annotated[
        bool | None, typer.Option(help="Fit the slope of the log-odds to the outcomes.")
    ] = None,
    floor: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The lowest probability; 0 for none.")
    ] = None,
    grades: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The master scale: grade, max_pd and optionally pd."),
    ] = None,
    max_grades: Annotated[
        int | None,
        typer.Option(metavar="N", help="Propose at most N grades (10 by default); 0 for none."),
    ] = None,
    output: RewritePath = None,
    target: Target = None,
    event: Event = None,
    non_event: NonEvent = None,
    weight: Weight = None,
    all_rows: AllRows = False,
    show_all: ShowAll = False,
    as_json: AsJson = False,
    files: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Set the mean probability and the grades, and write them into the spec. No score changes.

    A rate, slope, floor or choice of grades that isn't given is that of the last calibration.
    """
    refuse_overwrite(output, grades, *database.files_read(data))
    with changing_spec(spec_path, output) as (spec, write):
        found = binrules.calibrate(
            spec,
            database.rows(data, files),
            target,
            rate=rate,
            slope=slope,
            floor=floor,
            grades=grades,
            max_grades=max_grades,
            event=event,
            non_event=non_event,
            weight=weight,
            all_rows=all_rows,
        )
        write(found.spec)
    if as_json:
        print_json(found.to_dict())
    else:
        whole = found.grids()
        versions = [whole, [abridged(each, _GRADES_SHOWN) for each in whole]]
        print_screen(versions, "Add --all for every grade.", whole=show_all)
    say(f"Wrote {output or spec_path}")
