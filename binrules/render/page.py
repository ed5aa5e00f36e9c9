"""A document as data, which HTML and Excel both render."""

from collections.abc import Sequence
from dataclasses import dataclass

from binrules.render.chart import Chart
from binrules.render.grid import Grid


@dataclass(frozen=True)
class Section:
    """A section holds tables and charts. Its `parts` are sections of one form, one a feature.

    One that `is_paired` has a table and a chart, which stand side by side.
    """

    title: str
    text: str = ""
    blocks: Sequence[Grid | Chart] = ()
    parts: "Sequence[Section]" = ()
    is_paired: bool = False

    @property
    def shown(self) -> list[Grid | Chart]:
        return [each for each in self.blocks if isinstance(each, Chart) or not each.is_empty]

    @property
    def grids(self) -> list[Grid]:
        return [each for each in self.shown if isinstance(each, Grid)]


@dataclass(frozen=True)
class Page:
    """A page is a whole document. `kind` says which, as in "Monitoring report"."""

    kind: str
    name: str
    fingerprint: str | None
    sections: Sequence[Section]

    @property
    def footer(self) -> str:
        """What every printed page says of the document."""
        return f"{self.kind}, fingerprint {self.fingerprint}" if self.fingerprint else self.kind

    @property
    def shown(self) -> list[Section]:
        return [each for each in self.sections if each.shown or each.parts]
