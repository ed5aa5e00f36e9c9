"""The peers' side of the binning benchmark. Each job imports its own peer."""

from typing import Any

from benchmarks import public_data
from benchmarks.common import best_time, numeric_table
from benchmarks.text_table import text_tables


def fastbinning_seconds(rows: int) -> float:
    from fastbinning import NumericalBinning

    frame = numeric_table(rows)
    bad = frame.pop("bad").to_numpy("int32")

    def job() -> list[Any]:
        return [NumericalBinning(6, 0.05, 0.2).fit(frame[x].to_numpy(), bad) for x in frame]

    # It gives up on many columns, at any limits, and returns one bin.
    assert sum(len(bins) > 2 for bins in job()) >= 5
    return best_time(job, repeats=300, budget=3)


def optbinning_seconds(rows: int) -> float:
    return _optbinning_fit(numeric_table(rows), is_text=False)


def optbinning_text_seconds(rows: int, levels: int) -> dict[str, float]:
    return {held: _optbinning_fit(each, is_text=True) for held, each in text_tables(rows, levels)}


def _optbinning_fit(frame: Any, is_text: bool) -> float:
    from optbinning import BinningProcess

    bad, frame = frame["bad"], frame.drop(columns="bad")
    names = list(frame)
    bins = BinningProcess(
        names, max_n_bins=6, min_bin_size=0.05, categorical_variables=names if is_text else None
    )
    seconds = best_time(lambda: bins.fit(frame, bad))
    assert bins.summary()["n_bins"].min() > 1
    return seconds


def optbinning_ivs(name: str, trend: str) -> dict[str, float]:
    from optbinning import OptimalBinning

    frame = public_data.load(name).select_dtypes("number")
    bad, ivs = frame.pop("bad"), {}
    for column in frame:
        bins = OptimalBinning(monotonic_trend=trend or None, max_n_bins=6, min_bin_size=0.05)
        bins.fit(frame[column], bad).binning_table.build()
        assert bins.status == "OPTIMAL"
        ivs[column] = float(bins.binning_table.iv)
    return ivs
