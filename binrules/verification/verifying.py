"""`verify`: execute every target and hold its answers against the library's."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from binrules.cleanup import cleaning_up_if_terminated
from binrules.errors import BinrulesError, CompileError, hint, listing
from binrules.files import PathLike
from binrules.progress import track
from binrules.public import public
from binrules.render.grid import ROWS, Field, Grid
from binrules.render.result import Result, Tables
from binrules.rules import Card, Input, available, lower, outputs
from binrules.scoring import Columns, Texts, match, read_value
from binrules.spec import Spec
from binrules.spec.io import as_spec
from binrules.spec.segments import segment_cards
from binrules.verification.comparing import Comparison, Expected, merged
from binrules.verification.probes import Rows, probe_rows
from binrules.verification.runners import RUNNERS
from binrules.verification.runners.runtime import Runtime

if TYPE_CHECKING:
    from binrules.data.columns.table import Table

_CELLS_PER_BATCH = 400_000
_FEWEST_ROWS_PER_BATCH = 1_000
_MOST_CELLS_PER_BATCH = 2_500_000
# Unless it is asked for by name, a target in another process gets only this many of the rows.
_ROWS_FOR_OTHER_PROCESSES = 10_000

# A feature is unrecognised when at most this share of its values is in a bin.
_ALMOST_NONE = 0.1
_FALL = 5  # Training must have recognised this many times the share.
# However clean training was, a handful of odd rows is no proof. At this chance, it takes ten.
_HIGHEST_SHARE_ASSUMED, _CHANCE = 0.5, 1e-3
_EXAMPLES = 3


@dataclass(frozen=True, repr=False)
class Verification(Result):
    """The result of `verify`.

    True when nothing mismatched. `skipped` says why each target that didn't run didn't.

    It is false too if any feature is `unrecognised`: its real values land almost wholly in `other`
    or missing, where those of training didn't. `converted` names the columns whose numbers only a
    file's reader understands.
    """

    fingerprint: str
    probes: int
    data_rows: int
    comparisons: tuple[Comparison, ...]
    skipped: dict[str, str]
    unrecognised: tuple[str, ...] = ()
    converted: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.targets_agree and not self.unrecognised

    @property
    def targets_agree(self) -> bool:
        return not any(each.mismatched_rows for each in self.comparisons)

    def __bool__(self) -> bool:
        return self.ok

    def headline(self) -> str:
        tried = f"{self.probes:,} probes"
        if self.data_rows:
            tried += f" and {self.data_rows:,} rows"
        verdict = "Verified: no mismatch"
        if not self.targets_agree:
            verdict = "FAILED: the targets disagree"
        elif self.unrecognised:
            verdict = "FAILED: the card doesn't recognise the data, though the targets agree"
        return f"{verdict} on {tried} (fingerprint {self.fingerprint})"

    def summary(self) -> list[str]:
        """Tell the mismatches, what was left out, and the verdict, as lines of text."""
        lines = []
        for each in self.comparisons:
            for found in each.examples:
                values = ", ".join(f"{name} = {value!r}" for name, value in found.values.items())
                lines.append(f"Mismatch in {found.feature or 'the card'} at {values}:")
                lines.append(
                    f"  {found.output} is {found.library!r} in the library "
                    f"and {found.target!r} in {each.target} ({each.runtime})"
                )
            lines += [f"Note on {each.target}: {note}" for note in each.notes]
        lines += [f"Skipped {name}: {reason}" for name, reason in self.skipped.items()]
        if self.converted:
            lines.append(
                f"Note: the targets were given {listing(self.converted)} as plain numbers. "
                "They don't read text such as $1,200 or 12%, so convert it in production too."
            )
        return [*lines, *self.unrecognised, f"{self.headline()}."]

    def grids(self) -> list[Grid]:
        return [replace(self.targets_grid(), notes=self.summary())]

    def _tables(self) -> Tables:
        return {"targets": self.targets_grid, "mismatches": self._mismatches_grid}

    def targets_grid(self) -> Grid:
        fields = [
            Field("target", "Target"),
            Field("runtime", "Runtime"),
            ROWS,
            Field("mismatched_rows", "Mismatches", "count"),
        ]
        return Grid("Targets", fields, [vars(each) for each in self.comparisons])

    def _mismatches_grid(self) -> Grid:
        rows = [
            vars(found) | {"answer": found.target, "target": each.target, "runtime": each.runtime}
            for each in self.comparisons
            for found in each.examples
        ]
        keys = ("target", "runtime", "feature", "values", "output", "library", "answer")
        return Grid("Mismatches", [Field(key, "") for key in keys], rows)


@dataclass
class _Proof:
    """One runtime's work: it takes the first `rows` rows, probes included."""

    target: str
    runtime: Runtime
    rows: int
    notes: list[str]
    parts: list[Comparison] = field(default_factory=list)

    def run(self, expected: Expected) -> None:
        runtime = self.runtime
        answers = runtime.answers()
        self.parts.append(expected.compare(answers, self.target, runtime.name, runtime.outputs))


@public
def verify(
    spec: Spec | PathLike,
    data: Any = None,
    *,
    targets: str | Iterable[str] | None = None,
    db: Any = None,
    table: str | None = None,
    sample: int | None = None,
    dialect: str | None = None,
    columns: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    keep_case: bool = False,
) -> Verification:
    """Run the spec's probes, and the rows of `data`, through each target on its real runtime.

    Args:
        spec: A spec, or its path.
        data: A frame, a file's path or a DataFile.
        targets: The targets to run. By default, every one whose runtime is installed.
        db: A database's URL, or an open connection, on which to run the probes too.
        table: A table there, whose column types and rows are checked.
        sample: The number of that table's rows to check; 10,000 by default.
        dialect: The SQL dialect, where the driver doesn't tell it.
        columns: The table's column for each feature that it names otherwise.
        types: Declares a feature's column as "decimal", "boolean", "char" or "text".
        keep_case: On Snowflake and Oracle, don't read age as AGE.

    Example:
        >>> binrules.verify("loans.json", targets=["python", "json"]).ok
        True
    """
    spec = as_spec(spec)
    card = lower(spec)
    database_options: dict[str, Any] = {"table": table, "sample": sample, "dialect": dialect}
    database_options |= {"columns": columns, "types": types, "keep_case": keep_case}
    if db is None and (given := [key for key, each in database_options.items() if each]):
        raise BinrulesError(f"{given[0]!r} describes a database, so give one with --db.")
    named = _named_targets(targets)
    probes = probe_rows(card)
    data_table = None if data is None else _open(data, card)
    data_rows = data_table.rows if data_table else 0
    unrecognised: list[str] = []

    def inspect(rows: Columns, place: str) -> None:
        unrecognised.extend(_unrecognised_features(spec, rows, place))

    if data_table is not None:
        inspect(data_table, "the data")

    lacking = {name: RUNNERS[name].lacking() for name in named or RUNNERS}
    skipped = {name: f"needs {needs}" for name, needs in lacking.items() if needs}
    # Side by side, since most runtimes work outside the interpreter.
    with (
        cleaning_up_if_terminated(),
        ExitStack() as opened,
        ThreadPoolExecutor(len(RUNNERS)) as pool,
    ):

        def start(name: str) -> Runtime:
            return opened.enter_context(closing(RUNNERS[name].start(card)))

        proofs = []
        starting = {name: pool.submit(start, name) for name in lacking if name not in skipped}
        for name in track(starting, "Starting the runtimes", len(starting)):
            runner, rows, notes = RUNNERS[name], data_rows, []
            if runner.programs and not named and rows > _ROWS_FOR_OTHER_PROCESSES:
                rows = _ROWS_FOR_OTHER_PROCESSES
                notes = [f"Ran the first {rows:,} rows; --target {name} runs them all."]
            try:
                runtime = starting[name].result()
            except CompileError as refusal:
                if named:
                    raise
                skipped[name] = str(refusal)
            else:
                proofs.append(_Proof(runner.target, runtime, probes.rows + rows, notes))
        _run(card, proofs, probes, data_table, pool)

    comparisons = [merged(proof.parts, proof.notes) for proof in proofs]
    skipped = {name: skipped[name] for name in lacking if name in skipped}
    if db is not None:
        from binrules.verification.database import verify_database

        comparisons += verify_database(card, db, inspect, **database_options)
    return Verification(
        card.fingerprint,
        probes.rows,
        data_rows,
        tuple(comparisons),
        skipped,
        tuple(unrecognised),
        data_table.converted if data_table else (),
    )


def _named_targets(targets: str | Iterable[str] | None) -> list[str]:
    """Return the runners that were asked for, by their own name or by their target's."""
    listed = [targets] if isinstance(targets, str) else targets or ()
    names = []
    for asked in (name for each in listed for name in each.split(",")):
        found = [name for name, runner in RUNNERS.items() if asked in (name, runner.target)]
        if not found:
            raise BinrulesError(f"Can't verify {asked!r}. {hint(asked, RUNNERS)}")
        if lacking := RUNNERS[found[0]].lacking():
            raise BinrulesError(f"To verify {asked}, install {lacking}.")
        names += found
    return list(dict.fromkeys(names))


def _open(data: Any, card: Card) -> "Table":
    # The probes alone need none of the readers.
    from binrules.data.cleanings import cleanings_for
    from binrules.data.open import as_given, open_table

    return open_table(data, card, replace(cleanings_for(as_given(data), card), keeps_spaces=True))


def _run(
    card: Card, proofs: list[_Proof], probes: Rows, table: "Table | None", pool: Executor
) -> None:
    """Run the probes and then the data through each runtime, in batches that bound the memory."""
    wanted, width = outputs(card, available(card)), len(card.inputs)
    columns = {each.name: _as_read(table, each) for each in card.inputs} if table else {}
    # DuckDB plans a query anew for each batch, so a wide card gets larger ones.
    cells = min(max(_CELLS_PER_BATCH, _FEWEST_ROWS_PER_BATCH * width), _MOST_CELLS_PER_BATCH)
    ends = {proof.rows for proof in proofs}
    edges = sorted({*range(0, max(ends), cells // width), *ends})
    for start, stop in track(pairwise(edges), "Verifying", len(edges) - 1):
        values = {name: own[start:stop] for name, own in probes.values.items()}
        part = slice(max(start - probes.rows, 0), max(stop - probes.rows, 0))
        as_read = {name: list(own) for name, own in values.items()}
        if table is not None:
            for each in card.inputs:
                read = columns[each.name][part].tolist()
                as_read[each.name] += read
                is_date = each.type == "date"
                values[each.name] += (
                    read if is_date else table.as_written(each.name, each.type, part)
                )
        expected = Expected(card, Rows(values), wanted, Rows(as_read))
        unfinished = [proof for proof in proofs if start < proof.rows]
        for proof in unfinished:
            proof.runtime.load(expected.rows)
        try:
            for running in [pool.submit(proof.run, expected) for proof in unfinished]:
                running.result()
        except BaseException:  # Ctrl-C reaches only this thread, and the pool waits for the rest.
            for proof in unfinished:
                proof.runtime.interrupt()
            raise


def _as_read(table: "Table", column: Input) -> Any:
    """Return a column as our reader has it. Dates are ISO text, which every target takes."""
    read: Any = table.read(column.name, column.type)
    if column.type != "date":
        return read
    texts = np.datetime_as_string(np.nan_to_num(read).astype("datetime64[D]")).astype(object)
    texts[np.isnan(read)] = None
    return texts


def _unrecognised_features(
    spec: Spec, columns: Columns, place: str, among: Any = slice(None)
) -> Iterator[str]:
    """Yield a sentence for each feature that is nearly all `other` or missing, unlike in training.

    Every target can agree on such rows and all be wrong, as when a feed changes its spelling.
    """
    if segment := lower(spec).segment:
        routed = read_value(segment, columns)
        for at, (name, own) in enumerate(segment_cards(spec).items()):
            within = f"the segment {name!r} of {place}"
            yield from _unrecognised_features(own, columns, within, routed == at)
        return
    for feature, rules in zip(spec.features, lower(spec).features, strict=True):
        evidence, tree = feature.evidence, rules.tree
        if evidence is None or evidence.missing_share is None:
            continue
        column = read_value(tree.value, columns)[among]
        matched = match(tree, column)
        is_other = matched == tree.other_position
        present = int(np.count_nonzero(matched != tree.missing_position))
        others = int(np.count_nonzero(is_other))
        was_present, was_other = 1 - evidence.missing_share, evidence.other_share or 0
        if was_present and _has_collapsed(present - others, present, 1 - was_other / was_present):
            unlisted = column[is_other]
            values = unlisted.tolist() if isinstance(unlisted, Texts) else unlisted[:1_000].tolist()
            yield (
                f"{feature.name!r}: {others / present:.0%} of the values in {place} are in no bin, "
                f"such as {listing(list(dict.fromkeys(values))[:_EXAMPLES])}, against "
                f"{was_other / was_present:.0%} in training. Are they spelt in another way?"
            )
        elif _has_collapsed(present - others, len(matched), was_present - was_other):
            yield (
                f"{feature.name!r}: {1 - (present - others) / len(matched):.0%} of the rows in "
                f"{place} are missing or in no bin, against {1 - was_present + was_other:.0%} in "
                "training. Is the column filled?"
            )


def _has_collapsed(recognised: int, rows: int, share_in_training: float) -> bool:
    if not rows or share_in_training <= _ALMOST_NONE:
        return False
    if recognised / rows > min(_ALMOST_NONE, share_in_training / _FALL):
        return False
    from scipy.special import bdtr  # Slow to import, and seldom needed.

    assumed = min(share_in_training, _HIGHEST_SHARE_ASSUMED)
    return bool(bdtr(recognised, rows, assumed) < _CHANCE)
