"""The tables of one item. In the queries, t is a thing, o is its owner and e is one of its events."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from unlost.starter.database.parts import words
from unlost.starter.database.tables import WORLDS, TableTemplate
from unlost.starter.script import Script

# Each thing's owner, and a column that both have, so that its bare name can be taken for the wrong one.
_OWNERS = {
    "book": ("author", "language"),
    "car": ("fleet", "color"),
    "course": ("teacher", "campus"),
    "film": ("studio", "country"),
    "hotel": ("operator", "country"),
    "product": ("supplier", "category"),
}
_RATINGS = range(2, 10)


class Column(NamedTuple):
    sql: str
    words: str
    values: Sequence[str] | range  # a label's values, or the thresholds that suit a measure

    def __str__(self) -> str:
        return self.words


class Scene(Script):
    """Conditions fill in `where`, and say the same for the instruction in `tests` or `provisos`."""

    def __init__(self, rng: Random, tables: int) -> None:
        super().__init__(rng)
        world = rng.choice(WORLDS)
        things, events = world.things, world.events
        self.thing, self.things = things.noun, things.plural
        self.event, self.events = events.noun, events.plural
        self.owner, self.shared = _OWNERS[self.thing]
        owners = TableTemplate(
            self.owner, "email", {self.shared: things.labels[self.shared]}, {"rating": _RATINGS}
        )

        self.name = Column(f"t.{things.name}", words(things.name), ())
        labels, measures = (rng.sample(columns, len(columns)) for columns in _columns(things, "t"))
        if tables > 1:
            labels = [label for label in labels if label.words != self.shared]
        self.label, self.measure = labels.pop(), measures.pop()  # for the question
        self.spare = rng.sample(labels + measures, len(labels + measures))  # for conditions
        (self.owner_label,), (self.owner_measure,) = _columns(owners, "o", f"{self.owner}'s ")
        (self.event_label,), (self.event_measure,) = _columns(events, "e")

        self.source, self.schema = f"{self.things} t", things.sql()
        if tables > 1:
            self.source += f" JOIN {owners.plural} o ON t.{self.owner}_id = o.id"
            self.schema = f"{owners.sql()}\n{things.sql(_key(owners))}"
        if tables > 2:
            self.schema += f"\n{events.sql(_key(things))}"
        self.its_events = f"{self.events} e WHERE e.{self.thing}_id = t.id"

        self.where: list[str] = []
        self.tests: list[str] = []  # "the price is over 20"
        self.provisos: list[str] = []  # whole sentences, for what one clause cannot say clearly

    @property
    def rows(self) -> str:
        """The rows in question, as the instruction names them."""
        return f"{self.things} where {' and '.join(self.tests)}"

    @property
    def some(self) -> str:
        """The same as an opening names them: with no word that could pass for one more condition."""
        return f"<certain|some|some of our> {self.things}"

    def keep(self, sql: str, column: Column, test: str) -> None:
        self.where.append(sql)
        self.tests.append(f"the {column} is {test}")


def _columns(table: TableTemplate, alias: str, whose: str = "") -> tuple[list[Column], list[Column]]:
    def column(name: str, values: Sequence[str] | range) -> Column:
        return Column(f"{alias}.{name}", whose + words(name), values)

    return [column(*each) for each in table.labels.items()], [
        column(*each) for each in table.measures.items()
    ]


def _key(table: TableTemplate) -> str:
    return f"{table.noun}_id INTEGER NOT NULL REFERENCES {table.plural}(id)"
