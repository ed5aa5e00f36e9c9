"""A recipe's `where` conditions, checked against the data and settled as a spec stores them."""

from binrules.data.counts.labelling import Labelling
from binrules.data.counts.samples import Source
from binrules.fitting.bins import needs_of
from binrules.fitting.formulas import as_data_names, columns_read, settle_inputs, with_codes_named
from binrules.fitting.recipe import Recipe
from binrules.spec.evidence import Population
from binrules.spec.formulas import Formulas, parsed


def settle_population(recipe: Recipe, source: Source) -> Population | None:
    """Type the conditions' columns and find their codes, on all rows. Nothing is counted yet."""
    if not recipe.where:
        return None
    where = {f"where[{at}]": text for at, text in enumerate(recipe.where)}
    texts = as_data_names(recipe.formula_texts() | where, recipe, source)
    where, recipe = {place: texts[place] for place in where}, recipe.with_formula_texts(texts)
    forms = Formulas.of_derived(recipe.derived)
    read = forms.names_behind((), map(parsed, where.values()))
    derived = {name: text for name, text in recipe.derived.items() if name in read}
    columns = columns_read(derived, where)
    counter = source.every_row(None, Labelling(), None).counter(needs_of(columns, recipe))
    inputs, _ = settle_inputs(derived, where, [recipe], counter)
    texts = where | {f"derived.{name}": text for name, text in derived.items()}
    texts = with_codes_named(texts, recipe, inputs, counter)
    return Population.model_validate(
        {
            "where": [texts[place] for place in where],
            "inputs": inputs,
            "derived": [{"name": name, "formula": texts[f"derived.{name}"]} for name in derived],
        }
    )
