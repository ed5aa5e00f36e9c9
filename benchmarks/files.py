"""`binrules fit` and `binrules score` as whole processes, beside one that only loads the file.

For the usual table and for JSON Lines, the limit is twice the fastest reader's time, plus a second.
"""

import gzip
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.common import numeric_table, process_time, report

ROWS = 1_000_000
READERS = {
    ".csv": {
        "Polars": "import polars; polars.read_csv(path)",
        "pyarrow": "import pyarrow.csv; pyarrow.csv.read_csv(path)",
        "DuckDB": "import duckdb; duckdb.execute('CREATE TABLE t AS FROM read_csv(?)', [path])",
        "pandas": "import pandas; pandas.read_csv(path)",
    },
    ".parquet": {
        "Polars": "import polars; polars.read_parquet(path)",
        "pyarrow": "import pyarrow.parquet; pyarrow.parquet.ParquetFile(path).read()",
    },
    ".gz": {"pyarrow": "import pyarrow.csv; pyarrow.csv.read_csv(path)"},
    ".jsonl": {"Polars": "import polars; polars.read_ndjson(path)"},
    ".xlsx": {"pandas": "import pandas; pandas.read_excel(path, engine='calamine')"},
}


def write(frame: pl.DataFrame, path: Path) -> None:
    writers = {
        ".csv": frame.write_csv,
        ".parquet": frame.write_parquet,
        ".gz": lambda _: path.write_bytes(gzip.compress(frame.write_csv().encode(), 1)),
        ".jsonl": frame.write_ndjson,
        ".xlsx": frame.write_excel,
    }
    writers[path.suffix](path)


def measure(frame: pl.DataFrame, data: Path) -> None:
    write(frame, data)
    loads = {
        reader: process_time("-c", f"path = {str(data)!r}; {program}", repeats=3)
        for reader, program in READERS[data.suffix].items()
    }
    reader = min(loads, key=loads.__getitem__)
    has_goal = len(frame) == ROWS or data.suffix == ".jsonl"
    goal = loads[reader] / (2 * loads[reader] + 1) if has_goal else None
    spec, scores = data.with_name("spec.json"), data.with_name("scores.csv")
    commands = {
        "fit": ["fit", data, "--target", "bad", "-o", spec],
        "score": ["score", spec, data, "-o", scores],
    }
    for name, arguments in commands.items():
        seconds = process_time("-m", "binrules", *arguments, repeats=3)
        job = f"`binrules {name}`, {len(frame):,} × {frame.width - 1:,} {''.join(data.suffixes)}"
        report(job, seconds, f"loading it with {reader}", loads[reader], goal)
    written = pl.read_csv(scores)["score"]
    assert len(written) == len(frame)
    assert written.n_unique() > 20


def main() -> None:
    usual, wide = (pl.from_pandas(numeric_table(*shape)) for shape in [(ROWS, 20), (10_000, 1_000)])
    files = {
        "usual.csv": usual,
        "usual.parquet": usual,
        "wide.csv": wide,
        "wide.parquet": wide,
        "part.csv.gz": usual[:200_000],
        "usual.jsonl": usual,
        "part.jsonl": usual[:200_000],
        "part.xlsx": usual[:20_000],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in files.items():
            measure(frame, Path(folder, name))


if __name__ == "__main__":
    main()
