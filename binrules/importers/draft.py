"""A spec under construction, and what has to be said about it."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from binrules.errors import BinrulesError, DataError, DocumentError, hint, listing, warn
from binrules.spec import FORMAT, Spec, from_dict
from binrules.spec.cleaning import Cleaning, ValueType, input_entry
from binrules.spec.consistency import value_type
from binrules.spec.fields import plain

Node = dict[str, Any]
Scaling = Mapping[str, float] | None
GapSide = Literal["lower", "upper"]


class Draft:
    """The features that have been read so far, with their warnings and their problems."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.features: list[Node] = []
        self.problems: list[str] = []
        self._inputs: list[Node] = []
        self._quirks: dict[str, dict[str, None]] = defaultdict(dict)

    def clean(self, name: str, read_as: ValueType, cleaning: Cleaning) -> None:
        """Record how a feature's raw values are cleaned."""
        if entry := input_entry(name, read_as, cleaning):
            self._inputs.append(entry)

    def add_from_tool(self, feature: Node) -> None:
        """Add a feature of a tool that works on frames, and so matches a text exactly.

        pandas loads an empty cell as missing, so the empty text is missing unless it is listed.
        """
        self.features.append(feature)
        groups = (*feature["bins"], *feature.get("special", ()))
        listed = [value for group in groups for value in group.get("values", ())]
        if feature["kind"] == "categorical" and value_type(next(iter(listed), "")) == "text":
            self.clean(feature["name"], "text", Cleaning(words=() if "" in listed else ("",)))

    def report(self, quirk: str, feature: str | None = None) -> None:
        """Record a warning, which is given once, with all the features that it touches."""
        affected = self._quirks[quirk]
        if feature is not None:
            affected[feature] = None

    def refuse_problems(self, subject: str | None = None) -> None:
        """Raise one error that lists every problem found so far, if there is any."""
        if self.problems:
            problems = list(dict.fromkeys(self.problems))
            raise DocumentError(subject or f"The card from {self.origin}", problems)

    def finish(
        self, name: str, scaling: Scaling, base_points: float | None = None, **decisions: Any
    ) -> Spec:
        """Return the spec, with any further `decisions` such as bands, and give its warnings."""
        self.refuse_problems()
        if not self.features:
            raise BinrulesError(f"There are no features to import from {self.origin}.")
        warnings = [
            f"{listing(list(features))}: {quirk}" if features else quirk
            for quirk, features in self._quirks.items()
        ]
        document = {
            "format": FORMAT,
            "name": name,
            "description": f"Imported from {self.origin}.",
            "base_points": base_points,
            "scaling": scaling and dict(scaling),
            **decisions,
            "inputs": self._inputs,
            "features": self.features,
            "evidence": {"warnings": warnings} if warnings else None,
        }
        spec = from_dict(plain(document), f"The import from {self.origin}")
        for warning in warnings:
            warn(warning)
        return spec


@contextmanager
def collecting(problems: list[str], place: str = "") -> Iterator[None]:
    """End the block at a fault of the card, and add it to `problems`, so one run lists all."""
    try:
        yield
    except DataError as error:
        problems.append(f"{place}: {error}" if place else str(error))


class Gaps:
    """Which neighbour takes the values between two ranges: `SIDE`, or `FEATURE=SIDE`."""

    def __init__(self, given: Collection[str]) -> None:
        self._sides: dict[str, GapSide] = {}
        for feature, _, word in (each.rpartition("=") for each in as_names(given)):
            if word not in ("lower", "upper"):
                raise BinrulesError(f"A gap can't go to {word!r}. {hint(word, ['lower', 'upper'])}")
            side: GapSide = "lower" if word == "lower" else "upper"
            if self._sides.setdefault(feature, side) != side:
                raise BinrulesError("A gap is given to both its neighbours. Keep one.")
        self.features = [feature for feature in self._sides if feature]

    def side(self, feature: str) -> GapSide | None:
        """Return the neighbour that takes this feature's gaps, if the user has named one."""
        return self._sides.get(feature) or self._sides.get("")

    @staticmethod
    def option(feature: str) -> str:
        """Return the keyword and the flags that settle a feature's gaps."""
        lower, upper = (shlex.quote(f"{feature}={side}") for side in ("lower", "upper"))
        return f"gap (--gap {lower} or --gap {upper})"


def unknown_features(named: Iterable[str], known: Collection[str]) -> list[str]:
    """Return a problem for each feature that an option names and the card lacks."""
    absent = (name for name in named if name not in known)
    return [f"the card has no feature {name!r}. {hint(name, known)}" for name in absent]


def bins_around(
    cuts: Sequence[float], outcomes: Sequence[Node], bound: str = "below"
) -> list[Node]:
    """Return the bins around these cuts: `[a, b)`, or `(a, b]` if `bound` is "upto"."""
    closed = [{bound: cut, **each} for cut, each in zip(cuts, outcomes[:-1], strict=True)]
    return [*closed, outcomes[-1]]


def as_names(given: Collection[str]) -> list[str]:
    """Return an option that takes several texts as a list, even if it was given just one."""
    return [given] if isinstance(given, str) else list(given)
