"""A whole scorecard as a classifier."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from binrules.data.counts.labelling import Labelling, among
from binrules.data.score import score
from binrules.errors import BinrulesError, warn
from binrules.fitting.fit import fit, fit_bins
from binrules.fitting.scorecard.fit import NoPointsError
from binrules.fitting.scorecard.scaling import with_points
from binrules.public import public
from binrules.rules import lower
from binrules.scoring import probability
from binrules.sklearn.base import SpecEstimator, lists_labels, value_errors
from binrules.sklearn.parameters import ScorecardParameters
from binrules.sklearn.regression import event_sign
from binrules.spec import Spec


@public
class ScorecardClassifier(ScorecardParameters, ClassifierMixin, SpecEstimator):  # type: ignore[misc]
    """Fits a card with `binrules.fit`, keeps it as `spec_`, and predicts from its points.

    Every other parameter is the fit option of that name; None leaves it to the recipe or to its
    default.

    Args:
        recipe: A Recipe, or a TOML file of options.

    Example:
        >>> import pandas
        >>> loans = pandas.read_csv("loans.csv")
        >>> X, y = loans[["age", "income"]], loans["bad"]
        >>> binrules.sklearn.ScorecardClassifier(pdo=40).fit(X, y).predict_proba(X).shape
        (20000, 2)
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    @value_errors()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        arguments, self.classes_ = self._start_fit(X, y, sample_weight)
        if len(self.classes_) > 2 and not lists_labels(arguments["recipe"]):
            raise BinrulesError(
                f"Only binary classification is supported, but y has {len(self.classes_)} classes. "
                "Say which are bad with event=, and which are good with non_event=."
            )
        try:
            self.spec_ = fit(**arguments)
        except NoPointsError as error:
            # One poor candidate or fold must not stop a search.
            warn(f"{error}\nEvery row gets the same score.")
            self.spec_ = _constant_card(arguments)
        self.classes_ = _one_of_each_class(self.spec_, self.classes_)
        return self

    @value_errors()
    def predict_points(self, X: Any) -> NDArray[Any]:
        """The card's score for each row. More points mean less risk."""
        rows = self._rows(X)
        return np.asarray(score(self.spec_, rows))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        points = self.predict_points(X)
        bad = probability(lower(self.spec_), points)
        return np.column_stack([1 - bad, bad][:: event_sign(self.spec_, self.classes_)])

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log-odds of `classes_[1]`."""
        points = self.predict_points(X)
        scale = lower(self.spec_).probability
        assert scale is not None
        good = (points - scale.base_score) * scale.slope + math.log(scale.base_odds)
        return np.asarray(-event_sign(self.spec_, self.classes_) * good)

    def predict(self, X: Any) -> NDArray[Any]:
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(np.intp)])


def _one_of_each_class(spec: Spec, labels: NDArray[Any]) -> NDArray[Any]:
    """The two labels of y that are predicted: the first good one and the first bad one."""
    fitted, found = Labelling.recorded(spec.training), labels.tolist()
    firsts = (among(found, among(each, found)[:1])[0] for each in (fitted.non_event, fitted.event))
    return labels[sorted(map(found.index, firsts))]


def _constant_card(arguments: dict[str, Any]) -> Spec:
    """Return a card that gives every row the same score. It keeps one feature, as a spec must."""
    bins = fit_bins(**arguments)
    assert bins.evidence is not None
    assert bins.evidence.training is not None
    goods, bads = bins.evidence.training.counts
    options = arguments["recipe"].for_card()
    return with_points(bins, {bins.features[0].name: 0}, math.log(bads / goods), options)
