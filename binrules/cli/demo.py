"""`binrules demo`: a whole project, made from synthetic loans."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import binrules
from binrules.checking.sources import naming_source
from binrules.cli.console import FOUND_SOMETHING, deliver, say
from binrules.cli.outputs import refuse_replacing_with_a_trail
from binrules.cli.reviewing import print_fitted
from binrules.cli.scoring import print_verification
from binrules.errors import BinrulesError
from binrules.files import write_text
from binrules.keywords import CompileOptions
from binrules.spec import dumps
from binrules.spec.trail import save_trail, trail_path
from binrules.templating import fill

_COMPILED: dict[str, tuple[str, CompileOptions]] = {
    "loans.py": ("python", {}),
    "loans.sql": ("sql", {"dialect": "duckdb", "table": "loans", "keep": ["id"]}),
    "loans.config.json": ("json", {}),
}


def demo_command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write.")] = Path(
        "binrules-demo"
    ),
) -> None:
    from binrules.data.synthetic import NO_BUREAU_FILE, extract, loans
    from binrules.fitting.fit import fit_with_trail

    data, recipe, spec_path = folder / "loans.csv", folder / "recipe.toml", folder / "loans.json"
    inputs = {
        data: loans(20_000, 2025).to_csv(index=False, lineterminator="\n"),
        folder / "later.csv": loans(12_000, 2026, 1.0).to_csv(index=False, lineterminator="\n"),
        folder / "extract.csv": extract(16_000).to_csv(index=False, lineterminator="\n"),
        recipe: fill("demo.toml.j2", no_bureau_file=NO_BUREAU_FILE),
    }
    _refuse_changed(inputs)
    for path, text in inputs.items():
        write_text(path, text)
    say(f"Wrote 20,000 made-up loans to {data}, and the options to {recipe}")

    fitted = fit_with_trail(data, recipe, {}, bins_only=False)
    spec = fitted.spec
    results = {spec_path: dumps(spec)}
    for name, (target, options) in _COMPILED.items():
        text = binrules.compile(spec, target, **options)
        results[folder / name] = naming_source(text, spec_path, folder / name)
    _refuse_changed(results)
    refuse_replacing_with_a_trail(trail_path(spec_path), "Name another folder.")
    for path, text in results.items():
        deliver(text, path)
    save_trail(fitted.trail(), trail_path(spec_path))
    print_fitted(spec, spec_path)

    result = binrules.verify(spec, data, targets=["python", "json", "sql"])
    print_verification(result)
    if not result.ok:
        raise typer.Exit(FOUND_SOMETHING)
    editor = shlex.join(["binrules", "ui", str(spec_path), str(data)])
    say(f'To edit these bins in the browser: pip install ".[ui]" && {editor}')


def _refuse_changed(files: dict[Path, str]) -> None:
    """Refuse to replace a file that differs from the demo's, since it is someone's own work."""
    for path, text in files.items():
        if path.is_file() and path.read_bytes() != text.encode():
            raise BinrulesError(f"{path} exists and differs from the demo's. Name another folder.")
