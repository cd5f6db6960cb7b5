"""Wrong and right variants of a query, for database_grading.py.

The grader picks its databases with near misses of its own, which it makes by editing the syntax tree.
The mutations here share no code with those: they edit the text, and most use other replacements.
"""

import re
from collections.abc import Callable, Iterator

import sqlglot
from sqlglot import exp

Types = dict[str, dict[str, str]]  # table -> column -> declared type, the primary key marked "... KEY"

_STRING = r"'[^']*'|\"[^\"]*\""
_TERM = r"[\w.]+(?:\([\w.* ]*\))?"
_CONDITION = (
    rf"{_TERM}\s*(?:(?:[<>!=]+|LIKE)\s*(?:{_STRING}|[\d.]+)|IN \((?:{_STRING}|, )+\)"
    rf"|BETWEEN \S+ AND (?:{_STRING}|\d+)|NOT IN \((?:[^()]|\([^()]*\))*\))"
)
_OPERATORS = ("=", "!=", "<", "<=", ">", ">=")
_AGGREGATES = ("min", "max", "avg", "sum", "count")
_SWAPS = {
    "AND": ["OR"],
    "OR": ["AND"],
    "NOT IN": ["IN"],
    "NOT EXISTS": ["EXISTS"],
    "LIKE": ["NOT LIKE", "="],
    "INTERSECT": ["UNION", "EXCEPT"],
    "EXCEPT": ["UNION", "INTERSECT"],
    "UNION": ["INTERSECT", "EXCEPT"],
}


def mutations(sql: str, real_texts: Callable[[str], list[str]]) -> Iterator[tuple[str, str]]:
    """(kind, query) for each single change. `real_texts` gives other values of a string's real column."""
    sql = " ".join(sql.split()).rstrip(";")
    strings = [found.span() for found in re.finditer(_STRING, sql)]

    def edits(kind: str, pattern: str, new: Callable[[str], list[str]]) -> Iterator[tuple[str, str]]:
        for found in re.finditer(pattern, sql, re.I):
            if not any(start < found.start() < end for start, end in strings):
                for text in new(found[0]):
                    if text.lower() != found[0].lower():
                        yield kind, sql[: found.start()] + text + sql[found.end() :]

    def other_texts(text: str) -> list[str]:
        others = [text[1:-2], text[1:-1].replace("%", "", 1), *real_texts(text[1:-1])]
        return ["'" + other.replace("'", "''") + "'" for other in others if other != text[1:-1]]

    yield from edits("constant", _STRING, other_texts)
    yield from edits(
        "constant",
        r"(?<![\w.])\d+(?![\w.])",
        lambda n: [str(m) for m in {int(n) + 1, int(n) - 1, int(n) + 5, int(n) * 2, int(n) // 2}],
    )
    yield from edits("operator", r"[<>!=]+", lambda _: list(_OPERATORS))
    yield from edits("operator", rf"\b(?:{'|'.join(_SWAPS)})\b", lambda word: _SWAPS[word.upper()])
    yield from edits(
        "dropped condition", rf"(?<=AND ){_CONDITION}|(?<=WHERE ){_CONDITION}(?! OR)", lambda _: ["1"]
    )
    yield from edits("dropped condition", rf"(?<=HAVING ){_CONDITION}", lambda _: ["1"])
    yield from edits("dropped condition", rf"(?<= OR ){_CONDITION}|{_CONDITION}(?= OR )", lambda _: ["0"])
    yield from edits("aggregate", rf"\b(?:{'|'.join(_AGGREGATES)})(?=\([^*])", lambda _: list(_AGGREGATES))
    yield from edits("aggregate", r"(?<=\()DISTINCT ", lambda _: [""])
    yield from edits("sort direction", r"\b(?:ASC|DESC)\b", lambda _: ["ASC", "DESC"])
    yield from edits("sort direction", rf"ORDER BY {_TERM}(?= LIMIT|$|\))", lambda text: [f"{text} DESC"])


def rewrites(sql: str, types: Types) -> Iterator[tuple[str, str]]:
    """(kind, query) for each way to say the same that applies to this query."""
    sql = sql.strip().rstrip(";")
    yield "comments", f"-- the query; as asked\n{sql} /* done */;"
    yield "double quotes", re.sub(r"'([^']*)'", r'"\1"', sql)
    single_quoted = re.sub(r'"([^"]*)"', r"'\1'", sql)
    for rewrite in _REWRITES:
        tree = sqlglot.parse_one(single_quoted, read="sqlite")
        before = tree.sql("sqlite")
        after = (rewrite(tree, types) or tree).sql("sqlite")
        if after != before:
            yield rewrite.__name__.replace("_", " "), after


def _template(sql: str, **parts: exp.Expr) -> exp.Expr:
    return sqlglot.parse_one(sql.format(**{k: v.sql("sqlite") for k, v in parts.items()}), read="sqlite")


def columns_reversed(tree, types):
    for select in tree.find_all(exp.Select):
        if not select.find_ancestor(exp.Select):
            select.set("expressions", select.expressions[::-1])


def aliases(tree, types):
    if isinstance(tree, exp.Select):
        named = [e if e.alias or e.is_star else e.as_(f"out{n}") for n, e in enumerate(tree.expressions)]
        tree.set("expressions", named)


def sides_swapped(tree, types):
    mirror = {exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LTE, exp.LTE: exp.GTE, exp.EQ: exp.EQ}
    for node in reversed(list(tree.find_all(*mirror))):
        node.replace(mirror[type(node)](this=node.expression, expression=node.this))


def next_integer(tree, types):
    for node in list(tree.find_all(exp.GT)):
        declared = [
            table[node.this.name.lower()] for table in types.values() if node.this.name.lower() in table
        ]
        whole = isinstance(node.this, exp.Count) or (declared and all("INT" in t for t in declared))
        if whole and node.expression.is_int:
            node.replace(node.this >= node.expression.to_py() + 1)


def case_ignored(tree, types):
    for node in list(tree.find_all(exp.EQ)):
        if node.expression.is_string:
            node.replace(
                _template("lower({a}) = {b}", a=node.this, b=exp.convert(node.expression.name.lower()))
            )


def range_spelled_out(tree, types):
    for node in list(tree.find_all(exp.Between)):
        low, high = node.args["low"], node.args["high"]
        if low.name.endswith("-01-01") and high.name == f"{low.name[:4]}-12-31":
            node.replace(_template("strftime('%Y', {x}) = {y}", x=node.this, y=exp.convert(low.name[:4])))
        else:
            node.replace(_template("({x} >= {a} AND {x} <= {b})", x=node.this, a=low, b=high))


def count_of_key(tree, types):
    for star in list(tree.find_all(exp.Star)):
        table = star.parent_select.find(exp.From).this
        keys = [name for name, declared in types.get(table.name.lower(), {}).items() if "KEY" in declared]
        if isinstance(star.parent, exp.Count) and keys:
            star.replace(exp.column(keys[0], table.alias_or_name))


def float_noise(tree, types):
    for node in list(tree.find_all(exp.Avg)):
        if node.parent is tree:
            node.replace(_template("sum({x} * 0.1) * 10 / count({x})", x=node.this))


def joins_reversed(tree, types):
    for select in list(tree.find_all(exp.Select)):
        joins = select.args.get("joins") or []
        if joins and not any(join.side for join in joins) and not select.is_star:
            first, *rest = [select.find(exp.From).this, *(join.this for join in joins)][::-1]
            select.where(*(join.args.get("on") for join in joins), copy=False)
            select.from_(first, copy=False).set("joins", [exp.Join(this=t, kind="CROSS") for t in rest])


def ties_broken(tree, types):
    if isinstance(tree, exp.Select) and tree.args.get("order"):
        tree.order_by(*(f"{n + 1} DESC" for n in range(len(tree.expressions))), copy=False, dialect="sqlite")


def ties_kept_at_limit(tree, types):
    if isinstance(tree, exp.Select) and tree.args.get("limit") and not tree.args.get("distinct"):
        if not tree.args.get("order") or any(output.alias for output in tree.expressions):
            return None
        limit, order = tree.args.pop("limit").expression, tree.args.pop("order")
        names = [f"out{n}" for n in range(len(tree.expressions))]
        tree.set("expressions", [e.as_(name) for e, name in zip(tree.expressions, names, strict=True)])
        tree.select(_template("rank() OVER ({order}) AS place", order=order), copy=False)
        outer = f"SELECT {', '.join(names)} FROM ({{q}}) WHERE place <= {{n}} ORDER BY place"
        return _template(outer, q=tree, n=limit)
    return None


def not_exists_for_not_in(tree, types):
    for node in list(tree.find_all(exp.In)):
        if isinstance(node.parent, exp.Not) and node.args.get("query"):
            inner = node.args["query"].this
            form = "EXISTS (WITH listed(entry) AS ({q}) SELECT 1 FROM listed WHERE entry = {x})"
            node.replace(_template(form, q=inner, x=node.this))


def in_for_set_operation(tree, types):
    if isinstance(tree, exp.Intersect | exp.Except) and not tree.args.get("order"):
        names = ", ".join(f"out{n}" for n in range(len(tree.selects)))
        same = " AND ".join(f"a.out{n} IS b.out{n}" for n in range(len(tree.selects)))
        test = "EXISTS" if isinstance(tree, exp.Intersect) else "NOT EXISTS"
        form = f"WITH a({names}) AS ({{a}}), b({names}) AS ({{b}}) SELECT DISTINCT * FROM a"
        return _template(
            f"{form} WHERE {test} (SELECT 1 FROM b WHERE {same})", a=tree.this, b=tree.expression
        )
    return None


def group_for_distinct(tree, types):
    if isinstance(tree, exp.Select) and tree.args.get("distinct") and not tree.find(exp.Group, exp.AggFunc):
        tree.set("distinct", None)
        tree.group_by(*(output.copy() for output in tree.expressions), copy=False)


_REWRITES = (
    columns_reversed,
    aliases,
    sides_swapped,
    next_integer,
    case_ignored,
    range_spelled_out,
    count_of_key,
    float_noise,
    joins_reversed,
    ties_broken,
    ties_kept_at_limit,
    not_exists_for_not_in,
    in_for_set_operation,
    group_for_distinct,
)
