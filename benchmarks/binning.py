"""Fitting bins: speed beside np.sort and the peers, growth with rows, and IV beside optbinning."""

import tracemalloc

import numpy as np
import pandas as pd

import binrules
from benchmarks import public_data
from benchmarks.common import best_time, in_peer, numeric_table, report
from benchmarks.text_table import text_tables
from binrules.fitting.binning.constraints import Constraints
from binrules.fitting.binning.options import BinOptions
from binrules.fitting.binning.partition import Partition
from binrules.fitting.binning.repair import repair
from binrules.measures import stats
from binrules.spec import FORMAT, Feature, from_dict

LIMITS = {"max_bins": 6, "min_share": 0.05}
METHODS = ("chimerge", "ks", "optimal")
# Our name for each trend, and optbinning's.
TRENDS = {each: each for each in ("ascending", "descending", "peak", "valley")} | {"none": ""}


def fit_seconds(frame: pd.DataFrame, method: str = "optimal") -> float:
    def job() -> binrules.Spec:
        return binrules.fit_bins(frame, "bad", method=method, **LIMITS)

    assert all(len(feature.bins) > 1 for feature in job().features)
    return best_time(job, repeats=300, budget=3)


def peak_bytes(frame: pd.DataFrame) -> int:
    tracemalloc.start()
    binrules.fit_bins(frame, "bad", **LIMITS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def small(rows: int = 10_000) -> None:
    """The two are close, and a shared machine's pace drifts, so they take turns."""
    frame = numeric_table(rows)

    def turn() -> list[float]:
        theirs = in_peer("fastbinning", "binning.fastbinning_seconds", rows)
        return [theirs, *(fit_seconds(frame, method) for method in METHODS)]

    fastbinning, *times = np.min([turn() for _ in range(5)], axis=0)
    optbinning = in_peer("optbinning", "binning.optbinning_seconds", rows)
    for method, ours in zip(METHODS, times, strict=True):
        job = f"Fit bins, {method}, {rows:,} rows"
        report(job, ours, "fastbinning", fastbinning, 1)
        report(job, ours, "optbinning", optbinning, 12 if method == "optimal" else None)


def large(rows: int = 1_000_000) -> None:
    frame = numeric_table(rows)
    fastbinning = in_peer("fastbinning", "binning.fastbinning_seconds", rows)
    optbinning = in_peer("optbinning", "binning.optbinning_seconds", rows)
    columns = [frame[name].to_numpy() for name in frame.columns.drop("bad")]
    sorting = best_time(lambda: [np.sort(each)[0] for each in columns])
    for method in METHODS:
        job, ours = f"Fit bins, {method}, {rows:,} rows", fit_seconds(frame, method)
        report(job, ours, "np.sort", sorting, 1 / 3)
        report(job, ours, "fastbinning", fastbinning, 5)
        report(job, ours, "optbinning", optbinning, 50)


def texts() -> None:
    for levels in (10, 10_000):
        theirs = in_peer("optbinning", "binning.optbinning_text_seconds", 1_000_000, levels)
        for held, frame in text_tables(1_000_000, levels):
            job = f"Fit bins, text columns of {levels:,} levels, {held}"
            report(job, fit_seconds(frame), "optbinning", theirs[held], 10)


def growth() -> None:
    print("\n| Rows | Time | Per million rows | Peak memory above the table |\n|---|---|---|---|")
    for millions in (1, 3, 10):
        frame = numeric_table(millions * 1_000_000)
        seconds, extra = fit_seconds(frame), peak_bytes(frame) / frame.memory_usage().sum()
        print(f"| {len(frame):,} | {seconds:.2f} s | {seconds / millions:.3f} s | {extra:.0%} |")


def repair_seconds(bins: int) -> float:
    """Time the merging of a noisy rise, in which every other bin runs against the trend."""
    bads = np.random.default_rng(0).binomial(1000, np.linspace(0.1, 0.3, bins))
    table = np.column_stack([1000.0 - bads, bads])
    options = BinOptions.model_construct(max_bins=bins, trend="ascending", min_share=0)
    limits = Constraints(options, table.sum(axis=0), np.ones(2))

    def job() -> None:
        partition = Partition(table, limits)
        partition.start_from_cells()
        repair(partition)
        assert 1 < len(partition) < bins / 2

    return best_time(job)


def pmml_seconds(categories: int) -> float:
    names = [f"level {at}" for at in range(categories)]
    bins = [{"values": names[at::5], "points": at} for at in range(5)]
    outcomes = {"bins": bins, "missing": {"points": 7}, "other": {"points": 9}}
    feature = {"name": "level", "kind": "categorical", **outcomes}
    spec = from_dict({"format": FORMAT, "name": "levels", "features": [feature]})

    def job() -> None:
        assert binrules.verify(spec, targets="pmml").ok

    return best_time(job, repeats=2)


def tenfold() -> None:
    """Linear work takes 10 times as long, and quadratic work 100 times."""
    print("\n| Job | Size | Time | At ten times the size | Ratio |\n|---|---|---|---|---|")
    for job, seconds, size in [
        ("Repair the trend, by bins", repair_seconds, 1_000),
        ("Verify PMML, by categories", pmml_seconds, 1_000),
        ("Verify PMML, by categories", pmml_seconds, 10_000),
    ]:
        few, many = seconds(size), seconds(10 * size)
        print(f"| {job} | {size:,} | {few:.3f} s | {many:.3f} s | {many / few:.1f}× |")


def unrounded_iv(feature: Feature) -> float:
    """These columns have no missing values."""
    counts = np.array([each.counts for each in feature.bins], float)
    return float(stats.information(counts, counts.sum(axis=0)).sum())


def information() -> None:
    print("\n| Data | Trend | Our IV over optbinning's, in sum | On the worst column |")
    print("|---|---|---|---|")
    for name in public_data.NAMES:
        frame = public_data.load(name)
        for trend, their_trend in TRENDS.items():
            theirs = in_peer("optbinning", "binning.optbinning_ivs", name, their_trend)
            options = LIMITS | {"objective": "iv", "trend": trend, "min_per_class": 1}
            # optbinning looks for no special codes, so neither side sets any apart.
            spec = binrules.fit_bins(frame, "bad", features=list(theirs), special=[], **options)
            ours = {feature.name: unrounded_iv(feature) for feature in spec.features}
            worst = min(ours[x] / theirs[x] for x in ours if theirs[x] > 0)
            in_sum = sum(ours.values()) / sum(theirs.values())
            print(f"| {name} | {trend} | {in_sum:.2%} | {worst:.2%} |")


def main() -> None:
    small()
    large()
    texts()
    growth()
    tenfold()
    information()


if __name__ == "__main__":
    main()
