"""Counts by bin and PSI by period as one SELECT, for a scheduler to run without Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from binrules.data.population import Condition, monitored_conditions, reading_too
from binrules.errors import BinrulesError, hint
from binrules.evidence.binning import known_binnings
from binrules.evidence.score_ranges import score_deciles
from binrules.measures.stats import Floats
from binrules.review.monitor import require_counts, require_dates
from binrules.review.monitor.comparison import training_performance
from binrules.review.monitor.findings import SCORE
from binrules.review.tables.performance import range_labels
from binrules.rules import AtMost, Card, lower, outputs
from binrules.spec import Spec
from binrules.spec.segments import segment_cards
from binrules.targets.header import Header
from binrules.targets.sql import cleaning_remarks, literals, sql_file
from binrules.targets.sql.deciding import values_needed
from binrules.targets.sql.deriving import Derivation, derive
from binrules.targets.sql.dialects import dialect_named
from binrules.targets.sql.query import QueryBuilder
from binrules.targets.sql.spelling import Constant, Lines, Speller, case_of, indented
from binrules.targets.sql.steps import Step, named, split_select
from binrules.templating import fill

_OUTPUTS = (
    "period",
    "feature",
    "bin",
    "label",
    "rows",
    "share",
    "training_share",
    "psi_part",
    "psi",
)
_REMARKS = [
    "One row for each period, feature and bin. psi_part is the bin's part of the feature's psi.",
    "A bin that is empty on one side counts as half a row there.",
]
_OF_THE_POPULATION = "Only rows of the fit's population are counted, of any date and outcome."


@dataclass(frozen=True)
class _Watched:
    """A feature, or the score, whose bins the query counts.

    `case` gives a row one of the `ids`, and `rows` are those of training.
    """

    name: str
    case: Lines
    ids: Sequence[int]
    labels: Sequence[str]
    rows: Floats


def render(
    spec: Spec,
    header: Header,
    *,
    dialect: str | None = None,
    table: str | None = None,
    by: str | None = None,
    period: str | None = None,
    weight: str | None = None,
    columns: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
    keep_case: bool = False,
    all_rows: bool = False,
) -> str:
    """Write the query that counts the rows of the population by bin and measures their PSI."""
    require_counts(spec)
    conditions = [] if all_rows else monitored_conditions(spec)
    card = reading_too(lower(spec), conditions)
    speller = Speller(dialect_named(dialect), columns or {}, types or {}, keep_case)
    speller.check_inputs(card)
    ahead = _formula_steps(card, speller, table, [by, weight], conditions)
    speller = ahead.speller
    features = _segment_features(spec, speller) if spec.segments else _features(spec, speller)
    scores = _scores(spec, speller)
    binned = [named(each.case, f"bin_{k}") for k, each in enumerate(features)]
    if scores:
        binned += QueryBuilder(card, speller, outputs(card, "score")).expressions()
    body = fill(
        "sql/monitor.sql.j2",
        dialect=speller.dialect,
        ahead=split_select([*ahead.steps, Step("", [], ahead.source)]).with_clause.rstrip(),
        table=ahead.source,
        is_segmented=bool(spec.segments),
        period=_period(speller, by, period),
        weight=weight and speller.amount(weight),
        columns=binned,
        features=len(features),
        score_range=scores and scores.case,
        training=_training(speller, [*features, *filter(None, [scores])]),
        half=literals.double(speller.dialect, 0.5),
        out={name: speller.name(name) for name in _OUTPUTS},
    )
    comments = [*_REMARKS, *cleaning_remarks(card, speller)]
    if conditions:
        comments.append(_OF_THE_POPULATION)
    return sql_file(header, comments, body.rstrip("\n"), speller.dialect)


def _formula_steps(
    card: Card,
    speller: Speller,
    table: str | None,
    others: Sequence[str | None],
    conditions: Sequence[Condition],
) -> Derivation:
    """Return the steps that work out what the features test, and hand on the `others` too."""
    builder = QueryBuilder(card, speller, [], list(filter(None, others)))
    source = builder.source(table)
    derived = values_needed(card, outputs(card, "bin"))
    columns = [*map(speller.column, card.inputs), *map(speller.qualified, builder.keep)]
    passed = [[each] for each in dict.fromkeys(columns)]
    narrowing = _population_steps(conditions, speller, source, passed, builder.free_name)
    source = narrowing[-1].name if narrowing else source
    found = derive(speller, derived, source, passed, builder.free_name, card=card)
    return replace(found, steps=[*narrowing, *found.steps])


def _population_steps(
    conditions: Sequence[Condition],
    speller: Speller,
    source: str,
    passed: list[Lines],
    free_name: Callable[[str], str],
) -> list[Step]:
    """Return the steps that hand on the `passed` columns of the rows that meet the conditions.

    They come before the card's own, which may clean the same column in another way.
    """
    if not conditions:
        return []
    values = [replace(each.value, name=f"(where {at})") for at, each in enumerate(conditions, 1)]
    found = derive(speller, values, source, passed, free_name)
    met = " AND ".join(f"{found.speller.computed_column(each.name)} = 1" for each in values)
    return [*found.steps, Step(free_name("population"), passed, found.source, f"WHERE {met}")]


def _features(spec: Spec, speller: Speller) -> list[_Watched]:
    return [
        _Watched(
            each.name,
            speller.case_lines(each.rules.tree, lambda outcome: outcome.id),
            [outcome.id for outcome in each.rules.outcomes],
            [outcome.label for outcome in each.rules.outcomes],
            each.counts.sum(axis=1) / each.row_weight,
        )
        for each in known_binnings(spec)
        if each.counts is not None
    ]


def _segment_features(spec: Spec, speller: Speller) -> list[_Watched]:
    """Watch the mix of segments, and then each segment's features on its own rows."""
    routing = lower(spec).features[0]
    column = speller.computed_column(routing.tree.value.name)
    watched, sizes = [], []
    for position, (name, own) in enumerate(segment_cards(spec).items()):
        require_counts(own)
        features = _features(own, speller)
        sizes.append(features[0].rows.sum())
        for each in features:
            case = case_of([f"WHEN {column} = {position} THEN", *indented(each.case)])
            watched.append(replace(each, name=f"{name}: {each.name}", case=case))
    case = speller.case_lines(routing.tree, lambda outcome: outcome.id)
    names = [each.name for each in spec.segments]
    return [_Watched(routing.name, case, range(len(names)), names, np.array(sizes)), *watched]


def _period(speller: Speller, by: str | None, period: str | None) -> str | None:
    require_dates(by, period)
    if by is None or period is None:
        return by and speller.qualified(by)
    counting = speller.dialect.counting
    starts = {"day": "{}", **counting.period}
    if period not in starts:
        raise BinrulesError(f"There is no period {period!r} here. {hint(period, starts)}")
    return counting.day.format(starts[period].format(counting.day.format(speller.qualified(by))))


def _scores(spec: Spec, speller: Speller) -> _Watched | None:
    training = training_performance(spec)
    if training is None or len(training.scores) < 2:
        return None
    deciles = score_deciles(training)
    limits, rows = deciles.scores.tolist(), deciles.counts.sum(axis=1)
    tests = (speller.within(f"b.{speller.name('score')}", AtMost(each))[0] for each in limits[:-1])
    arms = [f"WHEN {test} THEN {at}" for at, test in enumerate(tests)]
    case = case_of([*arms, f"ELSE {len(arms)}"]) if arms else ["0"]
    rows *= training.rows / rows.sum()
    return _Watched(SCORE, case, range(len(limits)), range_labels(limits), rows)


def _training(speller: Speller, watched: Sequence[_Watched]) -> str:
    dialect = speller.dialect
    names = ("k", "place", "feature", "bin", "label", "was_share", "row_count")
    selects = []
    for k, each in enumerate(watched):
        total = float(each.rows.sum())
        for at, rows in enumerate(each.rows.tolist()):
            values: list[Constant] = [
                k,
                at,
                each.name,
                each.ids[at],
                each.labels[at],
                rows / total,
                total,
            ]
            cells = (
                f"{literals.constant(dialect, v)} AS {n}"
                for v, n in zip(values, names, strict=True)
            )
            selects.append(f"SELECT {', '.join(cells)}{dialect.no_table}")
    return literals.grouped(
        selects, lambda group: "SELECT * FROM (\n" + "\nUNION ALL ".join(group) + "\n) g"
    )
