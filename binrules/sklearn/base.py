"""What the estimators share: parameters made from the recipe, and scikit-learn's input rules."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from binrules.data.columns.adapters import is_missing
from binrules.data.open import open_table
from binrules.errors import BinrulesError, listing, warn
from binrules.fitting.recipe import Recipe, build_recipe
from binrules.spec import Spec

# Fewer whole weights than this may share a factor by chance.
_FEWEST_TO_SHARE_A_FACTOR = 10


class EstimatorError(BinrulesError, ValueError):
    """An estimator's input is bad. scikit-learn's callers expect a ValueError for that."""


@contextmanager
def value_errors() -> Iterator[None]:
    try:
        yield
    except BinrulesError as error:
        raise EstimatorError(str(error)) from error


class SpecEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose parameters are fit options, and whose fitted state is a spec."""

    recipe: Any
    spec_: Spec

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "spec_")

    def _start_fit(self, X: Any, y: Any, weight: Any) -> tuple[dict[str, Any], NDArray[Any]]:
        """Check the input, and return the arguments of `fit` or `fit_bins` and the classes."""
        if hasattr(self, "spec_"):
            del self.spec_  # A failed fit must not leave the last one's spec in use.
        data = _checked(X)
        validate_data(self, data, y, skip_check_array=True)
        self._inputs = list(open_table(data).names)
        labels = column_or_1d(y, warn=True)
        classes = _classes(labels)
        if weight is not None:
            weight = check_array(weight, ensure_2d=False, input_name="sample_weight")
            check_consistent_length(labels, weight)
            if unweighted := [c for c in classes.tolist() if not weight[labels == c].any()]:
                raise BinrulesError(f"The sample weights of class {listing(unweighted)} are zero.")

        options = {k: v for k, v in self.get_params(deep=False).items() if k in Recipe.model_fields}
        recipe = build_recipe(self.recipe, options)
        if recipe.target_kind == "fraction":
            raise BinrulesError(
                "An estimator takes classes, not a loss (target_kind 'fraction'). Use binrules.fit."
            )
        if weight is not None and "weights_are_counts" not in recipe.model_fields_set:
            counted = {"weights_are_counts": _are_repeats(weight, np.asarray(labels))}
            recipe = build_recipe(recipe, counted)
        event = _default_event(classes.tolist()) if not lists_labels(recipe) else None
        # A named series lets `fit` see that the target is also a column of X.
        target = y if hasattr(y, "name") else labels
        rows = {"data": data, "target": target, "weight": weight}
        return rows | {"event": event, "recipe": recipe}, classes

    def _rows(self, X: Any) -> Any:
        """Return X under its names in `fit`, since scikit-learn matches columns by position."""
        check_is_fitted(self)
        data = _checked(X)
        validate_data(self, data, skip_check_array=True, reset=False)
        if list(map(str, getattr(data, "columns", ()))) == self._inputs:
            return data
        return dict(zip(self._inputs, np.asarray(data).T, strict=True))


def lists_labels(recipe: Recipe) -> bool:
    """Whether the recipe says which labels are bad or good, so that any number make two classes."""
    return recipe.event is not None or recipe.non_event is not None


def _checked(X: Any) -> Any:
    """Return X as a checked array, unless it is a frame, whose columns keep their types."""
    if hasattr(X, "columns"):
        return X
    array = check_array(X, dtype=None, ensure_all_finite=False)
    # numpy turns a list of rows with any text in it wholly into text.
    return np.array(X, object) if isinstance(X, list) and array.dtype.kind == "U" else array


def _are_repeats(weights: Any, labels: Any) -> bool:
    """Tell whether weights repeat their rows, as whole ones do by scikit-learn's convention.

    Class weights are often whole too. They show as a factor that all of a class's weights share.
    """
    if np.any(weights % 1):
        return False
    by_class = (weights[(labels == each) & (weights > 0)] for each in np.unique(labels))
    return all(
        len(own) < _FEWEST_TO_SHARE_A_FACTOR or math.gcd(*map(int, np.unique(own))) == 1
        for own in by_class
    )


def _classes(labels: NDArray[Any]) -> NDArray[Any]:
    if labels.dtype == object:
        distinct = set(labels)  # `np.unique` would sort every string.
        if any(map(is_missing, distinct)):
            raise BinrulesError("y has missing labels. Leave those rows out.")
        if all(isinstance(each, str) for each in distinct):
            return np.array(sorted(distinct), object)
    check_classification_targets(labels)
    return np.unique(labels)


def _default_event(classes: list[Any]) -> Any:
    if len(classes) != 2 or classes == [0, 1]:
        return None
    event = next((each for each in classes if str(each).casefold() == "bad"), classes[1])
    warn(f"Of the labels {listing(classes)}, {event!r} is taken as the bad one. Set event=.")
    return event
