"""The `cutoff` command."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.cli.console import print_json, print_line, say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.outputs import changing_spec
from binrules.cli.parameters import (
    AllRows,
    AsJson,
    Event,
    Gain,
    Loss,
    NonEvent,
    SpecPath,
    Target,
    Weight,
    amount,
    with_option_groups,
)
from binrules.files import refuse_overwrite
from binrules.render.saving import check_name
from binrules.render.terminal import print_grids
from binrules.spec import load


@with_option_groups
def cutoff_command(
    spec_path: SpecPath,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The applicants.")] = None,
    *,
    approval_rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The goal: approve at least this share.")
    ] = None,
    event_rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The goal: at most this rate of bads.")
    ] = None,
    gain: Gain = None,
    loss: Loss = None,
    approve: Annotated[
        str | None,
        typer.Option(metavar="DECISION", help="The rules that approve, if not the highest band's."),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Start the spec's highest band at the chosen cut-off.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a .html or .xlsx report.")
    ] = None,
    ranges: Annotated[int, typer.Option(help="The number of cut-offs to show.")] = 10,
    target: Target = None,
    event: Event = None,
    non_event: NonEvent = None,
    weight: Weight = None,
    all_rows: AllRows = False,
    as_json: AsJson = False,
    files: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Show what each cut-off would approve, lose and earn, and find the one that meets a goal.

    With --gain and --loss and no other goal, the goal is the most profit.
    """
    if output:
        check_name(output)
        refuse_overwrite(output, spec_path, *database.files_read(data))
    opened = changing_spec(spec_path, None) if write else nullcontext((load(spec_path), None))
    with opened as (spec, save):
        found = binrules.cutoff(
            spec,
            database.rows(data, files),
            target,
            approval_rate=approval_rate,
            event_rate=event_rate,
            gain=amount(gain),
            loss=amount(loss),
            approve=approve,
            event=event,
            non_event=non_event,
            weight=weight,
            all_rows=all_rows,
            ranges=ranges,
        )
        banded = found.to_spec() if write else spec
        if output:  # First, so that a report that fails leaves the spec as it was.
            found.save(output)
        if save:
            save(banded)
    if as_json:
        print_json(found.to_dict())
    else:
        print_grids(found.grids())
        if found.chosen:
            print_line(f"{found.headline()}.")
    for path in filter(None, [output, spec_path if write else None]):
        say(f"Wrote {path}")
