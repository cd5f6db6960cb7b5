"""Which rows a question is about. Most conditions come in two shards, and the first invites a wrong guess.

The second can be understood alone. If it had to be pieced together with the first, the shards would be a
riddle even in one message, and a drop would say nothing about turns.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from unlost.starter.database.standard.scene import Column, Scene

_SIDES = {">": "over {}", "<": "under {}", ">=": "at least {}", "<=": "at most {}"}


def _values(s: Scene, column: Column, count: int) -> list[str]:
    """Different values as SQL writes them, in the column's order."""
    places = sorted(s.rng.sample(range(len(column.values)), count))
    return [repr(column.values[place]) for place in places]


def _test(s: Scene, column: Column) -> tuple[str, str]:
    """An operator and a value, in SQL and in words that follow "is"."""
    (value,) = _values(s, column, 1)
    if not isinstance(column.values, range):
        return f"= {value}", value
    side = s.rng.choice(list(_SIDES))
    return f"{side} {value}", _SIDES[side].format(value)


def _value_withheld(s: Scene, c: Column) -> None:
    value, guess = s.rng.sample(_values(s, c, 2), 2)
    sign = s.tell(f"only one <particular|specific> {c} <counts|is of interest>", "=", "<>")
    late = s.tell(f"<namely|specifically>, the {c} has to be {value}", value, guess)
    s.keep(f"{c.sql} {sign} {late}", c, value)


def _exception_withheld(s: Scene, c: Column) -> None:
    value, guess = s.rng.sample(_values(s, c, 2), 2)
    sign = s.tell(f"one {c} <has to|should> be left out", "<>", "=")
    late = s.tell(f"<namely|specifically>, the {c} must not be {value}", value, guess)
    s.keep(f"{c.sql} {sign} {late}", c, f"not {value}")


def _widened(s: Scene, c: Column) -> None:
    one, other = _values(s, c, 2)
    early = s.tell(f"one <option|possibility> for the {c} is {one}", f"{one}, ", "")
    late = s.tell(f"the {c} <can|may> be either {one} or {other}", other, one)
    s.keep(f"{c.sql} IN ({early}{late})", c, f"either {one} or {other}")


def _cutoff_withheld(s: Scene, c: Column) -> None:
    sql, test = _test(s, c)
    early = s.tell(f"<filter them|narrow them down> by {c}", c.sql, "t.id")
    late = s.tell(f"the {c} <has to|should> be {test}", sql, "IS NOT NULL")
    s.keep(f"{early} {late}", c, test)


def _degree_withheld(s: Scene, c: Column) -> None:
    value, guess = s.rng.sample(_values(s, c, 2), 2)
    sign, wrong, degree, side = s.rng.choice(((">", "<", "high", "above"), ("<", ">", "low", "below")))
    early = s.tell(f"the {c} should be <fairly|rather> {degree}", sign, wrong)
    late = s.tell(f"<to be exact|specifically>, the {c} has to be {side} {value}", value, guess)
    s.keep(f"{c.sql} {early} {late}", c, f"{side} {value}")


def _other_end(s: Scene, c: Column) -> None:
    low, high = _values(s, c, 2)
    early = s.tell(f"the {c} <has to|should> be at least {low}", f"{c.sql} >= {low}", "1")
    late = s.tell(f"the {c} <also has to|should also> be at most {high}", f"{c.sql} <= {high}", "1")
    s.keep(f"{early} AND {late}", c, f"between {low} and {high} inclusive")


def _other_table(s: Scene, c: Column) -> None:
    sql, test = _test(s, c)
    early = s.tell(f"{s.shared} <should|has to> be {test}", sql, "IS NOT NULL")
    meant = f"<I mean|go by> the {c}, not the {s.thing}'s own"
    s.keep(f"{s.tell(meant, c.sql, f't.{s.shared}')} {early}", c, test)


def _in_two_shards(s: Scene, column: Column) -> None:
    on_labels = _value_withheld, _exception_withheld, _widened
    on_measures = _cutoff_withheld, _degree_withheld, _other_end
    s.rng.choice(on_measures if isinstance(column.values, range) else on_labels)(s, column)


def on_thing(s: Scene) -> None:
    _in_two_shards(s, s.spare.pop())


def on_owner(s: Scene) -> None:
    _in_two_shards(s, s.rng.choice((s.owner_label, s.owner_measure)))


def on_owner_unsaid(s: Scene) -> None:
    """At times by a name that both tables have. A model that only just manages a join cannot undo that."""
    if s.rng.random() < 1 / 3:
        _other_table(s, s.owner_label)
    else:
        on_owner(s)


def outright(s: Scene) -> None:
    c = s.spare.pop()
    sql, test = _test(s, c)
    s.keep(s.tell(f"<make sure|require> that the {c} is {test}", f"{c.sql} {sql}", "1"), c, test)


def any_event(s: Scene) -> None:
    c = s.rng.choice((s.event_label, s.event_measure))
    sql, test = _test(s, c)
    right, slip, many = s.rng.choice((("NOT ", "", "no"), ("", "NOT ", "at least one")))
    sign = s.tell(f"the {s.things} I want have {many} {s.event} of a certain kind", right, slip)
    which = s.tell(f"namely, they have {many} {s.event} where the {c} is {test}", f"{c.sql} {sql}", "1")
    s.where.append(f"{sign}EXISTS (SELECT 1 FROM {s.its_events} AND {which})")
    s.provisos.append(f"Consider only {s.things} that have {many} {s.event} where the {c} is {test}.")


def event_count(s: Scene) -> None:
    c = s.rng.choice((s.event_label, s.event_measure))
    sql, test = _test(s, c)
    sign, many = s.rng.choice(((">=", "at least 2 {}"), ("<", "fewer than 2 {} (none is fine)")))
    many = many.format(s.events)
    enough = s.tell(f"each {s.thing} should have {many}", f"{sign} 2", ">= 0")
    counted = f"{s.events} <only count|are only counted> if their {c} is {test}"
    which = s.tell(counted, f"{c.sql} {sql}", "1")
    s.where.append(f"(SELECT count(*) FROM {s.its_events} AND {which}) {enough}")
    s.provisos.append(
        f"Consider only {s.things} that have {many}, counting just the {s.events} where the {c} is {test}."
    )


def event_count_or_waiver(s: Scene) -> None:
    event_count(s)
    c = s.label
    sql, test = _test(s, c)
    waived = f"rule on the number of {s.events} is waived for any {s.thing} where the {c} is {test}"
    s.where[-1] = f"({s.where[-1]} OR {s.tell(f'the {waived}', f'{c.sql} {sql}', '0')})"
    s.provisos.append(f"That {waived}.")


def against_peers(s: Scene) -> None:
    c, (sign, side) = s.spare.pop(), s.rng.choice(((">=", "at or above"), ("<=", "at or below")))
    peers = f"average {c} of all its {s.owner}'s {s.things}, whether or not they meet my other rules"
    same = s.tell(f"a {s.thing}'s {c} has to be {side} its benchmark", f"{c.sql} {sign}", "NULL IS NOT")
    among = s.tell(f"a {s.thing}'s benchmark is the {peers}", f" WHERE p.{s.owner}_id = o.id", "")
    s.where.append(f"{same} (SELECT avg({c.sql.replace('t.', 'p.', 1)}) FROM {s.things} p{among})")
    s.provisos.append(f"To be considered, a {s.thing} must also have its {c} {side} the {peers}.")


class Recipe(NamedTuple):
    tables: int
    conditions: Sequence[Callable[[Scene], None]]


_ONE_TABLE = Recipe(1, [on_thing, outright])
# A first join halves a small model's score, so it comes in over two steps.
STEPS: Mapping[int, Sequence[Recipe]] = {
    1: [Recipe(1, [on_thing])],
    2: [_ONE_TABLE],
    3: [_ONE_TABLE, Recipe(2, [on_owner])],
    4: [Recipe(2, [on_owner, outright]), Recipe(3, [on_owner_unsaid, any_event])],
    5: [Recipe(3, [outright, on_owner_unsaid, event_count])],
    6: [Recipe(3, [on_owner_unsaid, event_count_or_waiver, against_peers])],
}
