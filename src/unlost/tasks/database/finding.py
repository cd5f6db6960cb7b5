"""Finding the query in a reply."""

import re
from collections.abc import Iterator
from itertools import islice

from unlost.tasks.database.engine import MAX_QUERY, is_well_formed
from unlost.tasks.database.tokens import statements
from unlost.text import fenced_blocks

_MAX_TRIES = 100  # places where a query outside a fence may start, and where each may end

_OPENING = r"(?:SELECT\b|WITH\s+(?:RECURSIVE\s+)?\S{1,80}(?:\s?\([^()]{0,300}\))?\s+AS\s*(?:\w+\s+){0,2}\()"
_CHANGE = (
    r"(?:DROP\s+(?:TABLE|VIEW|INDEX)|DELETE\s+FROM|UPDATE\s+\S{1,80}\s+SET|ALTER\s+TABLE|ATTACH|PRAGMA)\b"
)
_QUERY = re.compile(_OPENING, re.I)
_WRITE = re.compile(_CHANGE, re.I)
_START = re.compile(rf"\b(?:{_OPENING}|{_CHANGE})", re.I)
_FROM = re.compile(r"\bFROM\b[\s\"`\[(]*+(\w*)", re.I)
_CLAUSES = "FROM|WHERE|AND|OR|GROUP|ORDER|HAVING|LIMIT|JOIN|INNER|LEFT|ON|UNION|INTERSECT|EXCEPT"
# A line that opens with a clause belongs to the query, so that cutting it off never mends a wrong one.
_END = re.compile(rf";|`|</|\.(?=\s|\Z)|\?|\n\s*+(?!(?:{_CLAUSES}|{_CLAUSES.lower()})\b)|\Z")
_SURE_END = re.compile(r";|`|\n[ \t\r]*+\n|\Z")
_IN_QUESTION = re.compile(r";?`?[^.!:\n`]{0,200}\?")
_SYNTAX = re.compile(r"[*(=<>_]")
_ENGLISH = re.compile(r"select\s+(?:the|an?|all|any|each|one|which|your|only)\s", re.I)


def find_query(text: str, schema: str) -> str | None:
    """The last query of a reply, word for word. Fenced ones come before those in the prose."""
    whole = _from_script(text)
    if whole and "```" not in text and all(map(_is_statement, statements(text)[-_MAX_TRIES:])):
        return whole if _reads_like_sql(whole, schema) or ";" in text else None
    fenced = [query for _, body in fenced_blocks(text) if (query := _from_script(body))]
    found = fenced or list(_bare(text, schema))
    # An explanation may go on to quote the query clause by clause.
    complete = [query for query in found if _QUERY.match(query) and _FROM.search(query)]
    return (complete or found)[-1] if found else None


def _from_script(script: str) -> str | None:
    """The last query of some SQL. A script that also changes data is kept whole, and so will fail."""
    parts = statements(script)
    if any(map(_WRITE.match, parts)):
        return script.strip()
    return next((part for part in reversed(parts) if _QUERY.match(part)), None)


def _is_statement(sql: str) -> bool:
    return len(sql) <= MAX_QUERY and (bool(_WRITE.match(sql)) or is_well_formed(sql))


def _reads_like_sql(sql: str, schema: str) -> bool:
    """SQLite's parser alone would take "select a name from the list"."""
    if sql[:4].isupper() or _SYNTAX.search(sql):
        return True
    table = _FROM.search(sql)
    return bool(table and table[1].lower() in re.findall(r"\w+", schema.lower()) and not _ENGLISH.match(sql))


def _bare(text: str, schema: str) -> Iterator[str]:
    taken = 0
    for start in list(_START.finditer(text))[-_MAX_TRIES:]:
        if start.start() < taken:
            continue
        lead = text[max(0, start.start() - 40) : start.start()].rstrip(" \t")
        set_apart = not lead or lead[-1] in "\n:`;>"
        capitals = start[0][:4].isupper()
        rest = text[start.start() : start.start() + MAX_QUERY + 1]
        query = _longest_query(rest) if set_apart or capitals else None
        if query is None and set_apart and capitals:
            query = _SURE_END.split(rest, maxsplit=1)[0].strip()  # broken SQL is an attempt all the same
        if query and (_FROM.search(query) or _WRITE.match(query)) and _reads_like_sql(query, schema):
            taken = start.start() + len(query)
            if not _is_asked_about(query, rest):
                yield query


def _longest_query(text: str) -> str | None:
    for end in reversed(list(islice(_END.finditer(text), _MAX_TRIES))):
        query = text[: end.start()].rstrip()
        if statements(query) == [query] and is_well_formed(query):
            return query
    return None


def _is_asked_about(query: str, rest: str) -> bool:
    after = rest[len(query) :]
    return query.endswith("?") or (not after.startswith("; ") and bool(_IN_QUESTION.match(after)))
