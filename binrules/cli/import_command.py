"""`binrules import`: a command for each tool whose cards can become specs."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from binrules.cli.console import FOUND_SOMETHING, deliver, print_line, say
from binrules.cli.data_options import FileOptions
from binrules.cli.outputs import refuse_replacing_with_a_spec
from binrules.cli.parameters import OutputPath, SpecPath, with_option_groups
from binrules.errors import BinrulesError, DataError
from binrules.files import refuse_overwrite
from binrules.spec import Spec, dumps, load

app = typer.Typer(rich_markup_mode=None)


def _file(description: str) -> Any:
    return typer.Option(metavar="FILE", help=description)


def _metric(values: str) -> Any:
    return typer.Option(
        metavar="WOE", help=f"The WOE that you give optbinning for {values}: empirical or a number."
    )


def _repeatable(metavar: str, description: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{description}; repeatable.")


def _pairs(flag: str, form: str, example: str, given: list[str] | None) -> dict[str, str]:
    """Return the values of a repeatable flag of the form KEY=VALUE."""
    pairs: dict[str, str] = {}
    for each in given or ():
        key, equals, value = each.partition("=")
        if not equals:
            raise BinrulesError(f"{flag} takes {form}, as in {example}, not {each!r}.")
        if pairs.setdefault(key, value) != value:
            raise BinrulesError(f"{flag} is given twice for {key!r}. Keep one.")
    return pairs


Categorical = Annotated[
    list[str] | None, _repeatable("FEATURE", "Read this feature's bins as text")
]
Gap = Annotated[
    list[str] | None,
    _repeatable("[FEATURE=]SIDE", "Give the values between two ranges to the lower or the upper"),
]
SpecialCodes = Annotated[
    list[str] | None,
    _repeatable("[FEATURE=]CODES", "The codes of the row 'Special': -9,-8 or none"),
]
OldScore = Annotated[
    str | None, typer.Option(metavar="COL", help="The column of old scores, if not 'score'.")
]
Tolerance = Annotated[
    float | None, typer.Option(metavar="POINTS", help="The most by which equal scores may differ.")
]


def _check(
    spec: Spec, data: Any, score: str | None, tolerance: float | None, tell: Callable[[str], None]
) -> None:
    """Tell how the card compares with the old scores, and exit with 1 if any differs."""
    from binrules.importers.old_scores import TOLERANCE, check_scores

    result = check_scores(
        spec, data, score=score, tolerance=TOLERANCE if tolerance is None else tolerance
    )
    for line in str(result).split("\n"):
        tell(line)
    if not result:
        raise typer.Exit(FOUND_SOMETHING)


@dataclass(frozen=True)
class SpecOptions:
    """The flags of every import: where the spec goes, and what no export may hold."""

    output: OutputPath = None
    name: Annotated[
        str | None, typer.Option(help="The spec's name; by default, the output file's.")
    ] = None
    base_points: Annotated[
        float | None,
        typer.Option(help="Points added to every score, such as optbinning's intercept_."),
    ] = None
    pdo: Annotated[float | None, typer.Option(help="Points that double the odds.")] = None
    base_score: Annotated[float | None, typer.Option(help="The score at the base odds.")] = None
    base_odds: Annotated[float | None, typer.Option(help="Goods to one bad.")] = None
    check: Annotated[Path | None, _file("Compare with the old system's scores of these rows.")] = (
        None
    )
    score: OldScore = None
    tolerance: Tolerance = None

    def write(self, tool: str, inputs: list[Path | None], *sources: Any, **options: Any) -> None:
        """Import the `sources` with this tool's function, write the spec, and check it if asked."""
        from binrules import importers

        if self.check is None and (self.score, self.tolerance) != (None, None):
            raise BinrulesError("--score and --tolerance are for --check FILE. Give that too.")
        refuse_overwrite(self.output, *inputs, self.check)
        refuse_replacing_with_a_spec(self.output)
        fields = asdict(self)
        scaling = {key: fields[key] for key in ("pdo", "base_score", "base_odds")}
        if 0 < list(scaling.values()).count(None) < len(scaling):
            raise BinrulesError("Give --pdo, --base-score and --base-odds together, or none.")
        if name := self.name or (self.output and self.output.stem):
            options["name"] = name
        if self.pdo is not None:
            options["scaling"] = scaling
        options["base_points"] = self.base_points
        spec = getattr(importers, f"from_{tool}")(*sources, **options)
        deliver(dumps(spec), self.output)
        if self.check is None:
            return
        try:
            _check(spec, self.check, self.score, self.tolerance, print_line if self.output else say)
        except DataError as error:
            raise DataError(
                f"{error}\nTo give flags for reading {self.check}, "
                "run: binrules import check SPEC FILE"
            ) from None


@app.command()
@with_option_groups
def table(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV or Excel file.")],
    spec: SpecOptions,
    file: FileOptions,
    closed: Annotated[
        Literal["left", "right"] | None,
        typer.Option(help="Which end of 25-35 is included, where the table doesn't say."),
    ] = None,
    gap: Gap = None,
    special: SpecialCodes = None,
    range_separator: Annotated[
        str | None, typer.Option(help="What parts the two ends of a range, as in 10|19.")
    ] = None,
    list_separator: Annotated[
        str | None, typer.Option(help="What parts the categories in one cell, or 'none'.")
    ] = None,
    categorical: Categorical = None,
    heading: Annotated[
        list[str] | None,
        _repeatable("ROLE=HEADING", "The heading of feature, bin, low, high or points"),
    ] = None,
    as_missing: Annotated[
        list[str] | None, _repeatable("[FEATURE=]LABEL", "This label stands for missing values")
    ] = None,
    as_else: Annotated[
        list[str] | None, _repeatable("[FEATURE=]LABEL", "This label stands for all other values")
    ] = None,
    as_value: Annotated[
        list[str] | None, _repeatable("[FEATURE=]LABEL", "This label is a plain category or code")
    ] = None,
    drop_prefix: Annotated[
        list[str] | None, _repeatable("FEATURE", "Read this feature's grade_A as A")
    ] = None,
    unit: Annotated[
        list[str] | None,
        _repeatable("FEATURE=UNIT", "Convert its ranges to years, months, weeks, days or hours"),
    ] = None,
) -> None:
    """A points table, with a row for each bin."""
    spec.write(
        "table",
        [path],
        file.source(path),
        closed=closed,
        gap=gap or (),
        special=special or (),
        range_separator=range_separator,
        list_separator=list_separator,
        categorical=categorical or (),
        headings=_pairs("--heading", "ROLE=HEADING", "bin=Range", heading),
        as_missing=as_missing or (),
        as_else=as_else or (),
        as_value=as_value or (),
        drop_prefix=drop_prefix or (),
        units=_pairs("--unit", "FEATURE=UNIT", "tenure=months", unit),
    )


@app.command()
@with_option_groups
def optbinning(
    spec: SpecOptions,
    bins: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Each variable's to_dict(), as JSON."),
    ] = None,
    special: SpecialCodes = None,
    card: Annotated[Path | None, _file("Scorecard.table() as CSV or Excel.")] = None,
    metric_missing: Annotated[str | None, _metric("missing values")] = None,
    metric_special: Annotated[str | None, _metric("special codes")] = None,
) -> None:
    """optbinning's bins, its card or both."""
    spec.write(
        "optbinning",
        [*(bins or ()), card],
        bins[0] if bins and len(bins) == 1 else bins or None,
        card,
        special=special or (),
        metric_missing=metric_missing,
        metric_special=metric_special,
    )


@app.command()
@with_option_groups
def toad(
    spec: SpecOptions,
    bins: Annotated[Path | None, _file("Combiner.export() as JSON.")] = None,
    card: Annotated[Path | None, _file("ScoreCard.export() as JSON or CSV.")] = None,
    woe: Annotated[Path | None, _file("WOETransformer.export() as JSON, keyed by text.")] = None,
) -> None:
    """toad's bins, its card or both."""
    spec.write("toad", [bins, card, woe], bins, card, woe)


@app.command()
@with_option_groups
def scorecardpy(
    spec: SpecOptions,
    bins: Annotated[Path | None, _file("pandas.concat(bins) as CSV or Excel.")] = None,
    card: Annotated[Path | None, _file("pandas.concat(card) as CSV or Excel.")] = None,
    keep_special: Annotated[
        bool,
        typer.Option(
            "--keep-special", help="Use the special codes' rows even where scorecardpy doesn't."
        ),
    ] = False,
    categorical: Categorical = None,
) -> None:
    """The bins, the card or both, of scorecardpy or R's scorecard."""
    spec.write(
        "scorecardpy",
        [bins, card],
        bins,
        card,
        keep_special=keep_special,
        categorical=categorical or (),
    )


@app.command()
@with_option_groups
def pmml(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A PMML document.")],
    spec: SpecOptions,
    gap: Gap = None,
    leave_out: Annotated[
        list[str] | None, _repeatable("OUTPUT", "Do without this output field, or 'reasons'")
    ] = None,
) -> None:
    """A PMML Scorecard, with its reason codes and bands."""
    spec.write("pmml", [path], path, gap=gap or (), leave_out=leave_out or ())


@app.command()
@with_option_groups
def check(
    spec: SpecPath,
    path: Annotated[Path, typer.Argument(metavar="FILE", help="Rows with their old scores.")],
    file: FileOptions,
    score: OldScore = None,
    tolerance: Tolerance = None,
) -> None:
    """Compare an imported spec with the old system's scores."""
    _check(load(spec), file.source(path), score, tolerance, print_line)
