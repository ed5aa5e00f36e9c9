"""The recipe: every fit option, as keywords or a TOML file, and the cleaning that it asks for."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Unpack

from pydantic import ConfigDict, Field, ValidationError

from binrules.data.columns.cleanings import Cleanings, asked_cleaning, combined
from binrules.data.columns.dates import Period
from binrules.data.counts.labelling import Labelling, not_among
from binrules.data.readers.data_file import DataFile
from binrules.errors import DocumentError, hint
from binrules.files import PathLike, read_text
from binrules.fitting.binning.options import BinOptions, FeatureOptions, or_say
from binrules.fitting.scorecard.options import NO_HOLDOUT, CardOptions
from binrules.keywords import FitOptions
from binrules.rules import Cleaning
from binrules.spec import limits
from binrules.spec.evidence import Documentation, Gates, TargetKind
from binrules.spec.fields import Items, Model, Name, OneOrMore, Text, plain
from binrules.spec.io import too_deep
from binrules.spec.models import PolicyRule
from binrules.spec.paths import describe
from binrules.spec.rejects import RejectOptions

RECIPE_BYTES = 8 * 2**20
# tomllib takes quadratic time over a dotted key.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_KEY_PART}){{{limits.NESTING}}}")
COLUMNS = ("target", "weight", "date_column", "stable_by")
COLUMN_LISTS = ("features", "exclude", "categorical", "force")
_TABLES = {"overrides", "gates", "documentation", "derived", "policy", "segments"}
# For the other options, a table already has a meaning.
BY_FEATURE = FeatureOptions.model_fields.keys() - {"special", "special_to", "missing", "other"}
# These say which rows are fitted, how they are read and what a score means.
SHARED_BY_SEGMENTS = frozenset(
    {"target", "event", "non_event", "weight", "weights_are_counts", "seed", "na", "trim"}
    | {"target_kind", "documentation", *RejectOptions.model_fields}
    | {"stable_by", "stable_period"}
    | {"pdo", "base_score", "base_odds", "decimals", "population_rate", *NO_HOLDOUT}
    | {"bands", "reasons", "reason_baseline", "gates", "derived", "policy", "segments", "where"}
)

# Few features need finer bins to rank rows. Any cost above 0 still keeps noise in one bin.
_BIN_COST_IN_A_SMALL_CARD = 0.01
_FEATURE_DEFAULTS = FeatureOptions.model_construct()


_PairCount = Annotated[Annotated[int, Field(ge=0)] | Literal["auto"], or_say("a count, or auto")]


class SegmentOptions(Model):
    """A segment's name and condition. Every other key is a fit option for this segment alone."""

    model_config = ConfigDict(extra="allow")

    name: Name
    when: Text | None = None
    description: Text | None = None

    def identity(self) -> dict[str, Any]:
        """Return the keys that the segment has in a spec before it is fitted."""
        return self.model_dump(include={*SegmentOptions.model_fields})


class DataOptions(Model):
    """Which columns and rows are fitted, and what the spec is called."""

    target: Name | None = Field(None, description="The column of labels.")
    event: OneOrMore | None = Field(None, description="The label or labels that mean bad.")
    non_event: OneOrMore | None = Field(
        None, description="The label or labels that mean good. Any other label is left out."
    )
    target_kind: TargetKind = Field(
        "labels", description="fraction fits a loss from 0 to 1, whose target may be a formula."
    )
    weight: Name | None = Field(None, description="The column of row weights.")
    weights_are_counts: bool = Field(False, description="A weight of 3 means three equal rows.")
    where: Items[Text] = Field(
        (),
        max_length=limits.POLICY_RULES,
        description="Conditions that a row must meet, each a step of the waterfall.",
    )
    features: Items[Name] | None = Field(None, description="Fit only these columns.")
    exclude: Items[Name] = Field((), description="Leave these columns out.")
    categorical: Items[Name] = Field((), description="Columns whose numbers are categories.")
    stable_by: Name | None = Field(
        None, description="A column of dates or segments, over which bins and effects must hold."
    )
    stable_period: Period | None = Field(
        None, description="Groups those dates. By default, into at most 12 periods."
    )
    sample: int | None = Field(None, ge=2, description="Fit bins on this many random rows.")
    seed: int = Field(0, ge=0, lt=2**63, description="Seeds every random choice.")
    name: Name = Field("scorecard", description="The spec's name.")
    description: Text | None = Field(None, description="The spec's description.")


class Recipe(RejectOptions, CardOptions, BinOptions, DataOptions):
    """The options of a fit, to give as `recipe`. `help(binrules.fit)` describes each.

    Example:
        >>> recipe = binrules.Recipe(target="bad", features=["age"], max_bins=4)
        >>> spec = binrules.fit("loans.csv", recipe=recipe)
    """

    pairs: _PairCount = Field(
        0, description="Add at most this many two-level features for interactions; auto is 4."
    )
    derived: dict[Name, Text] = Field(
        {}, max_length=limits.FORMULAS, description="Formulas by name, to fit like columns."
    )
    policy: Items[PolicyRule] = Field(
        (),
        max_length=limits.POLICY_RULES,
        description="Rules, each with when, decision, code and text. The first true one decides.",
    )
    segments: Items[SegmentOptions] = Field(
        (),
        max_length=limits.SEGMENTS,
        description="Cards on one scale, each with a name, a when (but the last) and its options.",
    )
    overrides: dict[Name, FeatureOptions] = Field(
        {}, max_length=limits.FEATURES, description="Each feature's own options, by its name."
    )
    gates: Gates | None = Field(None, description="Quality limits that `check` holds the spec to.")
    documentation: Documentation | None = Field(
        None, description="Texts for the report, such as the purpose and the definition of bad."
    )

    def __init__(self, /, target: str | None = None, **options: Unpack[FitOptions]) -> None:
        """Validate the options. Those for one feature go under `overrides`."""
        document: dict[str, Any] = {**options} if target is None else {"target": target, **options}
        try:
            super().__init__(**document)
        except ValidationError as error:
            raise DocumentError("The set of options", _problems(error, document)) from None
        if problems := list(_segment_problems(self)):
            raise DocumentError("The set of options", problems)

    def given(self) -> dict[str, Any]:
        """Return the options that were set, as plain data."""
        options: dict[str, Any] = plain(
            self.model_dump(exclude_unset=True, exclude_none=True, warnings=False)
        )
        return options

    def with_columns(self, find: Callable[[str], str]) -> "Recipe":
        """Return the recipe with each column named as the data names it."""
        update: dict[str, Any] = {
            key: tuple(dict.fromkeys(map(find, names)))
            for key in COLUMN_LISTS
            if (names := getattr(self, key))
        }
        update |= {key: find(name) for key in COLUMNS if (name := getattr(self, key))}
        if self.overrides:
            update["overrides"] = {
                find(name): own.model_copy(update={"split_by": find(own.split_by)})
                if own.split_by
                else own
                for name, own in self.overrides.items()
            }
        return self.model_copy(update=update)

    def condition_texts(self) -> dict[str, str]:
        """Return the conditions of the policy and of the segments, by their place in the recipe."""
        return {
            f"{key}[{at}].when": each.when
            for key in ("policy", "segments")
            for at, each in enumerate(getattr(self, key))
            if each.when is not None
        }

    def formula_texts(self) -> dict[str, str]:
        """Return every formula and condition, by its place in the recipe."""
        return {f"derived.{name}": v for name, v in self.derived.items()} | self.condition_texts()

    def with_formula_texts(self, texts: Mapping[str, str]) -> "Recipe":
        """Return the recipe with these in place of its `formula_texts`."""
        update: dict[str, Any] = {"derived": {k: texts[f"derived.{k}"] for k in self.derived}}
        for key in ("policy", "segments"):
            update[key] = tuple(
                each.model_copy(update={"when": texts.get(f"{key}[{at}].when")})
                for at, each in enumerate(getattr(self, key))
            )
        return self.model_copy(update=update)

    def for_segment(self, segment: SegmentOptions) -> "Recipe":
        """Return the options with a segment's own on top."""
        return build_recipe(self.model_copy(update={"segments": ()}), segment.model_extra or {})

    def for_card(self) -> CardOptions:
        chosen = self.model_fields_set & set(CardOptions.model_fields)
        return CardOptions.model_construct(**{key: getattr(self, key) for key in chosen})

    def for_feature(self, name: str | None, rows: int | None = None) -> FeatureOptions:
        """Return the shared options with this feature's overrides on top, for so many rows."""
        shared = self.model_fields_set & set(BinOptions.model_fields)
        options = {key: getattr(self, key) for key in shared}
        if self.max_features and self.points == "joint":
            options.setdefault("bin_cost", _BIN_COST_IN_A_SMALL_CARD)
        if name in self.categorical:
            options["kind"] = "categorical"
        if name is not None and (own := self.overrides.get(name)):
            options |= {key: getattr(own, key) for key in own.model_fields_set}
        return _FEATURE_DEFAULTS.model_copy(update=options).settled(rows)


def build_recipe(base: Recipe | PathLike | None, options: Mapping[str, Any]) -> Recipe:
    """Lay `options` over the recipe `base`. An option that is None counts as not given."""
    if base is not None and not isinstance(base, Recipe):
        base = load_recipe(base)
    document = base.given() if base else {}
    for key, value in _by_feature(plain(options)).items():
        if value is None and key in Recipe.model_fields:
            continue
        if key in COLUMNS:
            value = str(options[key])  # A frame's columns may be named by numbers or tuples.
        elif key in COLUMN_LISTS and not isinstance(value, dict):
            value = [str(each) for each in (value if isinstance(value, list) else [value])]
            if key == "exclude":  # A leak that was excluded mustn't come back unasked.
                value = list(dict.fromkeys([*document.get(key, ()), *value]))
        elif key == "where" and isinstance(value, str):
            value = [value]
        elif key == "derived" and isinstance(value, dict):
            value = document.get(key, {}) | value
        elif key == "overrides" and isinstance(value, dict):
            earlier = document.get(key, {})
            value = earlier | {
                name: earlier.get(name, {}) | own if isinstance(own, dict) else own
                for name, own in value.items()
            }
        document[key] = value
    return _validate(document, "The set of options")


def _by_feature(options: dict[str, Any]) -> dict[str, Any]:
    """Expand `cuts={"age": [30]}` into `overrides={"age": {"cuts": [30]}}`."""
    for key in [key for key in options if key in BY_FEATURE and isinstance(options[key], dict)]:
        overrides = options["overrides"] = options.get("overrides") or {}
        if isinstance(overrides, dict) and all(isinstance(v, dict) for v in overrides.values()):
            for name, value in options.pop(key).items():
                overrides.setdefault(name, {})[key] = value
    return options


def load_recipe(path: PathLike) -> Recipe:
    text = read_text(path, RECIPE_BYTES)
    if _LONG_KEY.search(text):
        raise too_deep(str(path))
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep(str(path)) from None
    except ValueError as error:
        raise DocumentError(str(path), [f"not TOML: {error}"]) from None
    if _depth(document) > limits.NESTING:
        raise too_deep(str(path))
    return _validate(document, str(path))


def recipe_text(recipe: Recipe) -> str:
    import tomli_w

    return tomli_w.dumps(recipe.given())


def _validate(document: dict[str, Any], source: str) -> Recipe:
    try:
        return Recipe.model_validate(document)
    except DocumentError as error:
        raise DocumentError(source, error.problems) from None


def _problems(error: ValidationError, document: dict[str, Any]) -> list[str]:
    problems = describe(error, document, _key_hint)
    keys = {each["loc"][0] for each in error.errors() if each["loc"]} - _TABLES
    if any(isinstance(document.get(str(key)), dict) for key in keys):
        problems.append("options for one feature go under overrides.<feature>")
    return problems


def _segment_problems(recipe: Recipe) -> Iterator[str]:
    for at, segment in enumerate(recipe.segments):
        place, is_last = f"segments[{at}]", at == len(recipe.segments) - 1
        if is_last and segment.when is not None:
            yield f"{place}: the last segment takes every other row. Add one that has no 'when'."
        elif not is_last and segment.when is None:
            yield f"{place}: needs 'when'; only the last segment has none"
        if segment.name in (each.name for each in recipe.segments[:at]):
            yield f"{place}: another segment is already named {segment.name!r}"
        if shared := sorted(SHARED_BY_SEGMENTS.intersection(segment.model_extra or ())):
            yield f"{place}.{shared[0]}: all segments share it, so give it for the whole fit"
            continue
        try:
            own = recipe.for_segment(segment)
        except DocumentError as error:
            yield from (f"{place}.{each}" for each in error.problems)
            continue
        names = [None, *own.overrides]
        if any(
            _cleaning(own.for_feature(name), own) != _cleaning(recipe.for_feature(name), recipe)
            for name in names
        ):
            yield (
                f"{place}: all segments clean a column alike, so give na, trim and codes that "
                "mean missing for the whole fit"
            )


def _key_hint(path: tuple[str | int, ...]) -> str:
    tables: dict[object, type[Model]] = {
        "gates": Gates,
        "documentation": Documentation,
        "policy": PolicyRule,
    }
    model = Recipe if len(path) == 1 else tables.get(path[0], FeatureOptions)
    key = path[-1]
    if model is Recipe and key in FeatureOptions.model_fields:
        return "It is for one feature: put it under overrides.<feature>."
    if model is not Recipe and key in Recipe.model_fields:
        return "It is for the whole fit: put it before the first table."
    return hint(key, model.model_fields)


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
    return depth


def with_file_options(recipe: Recipe, data: object) -> Recipe:
    """Add a file's `na` and `trim` to the recipe, since they are decisions, not ways to read."""
    if not isinstance(data, DataFile):
        return recipe
    update: dict[str, Any] = {} if data.trim else {"trim": False}
    if data.na:
        update["na"] = tuple(dict.fromkeys((*recipe.na, *data.na)))
    return recipe.model_copy(update=update)


def cleanings_asked_by(recipe: Recipe) -> Cleanings:
    """Work out each column's cleaning. A feature's own `na` adds to that of all columns."""
    default = _cleaning(recipe.for_feature(None), recipe)
    asked = {name: _cleaning(recipe.for_feature(name), recipe) for name in recipe.overrides}
    # Special codes concern features alone, and `na` never takes away a label that is in use.
    for role in filter(None, (recipe.weight, recipe.date_column)):
        asked[role] = asked_cleaning(_na_of(role, recipe), recipe.trim)
    if recipe.target:
        labelling = Labelling.of(recipe.event, recipe.non_event)
        labels = (*labelling.event, *labelling.non_event) or (0, 1)
        asked[recipe.target] = asked_cleaning(not_among(_na_of(recipe.target, recipe), labels))
    keeps_spaces = not all(each.trim for each in (default, *asked.values()))
    return Cleanings(default, asked, keeps_spaces=keeps_spaces)


def _na_of(name: str, recipe: Recipe) -> tuple[Any, ...]:
    return (*recipe.na, *recipe.for_feature(name).na)


def _cleaning(options: FeatureOptions, recipe: Recipe) -> Cleaning:
    cleaning = asked_cleaning((*recipe.na, *options.na), options.trim)
    named = [*options.order, *(value for group in options.groups or () for value in group)]
    for _, codes, placement in options.special_groups():
        if placement == "missing":
            words = asked_cleaning((v for v in codes if isinstance(v, str)), options.trim).words
            numbers = tuple(float(v) for v in codes if not isinstance(v, str))
            cleaning = combined(cleaning, Cleaning(words=words, codes=numbers))
        else:
            named += codes
    if "" in named:  # The recipe gives the empty text a place of its own.
        return replace(cleaning, words=tuple(each for each in cleaning.words if each))
    return cleaning
