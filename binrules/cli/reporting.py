"""`binrules report`: the model's documentation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from binrules.cli.console import say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.monitoring import DriftOptions
from binrules.cli.parameters import Gain, Loss, SpecPath, amount, with_option_groups
from binrules.cli.recourse import ChangeOptions
from binrules.files import refuse_overwrite
from binrules.public import described_arguments
from binrules.review.report import report
from binrules.spec import load
from binrules.spec.trail import trail_path

_DESCRIPTIONS = described_arguments(report)


def _flag(name: str, metavar: str) -> Any:
    return typer.Option(metavar=metavar, help=_DESCRIPTIONS[name], rich_help_panel="Validation")


@dataclass(frozen=True)
class _ValidationOptions:
    """The flags that add a part to the validation, each named and described as in `report`."""

    group: Annotated[str | None, _flag("group", "COL")] = None
    reference: Annotated[str | None, _flag("reference", "GROUP")] = None
    id_column: Annotated[str | None, _flag("id_column", "COL")] = None
    date_column: Annotated[str | None, _flag("date_column", "COL")] = None
    correlation: Annotated[float | None, _flag("correlation", "SHARE")] = None
    champion: Annotated[str | None, _flag("champion", "SPEC")] = None
    approval_rate: Annotated[float | None, _flag("approval_rate", "SHARE")] = None
    event_rate: Annotated[float | None, _flag("event_rate", "SHARE")] = None


@with_option_groups
def report_command(
    *,
    spec: SpecPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .html or .xlsx file.")],
    trail: Annotated[
        bool, typer.Option(help="Include the audit trail that lies beside the spec.")
    ] = True,
    data: Annotated[
        Path | None, typer.Option(help="Add the stability of these rows, and their validation.")
    ] = None,
    validation: _ValidationOptions,
    gain: Gain = None,
    loss: Loss = None,
    changes: ChangeOptions,
    options: DriftOptions,
    file_options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Write the model's documentation as one HTML file or an Excel workbook."""
    refuse_overwrite(output, spec, *database.files_read(data))
    report(
        load(spec),
        output,
        trail=trail_path(spec) if trail and trail_path(spec).exists() else None,
        data=database.rows(data, file_options, is_needed=False),
        can_change=changes.directions() or None,
        gain=amount(gain),
        loss=amount(loss),
        **vars(validation),
        **options.given,
    )
    say(f"Wrote {output}")
