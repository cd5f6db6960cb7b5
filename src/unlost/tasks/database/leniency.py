"""The paper's leniency: DISTINCT is dropped from both queries, and an answer's values do not count."""

from collections.abc import Iterator
from itertools import chain, islice, product

from unlost.tasks.database.schema import Schema
from unlost.tasks.database.tokens import is_blank, tokens

MAX_FILLINGS = 2_000


def without_distinct(sql: str) -> str:
    kept, previous = [], ""
    for token in tokens(sql):
        if token.upper() != "DISTINCT" or previous in ("IS", "NOT"):
            kept.append(token)
        previous = previous if is_blank(token) else token.upper()
    return "".join(kept)


def with_values_of(reference: str, answer: str, schema: Schema) -> Iterator[str]:
    """The answer with the reference's values put in place of its own, likely ways first."""
    names = {*schema.tables, *(name for table in schema.tables.values() for name in table.columns)}

    def is_value(token: str) -> bool:
        if token[0] == '"':
            return token[1:-1].lower() not in names
        return token[0] == "'" or token.replace(".", "", 1).isdecimal()

    values = list(dict.fromkeys(filter(is_value, tokens(reference))))
    parts = tokens(answer)
    slots = [at for at, token in enumerate(parts) if is_value(token)]
    anything = [list(dict.fromkeys([parts[at], *values])) for at in slots]
    unused = [value for value in values if value not in parts]
    likely = [[parts[at]] if parts[at] in values else [*unused, parts[at]] for at in slots]
    for filling in islice(chain(product(*likely), product(*anything)), MAX_FILLINGS):
        for at, value in zip(slots, filling, strict=True):
            parts[at] = value
        yield "".join(parts)
