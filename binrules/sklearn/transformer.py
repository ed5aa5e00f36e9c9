"""Columns to WOE, bin ids or one-hot bins."""

from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from binrules.data.open import open_table
from binrules.errors import BinrulesError, hint
from binrules.fitting.fit import fit_bins
from binrules.parallel import map_columns
from binrules.public import public
from binrules.rules import MISSING_ID, OTHER_ID, lower
from binrules.rules.forms import FIRST_SPECIAL_ID
from binrules.scoring import leaf_table, locate, look_up, outcome_positions, with_derived
from binrules.sklearn.base import SpecEstimator, lists_labels, value_errors
from binrules.sklearn.parameters import BinningParameters

_OUTPUTS = {"woe": np.float64, "bin": np.int64, "onehot": np.uint8}


@public
class BinningTransformer(BinningParameters, TransformerMixin, SpecEstimator):  # type: ignore[misc]
    """Bins every column with `binrules.fit_bins`, and keeps the result as `spec_`.

    Every other parameter is the fit option of that name; None leaves it to the recipe or to its
    default.

    Args:
        output: What the columns become: "woe", "bin" or "onehot".
        recipe: A Recipe, or a TOML file of options.

    Example:
        >>> import pandas
        >>> loans = pandas.read_csv("loans.csv")
        >>> X, y = loans[["age", "income"]], loans["bad"]
        >>> binrules.sklearn.BinningTransformer(max_bins=4).fit_transform(X, y).shape
        (20000, 2)
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"] if self.output == "woe" else []
        return tags

    @value_errors()
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        arguments, classes = self._start_fit(X, y, sample_weight)
        self._check_output(has_woe=len(classes) <= 2 or lists_labels(arguments["recipe"]))
        for option in ("policy", "segments"):
            if getattr(arguments["recipe"], option):
                raise BinrulesError(
                    f"{option} needs a whole card, and a transformer gives only columns. "
                    "Leave it out, or use ScorecardClassifier."
                )
        self.spec_ = fit_bins(**arguments)
        return self

    @value_errors()
    def transform(self, X: Any) -> NDArray[Any]:
        rows = open_table(self._rows(X))
        card = lower(self.spec_)
        table = with_derived(card, rows)
        self._check_output(has_woe=card.has_woe)  # It may have been set since the fit.
        features = card.features
        widths = [len(each.outcomes) if self.output == "onehot" else 1 for each in features]
        starts = [0, *accumulate(widths)]
        columns = np.empty((starts[-1], table.rows), _OUTPUTS[self.output])

        def fill(at: int) -> None:
            feature, own = features[at], columns[starts[at] : starts[at + 1]]
            if self.output == "onehot":
                positions = outcome_positions(feature, table)
                ids = np.arange(len(own), dtype=positions.dtype)
                np.equal(positions, ids[:, None], out=own.view(np.bool_))
            else:
                look_up(leaf_table(feature, self.output), locate(feature.tree, table), own[0])

        list(map_columns(fill, range(len(features)), table.rows))
        return columns.T

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        names = {each.name: each.name for each in self.spec_.derived}
        names |= zip(self._inputs, given, strict=True)
        features = lower(self.spec_).features
        if self.output != "onehot":
            return np.array([names[feature.name] for feature in features], object)
        return np.array(
            [f"{names[f.name]}_{_suffix(each.id)}" for f in features for each in f.outcomes], object
        )

    def _check_output(self, *, has_woe: bool) -> None:
        if not isinstance(self.output, str) or self.output not in _OUTPUTS:
            raise BinrulesError(f"output can't be {self.output!r}. {hint(self.output, _OUTPUTS)}")
        if self.output == "woe" and not has_woe:
            raise BinrulesError(
                "WOE needs two classes, but y has more. Set output='bin' or 'onehot'."
            )


def _suffix(bin_id: int) -> str:
    """Name a bin's one-hot column. XGBoost and LightGBM would refuse a label's brackets."""
    if bin_id <= FIRST_SPECIAL_ID:
        return f"special{FIRST_SPECIAL_ID - bin_id}"
    return {MISSING_ID: "missing", OTHER_ID: "other"}.get(bin_id, f"bin{bin_id}")
