"""A Relation in which derived values stand beside the columns, as if they were columns too."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any

from binrules.data.columns.derived import require_readable_as
from binrules.data.columns.names import Names
from binrules.data.database.relation import FromLeaves, Key, Matching, OnBatch, Relation, T
from binrules.rules import AS_IT_IS, Card, Cleaning, Derived, ValueType
from binrules.spec.cleaning import Percent


class DerivedRelation(Relation):
    """A relation's columns, and then derived values, which hide any columns of the same names.

    A key of the inner relation holds for this one too.
    """

    def __init__(self, inner: Relation, values: Iterable[Derived]) -> None:
        self.inner, self.database, self.cleanings = inner, inner.database, inner.cleanings
        self.derived = {**inner.derived, **{each.name: each for each in values}}
        self.working_columns, self.is_in_process = inner.working_columns, inner.is_in_process
        self.header = Names(dict.fromkeys([*inner.header.listed, *self.derived]), inner.header.file)

    @property
    def underived(self) -> Relation:
        return self.inner.underived

    @property
    def reading(self) -> Sequence[str]:
        return self.inner.reading

    @property
    def drawn_how(self) -> str:
        return self.inner.drawn_how

    def find(self, name: object) -> str:
        return str(name) if str(name) in self.derived else self.inner.find(name)

    def types(self, wanted: Iterable[tuple[str, bool]]) -> list[ValueType]:
        wanted, derived = list(wanted), self.derived
        stored = iter(self.inner.types(each for each in wanted if each[0] not in derived))
        return [derived[name].type if name in derived else next(stored) for name, _ in wanted]

    def description_of(self, name: str) -> str | None:
        return None if name in self.derived else self.inner.description_of(name)

    def is_categorical(self, name: str) -> bool:
        return name not in self.derived and self.inner.is_categorical(name)

    def order_of(self, name: str) -> Sequence[Any] | None:
        return None if name in self.derived else self.inner.order_of(name)

    def text_holds(self, levels: Sequence[Any]) -> ValueType:
        return self.inner.text_holds(levels)

    def stored(self, name: str, value_type: ValueType) -> tuple[str, str | None]:
        return self.inner.stored(name, value_type)

    def stored_for(
        self, card: Card | None, name: str, value_type: ValueType
    ) -> tuple[str, str | None]:
        return self.inner.stored_for(card, name, value_type)

    def key(self, name: str, value_type: ValueType) -> Key:
        if name not in self.derived:
            return self.inner.key(name, value_type)
        require_readable_as(self.derived[name], value_type)
        return super().key(name, value_type)

    def cleaning_of(self, name: str) -> Cleaning:
        return AS_IT_IS if name in self.derived else self.inner.cleaning_of(name)

    def percent_read(self, name: str) -> Percent | None:
        return None if name in self.derived else self.inner.percent_read(name)

    def period_key(self, name: str, is_dated: bool) -> Key:
        if name not in self.derived:
            return self.inner.period_key(name, is_dated)
        key = self.key(name, self.derived[name].type)
        return self.day_in(key) if key.type == "date" else key

    def serial(self) -> str:
        return self.inner.serial()

    def computed_ahead(self, key: Key, matchings: Iterable[Matching], compute: FromLeaves) -> Key:
        return self.inner.computed_ahead(key, matchings, compute)

    def remembered(self, key: Key) -> Key:
        return self.inner.remembered(key)

    def read_together(self, columns: Sequence[T], reads: Set[str]) -> list[Sequence[T]]:
        return self.inner.read_together(columns, reads)

    def map_batches(
        self, work: OnBatch[T], query: Callable[[str], str], reads: Set[str], beside: Set[str]
    ) -> Iterator[T]:
        return self.inner.map_batches(work, query, reads, beside)

    def fetch(self, query: Callable[[str], str], reads: Set[str]) -> list[Any]:
        return self.inner.fetch(query, reads)
