"""`check`: every spec and generated file that is given, or found in a folder."""

import json
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from binrules.checking.files import (
    files_in,
    foreign_text,
    header_of,
    read_generated,
    replace_generated,
)
from binrules.checking.sources import Source, Sources, compile_command, could_be_any
from binrules.compiling import compile
from binrules.errors import BinrulesError, DocumentError, counted
from binrules.files import PathLike, is_path, read_text, rewriting, write_text
from binrules.public import public
from binrules.render.grid import Field, Grid
from binrules.render.result import Result, Tables
from binrules.spec import Spec, dumps, limits, loads
from binrules.spec.io import as_spec
from binrules.targets.header import Header, content_of, with_source
from binrules.targets.proofreading import without_proofreading

_NO_HEADER = (
    "it is no spec, and has no binrules header intact at its top. "
    "Compile it again, to a file that holds nothing else."
)
_RUN_FIX = "Run `binrules check --fix`."


@dataclass(frozen=True)
class Finding:
    """One thing that `check` has to say about a file."""

    file: str
    message: str


@dataclass(repr=False)
class Checked(Result):
    """The result of `check`, which is true when it found no problem.

    `problems` fail the check, and `cautions` don't. `fixed` lists the files rewritten.
    """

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

    def headline(self) -> str:
        specs = counted(len(self.specs), "spec", "no")
        generated = counted(len(self.generated), "generated file", "no")
        return f"{specs} and {generated}: {counted(len(self.problems), 'problem', 'no')}"

    def summary(self) -> list[str]:
        """Tell each finding, and then the verdict, as lines of text."""
        return [
            *(f"{each.file}: rewritten" for each in self.fixed),
            *(f"{each.file}: caution: {each.message}" for each in self.cautions),
            *(f"{each.file}: {each.message}" for each in self.problems),
            f"{self.headline()}.",
        ]

    def _tables(self) -> Tables:
        return {"findings": self._findings_grid}

    def _findings_grid(self) -> Grid:
        kinds = {"problem": self.problems, "caution": self.cautions, "fixed": self.fixed}
        rows = [{"kind": kind, **vars(each)} for kind, found in kinds.items() for each in found]
        fields = [Field("file", "File"), Field("kind", "Kind"), Field("message", "Message")]
        return Grid("Findings", fields, rows, notes=[f"{self.headline()}."])


@public
def check(*sources: Spec | PathLike, fix: bool = False) -> Checked:
    """Check that specs are true to their evidence and gates, and generated files to their specs.

    Args:
        sources: Specs, generated files, and folders to search. By default, the current folder.
        fix: Format the specs, and compile each generated file again as its header says. A file is
            left alone if its spec is in doubt, or if it holds anyone else's text.

    Example:
        >>> binrules.check("loans.json", "loans.sql").ok
        True
    """
    run = _Run(fix)
    files: dict[Path, Path] = {}
    for source in sources or ["."]:
        if not is_path(source):
            spec = as_spec(source)
            run.result.specs.append(spec.name)
            run.add_spec(Source(Path(spec.name), spec, is_file=False))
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


class _Run:
    """One run of `check`, which gathers the specs and then holds generated files against them."""

    def __init__(self, fix: bool) -> None:
        self.fix = fix
        self.result = Checked()
        self.sources = Sources()

    def add_spec(self, source: Source) -> None:
        self.sources.add(source)
        # Imported here, so that `compile` never pays for numpy.
        from binrules.evidence.gates import evidence_cautions, evidence_problems

        self._fail(source.path, *evidence_problems(source.spec))
        self._caution(source.path, *evidence_cautions(source.spec))

    def check_spec_file(self, path: Path) -> None:
        with rewriting(path) if self.fix else nullcontext():
            text = read_text(path, limits.FILE_BYTES)
            if path.suffix.lower() != ".json" and not text.lstrip().startswith("{"):
                return self._fail(path, _NO_HEADER)
            self.result.specs.append(str(path))
            try:
                spec = loads(text, str(path))
            except DocumentError as error:
                self.sources.invalid.append(path)
                return self._fail(path, *error.problems)
            self.add_spec(Source(path, spec))
            # Git may check a file out with CRLF, which is nobody's edit.
            if (canonical := dumps(spec)) in (text, text.replace("\r\n", "\n")):
                return None
            cause = "it is not in canonical form."
            if (written_as := json.loads(text)["format"]) < spec.format:
                cause = f"it is of format {written_as}, whose evidence holds some of its decisions."
            if not self.fix:
                return self._fail(path, f"{cause} {_RUN_FIX}")
            write_text(path, canonical)
            return self.result.fixed.append(Finding(str(path), cause))

    def check_generated(self, path: Path, header: Header) -> None:
        self.result.generated.append(str(path))
        found = read_generated(path)
        try:
            origin = self.sources.origin_of(path, header)
            with nullcontext() if self.fix else without_proofreading():
                texts = [compile(each.spec, header.to, **header.options) for each in origin.specs]
        except BinrulesError as error:
            return self._fail(path, str(error))
        except (TypeError, AttributeError):
            return self._fail(path, "the options in its header are damaged. Compile it again.")
        if header.source is not None:
            texts = [with_source(text, header.source) for text in texts]
        if found.replace("\r\n", "\n") in texts or found in texts:
            return self._caution(path, *origin.cautions)
        if len(set(texts)) > 1:
            return self._fail(path, could_be_any(path, header, origin.specs))
        return self._regenerate(path, header, origin.specs[0], found, texts[0])

    def _regenerate(
        self, path: Path, header: Header, source: Source, found: str, expected: str
    ) -> None:
        is_current = source.matches(header)
        if doubt := foreign_text(found, header, expected, is_current):
            where = f" (line {_first_difference(found, expected)})" if is_current else ""
            return self._fail(
                path,
                f"it isn't what {source.path} compiles to{where}, and {doubt}, so --fix leaves it. "
                "Move any text of your own to another file, and then run "
                f"`{compile_command(source.path, header, path)}`.",
            )
        if not is_current:
            cause = f"it is stale: {source.path} has changed since it was compiled."
        else:
            cause = (
                f"it isn't what {source.path} compiles to: it was compiled by another release, "
                "from other counts or with other options."
            )
        if self.fix:
            if backup := replace_generated(path, expected):
                self._caution(path, f"it had no checksum, so its old text is kept in {backup}.")
            self.result.fixed.append(Finding(str(path), cause))
        elif not _lacks_only_a_checksum(found, header, expected, source):
            self._fail(path, f"{cause} {_RUN_FIX}")
        return None

    def _caution(self, path: Path, *messages: str) -> None:
        self.result.cautions += [Finding(str(path), message) for message in messages]

    def _fail(self, path: Path, *messages: str) -> None:
        self.result.problems += [Finding(str(path), message) for message in messages]


def _lacks_only_a_checksum(found: str, header: Header, expected: str, source: Source) -> bool:
    is_current = header.fingerprint == source.fingerprint
    return header.checksum is None and is_current and content_of(found) == content_of(expected)


def _first_difference(found: str, expected: str) -> int:
    lines = zip_longest(content_of(found).split("\n"), content_of(expected).split("\n"))
    return next((at for at, (one, other) in enumerate(lines, 1) if one != other), 1)
