"""The command line. A command is `NAME_command`, or a module's `app` of subcommands."""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

import binrules
from binrules import progress
from binrules.cli.arguments import refuse_stray_password, unambiguous
from binrules.cli.console import BAD_INPUT, draw_progress, say
from binrules.cli.help import Command
from binrules.cli.interrupts import ending_on_signals, interrupted
from binrules.collector import OBJECTS_BETWEEN_SEARCHES
from binrules.errors import BinrulesError, BinrulesWarning

# Each command's module and summary stand here, so that `--help` imports no command.
# They are in the order of a project.
_COMMANDS = {
    "demo": ("demo", "Fit, compile and verify a card on synthetic loans."),
    "profile": ("profiling", "Take a first look at every column of some data."),
    "fit": ("fitting", "Fit bins and points, and write the spec."),
    "tune": ("fitting", "Compare methods and search fit options by cross-validation."),
    "import": ("import_command", "Turn another tool's card into a spec."),
    "show": ("reviewing", "Sum a spec up, or print its binning tables."),
    "ui": ("ui", "Edit bins in the browser."),
    "edit": ("editing", "Change bins, points or features, and log why."),
    "recount": ("fitting", "Refresh counts and WOE, keeping the bins."),
    "diff": ("reviewing", "Say what changed in meaning between two specs."),
    "evaluate": ("monitoring", "Measure how well a card ranks and predicts."),
    "report": ("reporting", "Write the model's documentation as HTML or Excel."),
    "calibrate": ("calibration", "Set the mean probability, and the master scale."),
    "cutoff": ("strategy", "Show what each cut-off approves and earns, and choose one."),
    "recourse": ("recourse", "Find the fewest changes that would lift a row into a band."),
    "compile": ("compiling", "Write a spec as Python, SQL, JSON or another target."),
    "dbt": ("compiling", "Write a spec as a dbt model, with column docs and a data test."),
    "verify": ("scoring", "Prove that every target puts every value in the same bin."),
    "check": ("compiling", "Check a spec's evidence, gates and generated files."),
    "score": ("scoring", "Score the rows of a file or table."),
    "monitor": ("monitoring", "Measure drift against the counts in the spec."),
    "schema": ("compiling", "Print the JSON Schema of a spec."),
}
_NEED_NO_PANDAS = {"evaluate", "fit", "monitor", "profile", "recount", "score", "verify"}


def start() -> None:
    """Run `main` as a process of its own."""
    # Importing builds many objects and no garbage; collecting is a fifth of a short command.
    gc.set_threshold(OBJECTS_BETWEEN_SEARCHES)
    atexit.register(gc.freeze)
    # No command uses a plugin, and pydantic would search every installed package for them.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Arrow's allocator reserves 1 GiB at a time, which counts against `ulimit -d`. This is in KiB.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", str(128 * 1024))
    try:
        with ending_on_signals():
            if _NEED_NO_PANDAS.intersection(sys.argv[1:2]):
                _hide_pandas_from_arrow()
            main()
    except Exception as fault:
        if sys.flags.dev_mode:
            raise
        # Not Python's own status 1, which would read as "a check found something".
        say(f"Error: binrules stopped on an unexpected {type(fault).__name__}: {fault}")
        say("Set PYTHONDEVMODE=1 and run it again to see where.")
        sys.exit(BAD_INPUT)


def _hide_pandas_from_arrow() -> None:
    """Save the import of pandas, which Arrow tries at its first conversion and can do without.

    Arrow has no setting for this, and would take a None in `sys.modules` for pandas itself.
    """
    import pyarrow as pa

    class Refusal:
        def find_spec(self, name: str, *_: Any) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, refusal := Refusal())
    pa.array([0.0], from_pandas=True)
    sys.meta_path.remove(refusal)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the arguments name, and exit with its status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The terminal may lack a character.
    if arguments[:1] == ["--"]:
        del arguments[0]
    token = progress.display.set(draw_progress if sys.stderr.isatty() else None)
    try:
        refuse_stray_password(arguments)
        with warnings.catch_warnings():
            warnings.simplefilter("default", BinrulesWarning)
            warnings.showwarning = _show_warning
            command = typer.main.get_command(_app(arguments[0] if arguments else ""))
            try:
                command(unambiguous(command, arguments), prog_name="binrules")
            finally:
                _flush_output()
    except BinrulesError as error:
        if not interrupted.is_set():
            say(f"Error: {error}")
        sys.exit(BAD_INPUT)
    finally:
        progress.display.reset(token)


def _flush_output() -> None:
    """Report a full disk behind standard output, which Python would find only as it exits."""
    failure = sys.exception()
    try:
        sys.stdout.flush()
    except OSError as error:
        failure = error
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT):
        raise BinrulesError(f"Can't write the output: {failure.strerror}.") from None


def _app(chosen: str) -> typer.Typer:
    """Build the application, importing only the chosen command."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name, (home, summary) in _COMMANDS.items():
        if name != chosen:
            app.command(name, short_help=summary)(lambda: None)
            continue
        module = import_module(f"binrules.cli.{home}")
        if hasattr(module, "app"):
            for subcommand in module.app.registered_commands:
                subcommand.cls = Command
            app.add_typer(module.app, name=name, help=summary, no_args_is_help=True)
        else:
            run = getattr(module, f"{name}_command")
            app.command(name, cls=Command, help=run.__doc__ or summary)(run)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(binrules.__version__)
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A scorecard compiler: every target puts every value in the same bin.

    Exit status: 0 fine, 1 a check or comparison found something, 2 bad input, 130 Ctrl-C.
    """


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"Warning: {message}")
