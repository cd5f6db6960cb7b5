"""SQL text in pieces. It takes anything, valid or not, and the pieces join back into the same text."""

import re

_TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?(?:\*/|\Z)
      | '(?:[^']|'')*+'? | "(?:[^"]|"")*+"? | `[^`]*+`? | \[[^\]]*+\]?
      | \d++\.\d++ | \w++ | \s++ | .""",
    re.S | re.X,
)


def tokens(sql: str) -> list[str]:
    return _TOKEN.findall(sql)


def is_blank(token: str) -> bool:
    return token.isspace() or token.startswith(("--", "/*"))


def statements(sql: str) -> list[str]:
    """Each statement, without its semicolon or the comments before and after it."""
    found: list[list[str]] = [[]]
    for token in tokens(sql):
        if token == ";":
            found.append([])
        elif found[-1] or not is_blank(token):
            found[-1].append(token)
    for statement in found:
        while statement and is_blank(statement[-1]):
            statement.pop()
    return ["".join(statement) for statement in found if statement]


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
