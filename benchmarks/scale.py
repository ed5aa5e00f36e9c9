"""Fit and score Parquet files that are larger than the memory allowed, and beside loading one.

    python -m benchmarks.scale [ROWS...]

Needs Linux, and about 7 GB of temporary space for the default sizes.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import binrules
from benchmarks.common import numeric_table, process_time, report

SIZES = (5_000_000, 50_000_000)
CAP = 2 * 2**30
_ROWS_AT_A_TIME = 500_000
_MOST_ROWS_TO_LOAD = 10_000_000
_IN_MEMORY = "import binrules, pandas, sys; binrules.fit(pandas.read_parquet(sys.argv[1]), 'bad')"
_IN_BATCHES = "import binrules, sys; binrules.fit(sys.argv[1] + '*', 'bad')"  # At any size.


def write_rows(path: Path, rows: int) -> None:
    schema = pa.Schema.from_pandas(numeric_table(1))
    with pq.ParquetWriter(path, schema) as file:
        for start in range(0, rows, _ROWS_AT_A_TIME):
            part = numeric_table(min(_ROWS_AT_A_TIME, rows - start), seed=start)
            file.write_table(pa.Table.from_pandas(part, schema))


def under_cap(*arguments: object) -> tuple[float, int]:
    """A command's seconds and peak resident bytes. The kernel refuses it memory past the cap."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "binrules", *map(str, arguments)],
            stdout=log,
            stderr=log,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"binrules {arguments[0]} failed:\n{log.read().decode()}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def beside_loading(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_rows(data := Path(folder, "in.parquet"), rows)
        flat, loaded = (
            process_time("-c", job, data, repeats=3) for job in (_IN_BATCHES, _IN_MEMORY)
        )
    report(f"`fit` of {rows:,} rows in flat memory", flat, "loading them first", loaded, 1 / 1.3)


def main(sizes: tuple[int, ...] = SIZES) -> None:
    print(
        "| Job (20 features, Parquet, 2 GiB cap) | Rows | Time | Per million rows | Peak memory |"
    )
    print("|---|---|---|---|---|")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            data, spec, scores = (Path(folder, n) for n in ("in.parquet", "a.json", "out.parquet"))
            write_rows(data, rows)
            jobs = {
                "fit": (data, "--target", "bad", "-o", spec),
                "score": (spec, data, "-o", scores),
            }
            for job, arguments in jobs.items():
                seconds, peak = under_cap(job, *arguments)
                figures = (
                    f"{seconds:.1f} s | {seconds / rows * 1e6:.2f} s | {peak / 2**20:,.0f} MiB"
                )
                print(f"| `{job}` | {rows:,} | {figures} |", flush=True)
            evidence = binrules.load(spec).evidence
            assert evidence.training.rows == pq.read_metadata(scores).num_rows == rows
            assert evidence.performance[0].gini > 0.5
    print()
    beside_loading(min(*sizes, _MOST_ROWS_TO_LOAD))


if __name__ == "__main__":
    main(tuple(map(int, sys.argv[1:])) or SIZES)
