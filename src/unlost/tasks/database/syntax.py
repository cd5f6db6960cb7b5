"""Queries as trees, and the columns that their names stand for."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp

from unlost.tasks.database.schema import Column, Schema

Node = exp.Expr


def parse(sql: str, schema: Schema) -> Node | None:
    """The tree of a statement, with "text" that names nothing read as a string, as SQLite reads it."""
    try:
        tree = sqlglot.parse_one(sql, read="sqlite")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
    aliases |= {name.name.lower() for alias in tree.find_all(exp.TableAlias) for name in alias.columns}
    tables = [schema.tables.get(table.name.lower()) for table in tree.find_all(exp.Table)]
    names = aliases | {name for table in tables if table for name in table.columns}
    for column in list(tree.find_all(exp.Column)):
        if column.this.args.get("quoted") and not column.table and column.name.lower() not in names:
            column.replace(exp.Literal.string(column.name))
    return tree


def render(node: Node) -> str:
    return node.sql("sqlite", comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE)


def branches(query: Node) -> list[exp.Select]:
    """The SELECTs whose rows a query returns: itself, or both sides of a UNION and its like."""
    if isinstance(query, exp.SetOperation):
        return branches(query.this) + branches(query.expression)
    if isinstance(query, exp.Subquery):
        return branches(query.this)
    return [query] if isinstance(query, exp.Select) else []


def sources(node: Node, schema: Schema, depth: int = 0) -> Iterator[Column]:
    """The stored columns that an expression takes its value from, through aliases and subqueries."""
    if isinstance(node, exp.Column):
        yield from _resolve(node, schema, depth)
    elif isinstance(node, exp.Query):
        for select in branches(node):
            for output in select.expressions:
                yield from sources(output, schema, depth)
    elif isinstance(node, exp.Window):
        yield from sources(node.this, schema, depth)
    elif not isinstance(node, exp.Count | exp.Predicate | exp.Length):
        for child in node.iter_expressions():
            yield from sources(child, schema, depth)


def _resolve(column: exp.Column, schema: Schema, depth: int) -> list[Column]:
    name = column.name.lower()
    select = column.find_ancestor(exp.Select)
    while select:
        for table in select.find_all(exp.Table):
            known = schema.tables.get(table.name.lower())
            meant = column.table.lower() in ("", table.alias_or_name.lower())
            if known and meant and name in known.columns and table.parent_select is select:
                return [known.columns[name]]
        select = select.find_ancestor(exp.Select)
    # It comes out of a subquery, a view or the SELECT list. Taking too many columns here does no harm.
    root = column.root()
    aliases = [alias for alias in root.find_all(exp.Alias) if alias.alias.lower() == name]
    if aliases and depth < 3:
        return [source for alias in aliases for source in sources(alias.this, schema, depth + 1)]
    return [table.columns[name] for table in schema.tables.values() if name in table.columns]
