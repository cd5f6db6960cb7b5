"""The viewer's pages. Each reads the store afresh, so it shows a run that is still going as it is now."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping
from math import ceil
from pathlib import Path
from urllib.parse import urlencode

from unlost.analysis.results import choose_score
from unlost.analysis.scores import Score
from unlost.errors import InputError
from unlost.report import words
from unlost.report.failure_modes import FLAGS
from unlost.report.kit import preload, render
from unlost.report.kit.transcript import Room, counterpart, side_by_side
from unlost.runs.browse import FILTERS, OUTCOMES, Browser, Entry
from unlost.simulation.settings import setting_rank
from unlost.text import choices, one_line

PAGE = 50
_CHOICES: dict[str, list[str]] = {"outcome": list(OUTCOMES), "flag": list(FLAGS)}
_ROOM = Room(turns=500, passages=100, characters=2_000_000)


class BadAddress(InputError):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Pages:
    def __init__(self, folder: Path, score: Score | None) -> None:
        with Browser.read(folder) as browser:
            self._folder, self._score = browser.folder.resolve(), choose_score(browser, score)
        self._final = self._score == "final"
        preload("list.html", "conversation.html", "page.html", "transcript.html")
        self.listing({})  # a large run takes a while to come off the disk, the first time

    def listing(self, query: Mapping[str, str]) -> str:
        wanted, asked = _wanted(query), query.get("page") or "1"
        if not re.fullmatch("[1-9][0-9]{0,8}", asked):
            raise BadAddress(f"The page {one_line(asked, 40)!r} is wrong; give a whole number from 1.")
        with Browser.read(self._folder) as browser:
            ids, planned = browser.find(wanted, final=self._final), browser.planned()
            pages = max(1, ceil(len(ids) / PAGE))
            page = min(int(asked), pages)
            entries = browser.entries(ids[(page - 1) * PAGE : page * PAGE], final=self._final)
        options = {
            name: list(dict.fromkeys(cell[part] for cell in planned))
            for part, name in enumerate(("model", "strategy", "task", "setting"))
        }
        options |= _CHOICES
        return self._render(
            "list.html", wanted, options=options, entries=entries, found=len(ids), page=page, pages=pages
        )

    def conversation(self, number: int, query: Mapping[str, str]) -> str:
        """The filters come along, so that previous and next stay within the list that led here."""
        wanted = _wanted(query)
        with Browser.read(self._folder) as browser:
            found = browser.entries([number], final=self._final)
            if not found:
                raise BadAddress(f"This run has no conversation {number}.", 404)
            (entry,) = found
            of_item = browser.of_item(entry, final=self._final)
            pair = side_by_side(browser, entry, counterpart(entry, of_item), _ROOM)
            ids = browser.find(wanted, final=self._final)
        repeats = defaultdict[str, list[Entry]](list)
        for each in sorted(of_item, key=lambda each: (setting_rank(each.setting), each.repeat)):
            repeats[each.setting].append(each)
        before, after = bisect_left(ids, number), bisect_right(ids, number)
        return self._render(
            "conversation.html",
            wanted,
            entry=entry,
            pair=pair,
            repeats=repeats,
            page=before // PAGE + 1,
            previous=ids[before - 1] if before else None,
            next=ids[after] if after < len(ids) else None,
        )

    def problem(self, message: str) -> str:
        return self._render("problem.html", {}, message=message)

    def _render(self, template: str, wanted: Mapping[str, str], **values: object) -> str:
        def link(path: str, **more: object) -> str:
            return f"{path}?{urlencode({**wanted, **more})}".rstrip("?")

        score = words.SCORES[self._score]
        return render(template, run=self._folder.name, score=score, wanted=wanted, link=link, **values)


def _wanted(query: Mapping[str, str]) -> dict[str, str]:
    wanted = {name: value for name, value in query.items() if value and name != "page"}
    for name, value in wanted.items():
        _check("filter", name, FILTERS)
        if name in _CHOICES:
            _check(name, value, _CHOICES[name])
    return wanted


def _check(what: str, given: str, known: Collection[str]) -> None:
    if given not in known:
        raise BadAddress(f"Unknown {what} {one_line(given, 40)!r}; {choices(given, known)}.")
