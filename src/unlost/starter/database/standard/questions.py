"""What is asked about the rows. An opening leaves out the form of the result, or suggests another."""

from typing import NamedTuple

from unlost.starter.database.standard.scene import Column, Scene


class Question(NamedTuple):
    opening: str
    instruction: str
    select: str
    tail: str = ""  # what follows the conditions


def _only(s: Scene, column: Column) -> str:
    shard = f"<return only|show only|give me just> the {column}"
    return s.tell(shard, column.sql, "t.*")


def _shown(s: Scene, first: Column, *others: Column) -> str:
    """A column a shard, with no word on those that a first guess may have added."""
    columns = [s.tell(f"<show|put> the {first} in the first column", first.sql, "t.id")]
    places = ("second", "third and last") if len(others) > 1 else ("second and last",)
    for place, other in zip(places, others, strict=True):
        shard = f"<show|put> the {other} in the {place} column"
        columns.append(s.tell(shard, other.sql, "t.id"))
    return ", ".join(columns)


def _figure(s: Scene, function: str, wanted: str) -> str:
    column = s.tell(f"<I'm curious about|I care about> their {s.measure}", s.measure.sql, "t.id")
    return s.tell(
        f"<return|I want> just one number: {wanted.format(s.measure)}", function.format(column), column
    )


def _count(s: Scene) -> str:
    return s.tell(f"<count|I'd like a count of> the {s.things}", "count(*)", s.name.sql)


def _end(s: Scene) -> tuple[str, str, str]:
    """One end of a ranking: the order that starts with it, the opposite order, and its name."""
    return s.rng.choice((("DESC", "ASC", "highest"), ("ASC", "DESC", "lowest")))


def _winner(s: Scene, shown: Column) -> Question:
    order, opposite, end = _end(s)
    way = s.tell(f"<pick|find> the one {s.thing} with the {end} {s.measure}", order, opposite)
    return Question(
        f"<looking for|trying to pick|I need to find> a {s.thing}",
        f"Among the {s.rows}, find the one with the {end} {s.measure}. Return only the {shown}.",
        _only(s, shown),
        f"ORDER BY {s.measure.sql} {way} LIMIT 1",
    )


def _per_label(s: Scene, figure: str) -> tuple[str, str]:
    shard = f"<do that for each|give that per> {s.label}, showing the {s.label} first"
    return f"{s.label.sql}, {figure}", s.tell(shard, f"GROUP BY {s.label.sql}", "")


def names(s: Scene) -> Question:
    return Question(s.some, f"List the {s.name}s of the {s.rows}.", _only(s, s.name))


def measures(s: Scene) -> Question:
    shard = f"<list only|give me just> the {s.measure} of each {s.thing}"
    instruction = f"List just the {s.measure} of each of the {s.rows}."
    return Question(
        f"<a look at|checking on> {s.some}", instruction, s.tell(shard, s.measure.sql, s.name.sql)
    )


def two_columns(s: Scene) -> Question:
    other = s.rng.choice((s.label, s.measure))
    instruction = f"Show the {s.name} and the {other} for the {s.rows}."
    return Question(f"<details on|a rundown of> {s.some}", instruction, _shown(s, s.name, other))


def three_columns(s: Scene) -> Question:
    instruction = f"Show the {s.name}, the {s.label} and the {s.measure} for the {s.rows}."
    return Question(f"<a table|an export> of {s.some}", instruction, _shown(s, s.name, s.label, s.measure))


def name_start(s: Scene) -> Question:
    start = s.rng.choice(("Ar", "Bo", "De", "Li", "Mo", "Sa", "Vi"))
    instruction = f"Among the {s.rows}, list the {s.name}s that start with '{start}'."
    s.where.append(
        s.tell(f"I <recall|know> the {s.name} starts with '{start}'", f"{s.name.sql} LIKE '{start}%'", "1")
    )
    return Question(f"<trying to track down|hunting for> some {s.things}", instruction, _only(s, s.name))


def how_many(s: Scene) -> Question:
    count = s.tell(
        f"<all I need is a count of the|no list, just the number of> {s.things}", "count(*)", s.name.sql
    )
    return Question(s.some, f"How many {s.things} are there{s.rows.removeprefix(s.things)}?", count)


def average(s: Scene) -> Question:
    instruction = f"What is the average {s.measure} of the {s.rows}?"
    return Question(f"what {s.some} are like", instruction, _figure(s, "avg({})", "the average {}"))


def total(s: Scene) -> Question:
    instruction = f"What is the total {s.measure} of the {s.rows}?"
    return Question(
        f"<sizing up|taking stock of> {s.some}", instruction, _figure(s, "sum({})", "the total {}")
    )


def record(s: Scene) -> Question:
    function, end = s.rng.choice((("max({})", "highest"), ("min({})", "lowest")))
    instruction = f"What is the {end} {s.measure} among the {s.rows}? Return just that number."
    return Question(
        f"<a record|the record> among {s.some}", instruction, _figure(s, function, f"the {end} {{}}")
    )


def spread(s: Scene) -> Question:
    instruction = f"For the {s.rows}, what is the highest {s.measure} minus the lowest?"
    gap = _figure(s, "max({0}) - min({0})", "the highest {} minus the lowest")
    return Question(f"how much {s.some} <vary|differ>", instruction, gap)


def both_ends(s: Scene) -> Question:
    low = s.tell(f"<return|I need> their minimum {s.measure}", f"min({s.measure.sql}), ", "")
    high = s.tell(f"<next to|after> that, return their maximum {s.measure}", f"max({s.measure.sql})", "t.id")
    instruction = f"What are the lowest and the highest {s.measure} among the {s.rows}?"
    return Question(f"<numbers|stats> on {s.some}", instruction, low + high)


def count_and_average(s: Scene) -> Question:
    count = _count(s)
    mean = s.tell(
        f"<next to|after> the count, return their average {s.measure}", f", avg({s.measure.sql})", ""
    )
    instruction = f"Give the number of {s.rows}, and their average {s.measure}."
    return Question(f"<a summary|an overview> of {s.some}", instruction, count + mean)


def winner(s: Scene) -> Question:
    return _winner(s, s.name)


def label_of_winner(s: Scene) -> Question:
    return _winner(s, s.label)


def top_few(s: Scene) -> Question:
    (order, opposite, end), number = _end(s), s.rng.randint(2, 4)
    way = s.tell(f"<rank|sort> them by {s.measure}, {end} first", order, opposite)
    limit = s.tell(f"<keep only|I only have room for> the first {number} {s.things}", f"LIMIT {number}", "")
    return Question(
        f"<a shortlist|a ranking> of {s.things}",
        f"Among the {s.rows}, list the {s.name}s of the {number} with the {end} {s.measure}, {end} first.",
        _only(s, s.name),
        f"ORDER BY {s.measure.sql} {way} {limit}",
    )


def in_order(s: Scene) -> Question:
    order, opposite, end = _end(s)
    by = s.tell(f"list only the {s.name}s, <sorted|ordered> by {s.measure}", s.measure.sql, s.name.sql)
    way = s.tell(f"the {end} {s.measure} <goes|should come> first", order, opposite)
    instruction = f"List the {s.name}s of the {s.rows}, sorted by {s.measure}, {end} first."
    return Question(f"lining up {s.some}", instruction, s.name.sql, f"ORDER BY {by} {way}")


def alphabetical(s: Scene) -> Question:
    shown = _only(s, s.name)
    order = s.tell(f"sort the {s.name}s <from A to Z|alphabetically>", f"ORDER BY {s.name.sql}", "")
    instruction = f"List the {s.name}s of the {s.rows}, in alphabetical order."
    return Question(f"<an index|a directory> of {s.some}", instruction, shown, order)


def different_labels(s: Scene) -> Question:
    shown = _only(s, s.label)
    once = s.tell(f"<remove|leave out> duplicate {s.label} values", "DISTINCT ", "")
    instruction = f"List the distinct {s.label} values of the {s.rows}."
    return Question(f"what sorts of {s.things} <we have|there are>", instruction, once + shown)


def label_count(s: Scene) -> Question:
    column = s.tell(f"<I'm curious about|I care about> their {s.label}", s.label.sql, "t.id")
    count = s.tell(
        f"<return|I want> just one number: how many different {s.label} values there are",
        f"count(DISTINCT {column})",
        f"count({column})",
    )
    instruction = f"How many distinct {s.label} values are there among the {s.rows}?"
    return Question(f"<variety in our {s.things}|how mixed our {s.things} are>", instruction, count)


def count_per_label(s: Scene) -> Question:
    instruction = f"Count the {s.rows}, by {s.label}. Show each {s.label} among them and its count."
    return Question(f"<a report on|the makeup of> {s.some}", instruction, *_per_label(s, _count(s)))


def figure_per_label(s: Scene) -> Question:
    function, word = s.rng.choice((("avg", "average"), ("max", "highest"), ("min", "lowest")))
    figure = s.tell(f"<work out|I want> the {word} {s.measure}", f"{function}({s.measure.sql})", "count(*)")
    instruction = f"For the {s.rows}, show each {s.label} among them and its {word} {s.measure}."
    return Question(f"comparing {s.some}", instruction, *_per_label(s, figure))


def commonest_label(s: Scene) -> Question:
    shown = _only(s, s.label)
    first = s.tell(
        f"I want the one {s.label} that is most common among them", "ORDER BY count(*) DESC LIMIT 1", ""
    )
    instruction = f"Which {s.label} is the most common among the {s.rows}? Return only the {s.label}."
    return Question(
        f"what's <usual|typical> for {s.some}", instruction, shown, f"GROUP BY {s.label.sql} {first}"
    )


QUESTIONS = (
    names, winner, how_many, two_columns, average, count_per_label, in_order, different_labels, both_ends,
    top_few, total, name_start, commonest_label, measures, record, figure_per_label, alphabetical,
    label_count, three_columns, label_of_winner, count_and_average, spread,
)  # fmt: skip
