"""`binrules edit`: a command for each change that an Editor makes."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from binrules.cli.console import say
from binrules.cli.data_options import DatabaseOptions, FileOptions, files_of
from binrules.cli.outputs import changing_spec
from binrules.cli.parameters import (
    Rejects,
    RewritePath,
    Segment,
    ShowAll,
    SpecPath,
    Target,
    Test,
    with_option_groups,
)
from binrules.cli.reviewing import print_diff
from binrules.errors import BinrulesError
from binrules.files import refuse_overwrite
from binrules.review.diff import diff
from binrules.review.edit import Editor, edit
from binrules.review.edit.layout import read_destination
from binrules.spec import Spec
from binrules.spec.staleness import due_for_recount

app = typer.Typer(rich_markup_mode=None)

Cut = Annotated[float, typer.Argument(metavar="CUT")]
PolicyTo = Annotated[
    str, typer.Argument(metavar="TO", help="A bin's position, riskiest, own or neutral.")
]
Place = Annotated[
    str | None, typer.Option(help="A bin's position, missing, other or a special group's name.")
]
Held = Annotated[str | None, typer.Option(help="A value that the bin holds.")]


@dataclass(frozen=True)
class Subject:
    """The feature that a command edits, and where the spec goes."""

    spec: SpecPath
    feature: Annotated[str, typer.Argument(metavar="FEATURE")]
    within: Annotated[
        int | None, typer.Option(metavar="BIN", help="Edit the second level of this bin.")
    ] = None
    segment: Segment = None
    why: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The reason, for the spec's log of overrides."),
    ] = None
    output: RewritePath = None
    show_all: ShowAll = False

    def apply(self, change: Callable[[Editor], Spec]) -> None:
        with changing_spec(self.spec, self.output) as (old, write):
            new = change(edit(old, self.feature, self.within, segment=self.segment, why=self.why))
            write(new)
        path = self.output or self.spec
        print_diff(diff(old, new), show_all=self.show_all)
        say(f"Wrote {path}")
        if due_for_recount(new):
            points = " --points" if new.evidence and new.evidence.scored else ""
            command = shlex.join(["binrules", "recount", str(path), "DATA"])
            say(f"Next, refresh its evidence: {command}{points}")


def _command(function: Callable[..., None]) -> None:
    app.command()(with_option_groups(function))


@_command
def move_cut(
    subject: Subject, cut: Cut, to: Annotated[float, typer.Argument(metavar="TO")]
) -> None:
    """Move a cut."""
    subject.apply(lambda feature: feature.move_cut(cut, to))


@_command
def add_cut(subject: Subject, cut: Cut) -> None:
    """Split a bin. The lower part takes values up to and including CUT."""
    subject.apply(lambda feature: feature.add_cut(cut))


@_command
def remove_cut(subject: Subject, cut: Cut) -> None:
    """Join the bins on either side of a cut."""
    subject.apply(lambda feature: feature.remove_cut(cut))


@_command
def merge(subject: Subject, bins: Annotated[list[int], typer.Argument(metavar="BIN")]) -> None:
    """Merge bins, named by their positions from 0."""
    subject.apply(lambda feature: feature.merge(*bins))


@_command
def regroup(
    subject: Subject,
    values: Annotated[list[str], typer.Argument(metavar="VALUE")],
    to: Annotated[str, typer.Option(help="A bin's position, own (a new bin) or other.")] = "own",
) -> None:
    """Move categories to another bin. Put those that start with a dash last, after --."""
    subject.apply(lambda feature: feature.regroup(values, read_destination(to)))


@_command
def missing(subject: Subject, to: PolicyTo) -> None:
    """Say where missing values go."""
    subject.apply(lambda feature: feature.missing(read_destination(to)))


@_command
def other(subject: Subject, to: PolicyTo) -> None:
    """Say where unlisted categories go."""
    subject.apply(lambda feature: feature.other(read_destination(to)))


@_command
def special(
    subject: Subject,
    codes: Annotated[list[str], typer.Argument(metavar="CODE")],
    to: Annotated[
        str | None,
        typer.Option(
            help="A bin's position, riskiest, own (the default), neutral, missing or none."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(help="What the group is called.")] = None,
) -> None:
    """Give special codes a bin. Also names, redirects or (--to none) removes their group."""
    subject.apply(lambda feature: feature.special(codes, to and read_destination(to), name))


@_command
def na(
    subject: Subject,
    values: Annotated[list[str], typer.Argument(metavar="VALUE")],
    remove: Annotated[bool, typer.Option("--remove", help="Make them ordinary values.")] = False,
) -> None:
    """Say which values of the column mean missing."""
    subject.apply(lambda feature: feature.na(values, remove))


@_command
def trim(
    subject: Subject,
    off: Annotated[bool, typer.Option("--off", help="Let the spaces count.")] = False,
) -> None:
    """Ignore the spaces around the column's text."""
    subject.apply(lambda feature: feature.trim(not off))


@_command
def reason(
    subject: Subject,
    code: Annotated[str | None, typer.Option(help="The reason's code.")] = None,
    text: Annotated[str | None, typer.Option(help="Its wording.")] = None,
    bin: Place = None,
    value: Held = None,
) -> None:
    """Replace the reason of the feature or of one bin. With no code or text, remove it."""
    place = bin and read_destination(bin)
    subject.apply(lambda feature: feature.reason(code, text, bin=place, value=value))


@_command
def pin(
    subject: Subject,
    points: Annotated[float, typer.Argument(metavar="POINTS")],
    bin: Place = None,
    value: Held = None,
) -> None:
    """Fix a bin's points. Every refit fits the other features around them."""
    subject.apply(
        lambda feature: feature.pin(points, bin=bin and read_destination(bin), value=value)
    )


@_command
def unpin(subject: Subject, bin: Place = None, value: Held = None) -> None:
    """Let the next refit choose a pinned bin's points."""
    subject.apply(lambda feature: feature.unpin(bin=bin and read_destination(bin), value=value))


@_command
def pattern(
    subject: Subject,
    to: Annotated[
        Literal["rising", "falling", "linear", "none"], typer.Argument(metavar="PATTERN")
    ],
) -> None:
    """Hold the points to a pattern. It is rising, falling or linear over the bins, or none."""
    subject.apply(lambda feature: feature.pattern(None if to == "none" else to))


@_command
def drop(subject: Subject) -> None:
    """Take a feature out of the card."""
    subject.apply(lambda feature: feature.drop())


@dataclass(frozen=True)
class Refit:
    """The rows and the options with which a feature is binned."""

    data: Annotated[Path | None, typer.Argument(metavar="DATA", help="The training data.")] = None
    set: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION=VALUE", help="An option for it, as in max_bins=4; repeatable."
        ),
    ] = None
    target: Target = None
    test: Test = None
    rejects: Rejects = None

    def keywords(
        self, subject: Subject, files: FileOptions, database: DatabaseOptions
    ) -> dict[str, Any]:
        """Return the keywords that `add` and `rebin` share."""
        from binrules.cli.fit_options import option_value

        refuse_overwrite(subject.output, *database.files_read(self.data), *files_of(self.test))
        options = {}
        for setting in self.set or ():
            key, found, text = setting.partition("=")
            if not found:
                raise BinrulesError(f"--set takes OPTION=VALUE, as in max_bins=4: {setting!r}")
            option = key.strip().replace("-", "_")
            options[option] = option_value(option, text)
        return {
            "data": database.rows(self.data, files, test=self.test),
            "target": self.target,
            "test": self.test and files.source(self.test),
            "rejects": self.rejects,
            "options": options,
        }


@_command
def add(
    subject: Subject,
    refit: Refit,
    *,
    formula: Annotated[str | None, typer.Option(help="Derive the feature by this formula.")] = None,
    file_options: FileOptions,
    database: DatabaseOptions,
) -> None:
    """Bin a column, add it to the card and refit the points. No other bin moves."""
    given = refit.keywords(subject, file_options, database)
    subject.apply(lambda feature: feature.add(formula=formula, **given))


@_command
def rebin(
    subject: Subject, refit: Refit, file_options: FileOptions, database: DatabaseOptions
) -> None:
    """Bin a feature again and refit the points. Give another method, trend or limit."""
    given = refit.keywords(subject, file_options, database)
    subject.apply(lambda feature: feature.rebin(**given))
