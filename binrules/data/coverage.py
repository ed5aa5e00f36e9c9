"""What a result says of the population: which of the data's rows it is of."""

from dataclasses import dataclass

from binrules.render.grid import Grid


@dataclass(frozen=True)
class Coverage:
    """Of the data's `rows`, those that fail a condition in `where` are `left_out`.

    `passed_over` has the fit's other conditions, which were not applied to this data.
    """

    rows: int
    left_out: int
    where: list[str]
    passed_over: list[str]

    def sentences(self) -> list[str]:
        said = []
        if self.where:
            said.append(
                f"{self.rows - self.left_out:,} of {self.rows:,} rows are in the fit's population, "
                f"and {self.left_out:,} are left out. It is the rows where {'; '.join(self.where)}."
            )
        if self.passed_over:
            said.append(f"Not applied to these rows: {'; '.join(self.passed_over)}.")
        return said


def coverage_grid(coverage: Coverage | None, title: str = "Population") -> Grid:
    """Say which rows a result is of, or nothing if it is of them all."""
    return Grid(title, [], [], notes=coverage.sentences() if coverage else [])
