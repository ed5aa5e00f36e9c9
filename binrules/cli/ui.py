"""`binrules ui`: the bin editor in the browser."""

import inspect
import sys
import webbrowser
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from binrules.cli.console import say
from binrules.cli.data_options import DatabaseOptions, FileOptions
from binrules.cli.fit_options import FitOptions
from binrules.cli.fitting import fit_command
from binrules.cli.parameters import SpecPath, Test, with_option_groups
from binrules.errors import BinrulesError, import_extra
from binrules.ui import serve

_ROLES = ("target", "event", "non_event", "weight")


@with_option_groups
def ui_command(
    spec: SpecPath,
    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The training data.")] = None,
    *,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fit with this, if there is no SPEC yet.")
    ] = None,
    test: Test = None,
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1; 0 is any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    fit_options: FitOptions,
    file_options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Edit a spec's bins in the browser. With --recipe or --target, fit an absent one first."""
    from binrules.fitting.recipe import build_recipe
    from binrules.ui.history import history_path

    for module in ("uvicorn", "starlette"):  # Before a long fit.
        import_extra(module, "ui")
    options = fit_options.options()
    roles = {key: options.pop(key) for key in _ROLES if key in options}
    rejects = options.pop("rejects", None)
    if not spec.exists() and not history_path(spec).exists():
        if not (recipe or "target" in roles):
            raise BinrulesError(f"There is no spec {spec}. To fit one, give --target or --recipe.")
        with redirect_stdout(sys.stderr):  # Standard output is for the address alone.
            inspect.unwrap(fit_command)(
                data,
                output=spec,
                recipe=recipe,
                test=test,
                fit_options=fit_options,
                file_options=file_options,
                database=database,
            )
        roles = {}
    elif recipe or options:
        say(f"{spec} exists, so it is opened as it is, and the options for a fit have no effect.")
    if recipe and rejects is None:
        rejects = build_recipe(recipe, {}).rejects
    if database.db is not None and test is None:  # A fit took these as decisions of the spec.
        file_options = file_options.without_cleaning()
    say("Counting the rows…")
    server = serve(
        spec,
        database.rows(data, file_options, test=test),
        **roles,
        test=test and file_options.source(test),
        rejects=rejects,
        port=port,
    )
    print(server.url, flush=True)
    say("The editor is at that address. Ctrl-C stops it, and unsaved edits are kept.")
    if browser:
        webbrowser.open(server.url)
    server.wait()
