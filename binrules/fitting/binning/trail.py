"""The audit trail of a fit. It is put into words only when someone asks for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from binrules.fitting.binning.features import FittedSplit
from binrules.measures import stats
from binrules.measures.stats import tidy_counts
from binrules.rules.labels import bin_labels, interval_label, special_label, values_label
from binrules.spec import Feature, Spec, Split, layout_digest
from binrules.spec.fields import plain_number
from binrules.spec.trail import TRAIL_FORMAT, FeatureTrail, Trail

_MOST_LEVELS_NAMED = 4


def build_trail(
    spec: Spec,
    fitted: Mapping[str | None, Sequence[FittedSplit]],
    earlier: Sequence[FeatureTrail] = (),
) -> Trail:
    """Put into words how each feature's bins came about.

    Only the spec's features are in it, so it lists no category that the spec doesn't. `fitted`
    goes by the segment's name, which is None in a spec without segments. A feature whose bins
    were kept has its `earlier` steps.
    """
    by_name = {(at, each.document["name"]): each for at, own in fitted.items() for each in own}
    cards = [(None, spec.features), *((each.name, each.features) for each in spec.segments)]
    entries: list[dict[str, Any] | FeatureTrail] = []
    for segment, features in cards:
        for feature in (each for each in features if not each.is_pair):
            if own := by_name.get((segment, feature.name)):
                entries += ({"segment": segment, **entry} for entry in _entries(feature, own))
            else:
                entries += (e for e in earlier if (e.segment, e.name) == (segment, feature.name))
    return Trail.model_validate({"format": TRAIL_FORMAT, "features": entries})


def _entries(feature: Feature, fitted: FittedSplit) -> Iterator[dict[str, Any]]:
    identity = {"name": feature.name, "layout": layout_digest(feature)}
    yield identity | _entry(feature, fitted)
    for position, (cell, label) in enumerate(zip(feature.bins, bin_labels(feature), strict=True)):
        if cell.split is not None:
            within = {"within": f"{label} & {cell.split.name}"}
            yield identity | within | _entry(cell.split, fitted.inner[position])


def _entry(split: Split, fitted: FittedSplit) -> dict[str, Any]:
    cutting, levels = fitted.column.cutting, fitted.column.levels
    partition, row_weights = cutting.partition, fitted.column.limits.row_weights.tolist()
    cuts: list[Any] = [None, *map(plain_number, cutting.cuts_at(range(1, partition.size))), None]

    def label(low: int, high: int) -> str:
        if levels is None:
            return interval_label(cuts[low], cuts[high])
        start, stop = cuts[low] or 0, cuts[high] or len(levels)
        if stop - start <= _MOST_LEVELS_NAMED:
            return values_label(levels[start:stop])
        ends = " … ".join(values_label([levels[at]]) for at in (start, stop - 1))
        return f"{ends} ({stop - start} categories)"

    def weights(low: int, high: int) -> list[float]:
        by_class = zip(partition.counts(low, high), row_weights, strict=True)
        return [round(rows, 4) * row_weight for rows, row_weight in by_class]

    steps = [
        {"action": action, "cut": cuts[edge], "left": label(low, edge), "right": label(edge, high)}
        | _comparison(weights(low, edge), weights(edge, high), reason)
        | {"statistic": stats.chi_square(partition.counts(low, edge), partition.counts(edge, high))}
        for action, low, edge, high, reason in partition.changes()
    ]
    steps += _joins(split, fitted)
    p_values = stats.p_values([step["statistic"] for step in steps], partition.limits.classes - 1)
    for step, p_value in zip(steps, p_values.tolist(), strict=True):
        step["statistic"] = round(step["statistic"], stats.DECIMALS)
        step["p_value"] = float(f"{p_value:.6g}")
    is_given = (fitted.options.cuts if levels is None else fitted.options.groups) is not None
    return {
        "method": "by hand" if is_given and not partition.changed else fitted.options.method,
        "candidates": max(partition.size - 1, 0),
        "categories": levels or (),
        "start": sorted({*(cuts[edge] for edge in partition.start[1:-1]), *cutting.given}),
        "steps": steps,
    }


def _joins(split: Split, fitted: FittedSplit) -> Iterator[dict[str, Any]]:
    limits, labels = fitted.column.limits, bin_labels(split)
    for each in fitted.placed:
        if each.as_bin is None:
            continue
        kind, position = each.path[0], each.path[-1]
        name = special_label(split.special[position]) if isinstance(position, int) else kind
        pair = each.weights, fitted.column.table[each.as_bin]
        statistic = stats.chi_square(*(limits.rows(one).tolist() for one in pair))
        yield (
            {"action": "join", "left": name, "right": labels[each.as_bin], "statistic": statistic}
            | _comparison(pair[0].tolist(), pair[1].tolist(), each.reason)
        )


def _comparison(left: list[float], right: list[float], reason: str) -> dict[str, Any]:
    return {"left_counts": tidy_counts(left), "right_counts": tidy_counts(right), "reason": reason}
