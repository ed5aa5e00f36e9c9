"""The rows of which each policy rule is true, whatever the rules before it say."""

from binrules.data.counts.samples import Sample
from binrules.rules import Card, Derived
from binrules.scoring import Numbers

# A scan then gives at most 2 ** 10 rows for each class.
_RULES_A_SCAN = 10


def count_rules_alone(card: Card, rows: Sample) -> list[Numbers]:
    """Return the weight of each class in each rule's rows."""
    tests = card.policy.conditions if card.policy else ()
    conditions = [(card, Derived.of_condition(each, card.values)) for each in tests]
    counts: list[Numbers] = []
    for start in range(0, len(conditions), _RULES_A_SCAN):
        found = rows.combinations(conditions[start : start + _RULES_A_SCAN])
        counts += [is_true @ found.counts for is_true in found.numbers]
    return counts
