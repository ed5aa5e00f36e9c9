"""The tests that PMML passes on pypmml, once more on JPMML-Evaluator."""

import pytest

from binrules.rules import lower
from tests.harnesses.jpmml import Jpmml, on_jpmml
from tests.targets import test_agreement as agreement

__all__ = ["on_jpmml"]

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("jpmml")]


@pytest.mark.parametrize(
    "test",
    [
        agreement.test_every_construct,
        agreement.test_every_kind_of_cleaning,
        agreement.test_raw_cells,
        agreement.test_awkward_words_for_missing,
        agreement.test_random_specs,
        agreement.test_awkward_text_stays_text,
        agreement.test_long_lists_of_categories,
        agreement.test_a_thousand_categories,
        agreement.test_three_hundred_features,
        agreement.test_the_most_bins_that_a_spec_allows,
        agreement.test_nan_in_a_text_column_is_missing_unless_it_is_listed,
        agreement.test_booleans_as_text,
    ],
)
def test_jpmml_agrees(on_jpmml, test):
    test("pmml")


@pytest.mark.parametrize("text", [" NA", " ", "old"])
def test_jpmml_stops_at_text_among_numbers_that_is_not_declared(on_jpmml, credit, text):
    from jpmml_evaluator import JavaError

    with pytest.raises(JavaError, match='Field "age" cannot accept invalid value'):
        Jpmml(lower(credit)).evaluator.evaluate({"age": text, "housing": "own"})
