"""`check`: every spec and generated file that is given, or found in a folder."""

import os
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from binrules.checking.finding import files_in, header_of
from binrules.compiling import compile
from binrules.errors import BinrulesError, DocumentError, listing
from binrules.files import PathLike, read_text, write_text
from binrules.review.evidence import evidence_cautions, evidence_problems
from binrules.rules import lower
from binrules.spec import Spec, dumps, limits, loads
from binrules.spec.io import require_spec
from binrules.targets.header import Header
from binrules.targets.proofreading import without_proofreading

# Generated code spells a spec out at several times its length.
_GENERATED_BYTES = 16 * limits.FILE_BYTES
_NO_HEADER = "it is no spec, and has no binrules header intact at its top. Compile it again."


@dataclass(frozen=True)
class Finding:
    file: str
    message: str


@dataclass
class Checked:
    """`problems` fail the check, and `cautions` don't. `fixed` lists the files rewritten."""

    specs: list[str] = field(default_factory=list)
    generated: list[str] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    cautions: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **asdict(self)}


def check(*sources: Spec | PathLike, fix: bool = False) -> Checked:
    """Check specs, generated files, and all of both in any folder (by default, the current one).

    `fix` formats the specs, and compiles each generated file again as its header says.
    """
    run = _Run(fix)
    files: dict[Path, Path] = {}
    for source in sources or ["."]:
        if not isinstance(source, str | os.PathLike):
            require_spec(source)
            run.result.specs.append(source.name)
            run.add_spec(Path(source.name), source)
            continue
        found = list(files_in(Path(source))) if Path(source).is_dir() else [Path(source)]
        if not found:
            raise BinrulesError(f"There are no specs or generated files in {str(source)!r}.")
        files |= {path.resolve(): path for path in found}
    headers = {path: header_of(path) for path in files.values()}
    for path, header in headers.items():
        if header is None:
            run.check_spec_file(path)
    for path, header in headers.items():
        if header is not None:
            run.check_generated(path, header)
    return run.result


def _folders_above(path: Path) -> list[Path]:
    """Nearest first. The last stands for the root that even two drives share."""
    return [*path.resolve().parents, Path()]


class _Run:
    def __init__(self, fix: bool) -> None:
        self.fix = fix
        self.result = Checked()
        self.specs: dict[Path, Spec] = {}
        # By a spec's name and each folder above it: its path, and whether it lies right there.
        self.below: dict[tuple[str, Path], dict[Path, bool]] = defaultdict(dict)

    def add_spec(self, path: Path, spec: Spec) -> None:
        self.specs[path] = spec
        for steps, folder in enumerate(_folders_above(path)):
            self.below[spec.name, folder][path] = steps == 0
        self.result.problems += [Finding(str(path), each) for each in evidence_problems(spec)]
        self.result.cautions += [Finding(str(path), each) for each in evidence_cautions(spec)]

    def check_spec_file(self, path: Path) -> None:
        text = read_text(path, limits.FILE_BYTES)
        if path.suffix.lower() != ".json" and not text.lstrip().startswith("{"):
            return self._fail(path, _NO_HEADER)
        self.result.specs.append(str(path))
        try:
            spec = loads(text, str(path))
        except DocumentError as error:
            return self._fail(path, *error.problems)
        self._expect(path, text, dumps(spec), "it is not in canonical form.")
        return self.add_spec(path, spec)

    def check_generated(self, path: Path, header: Header) -> None:
        self.result.generated.append(str(path))
        try:
            source = self._source_of(path, header.name)
            with nullcontext() if self.fix else without_proofreading():
                expected = compile(self.specs[source], header.to, **header.options)
        except BinrulesError as error:
            return self._fail(path, str(error))
        except (TypeError, AttributeError):
            return self._fail(path, "the options in its header are damaged. Compile it again.")
        cause = f"it is stale: {source} has changed since it was compiled."
        found = read_text(path, _GENERATED_BYTES)
        if header.fingerprint == lower(self.specs[source]).fingerprint:
            lines = enumerate(zip_longest(found.splitlines(), expected.splitlines()), 1)
            first = next((at for at, (one, other) in lines if one != other), "endings")
            cause = (
                f"it isn't what {source} compiles to (line {first}): it was edited by hand, "
                "or compiled by another release or from other counts."
            )
        return self._expect(path, found, expected, cause)

    def _source_of(self, generated: Path, name: str) -> Path:
        """Of several specs with the name, the nearest; never one picked for its fingerprint,
        since a forgotten copy of the old spec would then vouch for stale code."""
        folders = (self.below[name, folder] for folder in _folders_above(generated))
        ranks = {
            path: (is_above, path.stem == generated.stem, path.stem == name)
            for path, is_above in next(filter(None, folders), {}).items()
        }
        if not ranks:
            raise BinrulesError(
                f"it was compiled from a spec named {name!r}, and no valid spec given has that "
                "name. Give that spec too, or compile the file again."
            )
        best = max(ranks.values())
        nearest = [path for path, rank in ranks.items() if rank == best]
        if len(nearest) > 1:
            raise BinrulesError(
                f"it could come from any of {listing(list(map(str, nearest)))}, which are all "
                f"named {name!r}. Rename them, or give only one."
            )
        return nearest[0]

    def _expect(self, path: Path, found: str, expected: str, cause: str) -> None:
        # Git may check a file out with CRLF, which is nobody's edit.
        if expected in (found, found.replace("\r\n", "\n")):
            return
        if self.fix:
            write_text(path, expected)
            self.result.fixed.append(Finding(str(path), cause))
        else:
            self._fail(path, f"{cause} Run `binrules check --fix`.")

    def _fail(self, path: Path, *messages: str) -> None:
        self.result.problems += [Finding(str(path), message) for message in messages]
