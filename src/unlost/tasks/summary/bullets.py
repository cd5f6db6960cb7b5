"""Read a summary as bullets with citations, and hold it to its word limit."""

import re

from msgspec import Struct

WORD_LIMIT = 300

_LABEL = r"(?:doc(?:ument)?|source|article|conversation|citation)s?"
_NUMBER = r"\d{1,6}(?!\d)"
_ENTRY = rf"(?:{_LABEL}[.:_]? ?){{0,2}}[#^]?{_NUMBER}(?: ?[-–] ?{_NUMBER})?"
_LIST = rf"{_ENTRY}(?:(?: ?[,;&] ?|,? and | ){_ENTRY}){{0,200}}+"
_CITATION = re.compile(
    rf"\\?[\[【] ?{_LIST},? ?\\?[\]】]"
    rf"|\((?={_LABEL}){_LIST}\)"  # a bare number in round brackets is more often a year or a count
    rf"|\b(?-i:Documents) {_NUMBER}(?:, {_NUMBER}){{0,200}}(?:,? and {_NUMBER})?"
    rf"|\b(?-i:Doc(?:ument)?) {_NUMBER}",
    re.I,
)
_RANGE = re.compile(r"(\d+)(?: ?[-–] ?(\d+))?")
_LONGEST_RANGE = 100
_MARKER = re.compile(r"(?:[-*+•–]|\d{1,3}[.)]) |•")
_NO_STATEMENT = re.compile(rf"\W*+(?:(?:{_LABEL}|references?|and)\W*+)*+", re.I)


class Bullet(Struct, frozen=True):
    text: str  # without its marker and its citations
    cited: frozenset[int] = frozenset()


def read_bullets(summary: str, *, trim_citations: bool = False) -> list[Bullet]:
    """The bullets of a summary, trimmed to the limit.

    With `trim_citations`, citations count as words and are cut off with the end of their line.
    """
    lines = _lines(summary)
    if trim_citations:
        return [bullet_of(line) for line in _trimmed(lines)]
    bullets = [bullet_of(line) for line in lines]
    texts = _trimmed([bullet.text for bullet in bullets])
    return [Bullet(text, bullet.cited) for text, bullet in zip(texts, bullets, strict=True)]


def bullet_of(line: str) -> Bullet:
    line = " ".join(line.split())
    if marker := _MARKER.match(line):
        line = line[marker.end() :]
    cited: set[int] = set()
    for citation in _CITATION.findall(line):
        for first, last in _RANGE.findall(citation):
            ends = int(first), int(last or first)
            cited.update(ends, range(*ends) if ends[1] - ends[0] <= _LONGEST_RANGE else ())
    return Bullet(" ".join(_CITATION.sub(" ", line).split()), frozenset(cited))


def _lines(summary: str) -> list[str]:
    """One line a bullet. A wrapped line joins the line above, and so do the citations that it lacks."""
    groups: list[list[str]] = []
    depth, has_citations = 0, False
    for line in summary.splitlines():
        text = line.lstrip()
        if not text or text.startswith("```"):
            continue
        indent, bullet = len(line) - len(text), bullet_of(text)
        wrapped = indent > depth and not _MARKER.match(text)
        only_citations = bullet.cited and _NO_STATEMENT.fullmatch(bullet.text)
        if groups and (wrapped or (only_citations and (indent > depth or not has_citations))):
            groups[-1].append(text)
            has_citations |= bool(bullet.cited)
        else:
            groups.append([text])
            depth, has_citations = indent, bool(bullet.cited)
    return [" ".join(group) for group in groups]


def _trimmed(texts: list[str]) -> list[str]:
    """Cut the same share off the end of every text, but leave each its first word."""
    words = [text.split() for text in texts]
    total = sum(map(len, words))
    if total <= WORD_LIMIT:
        return texts
    return [" ".join(own[: max(1, len(own) * WORD_LIMIT // total)]) for own in words]
