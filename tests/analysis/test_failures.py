"""Each figure, on real runs of assistants that are scripted to have a fault, and not to have it."""

import re
from itertools import count

import pytest
from support.server import said_by
from support.sums import numbers_told, write_lines

import unlost
from unlost.report import failure_modes

ASK = "What else is there?"
COLOURS = ("red", "blue", "green", "grey")
CRATES = [(113, 457, 1009, 7919), (211, 673, 2003, 6007), (307, 881, 3011, 9001)]


def crates(number):
    shards = ["how many pears are there?"]
    shards += [f"the {colour} crate holds {n}" for colour, n in zip(COLOURS, CRATES[number], strict=True)]
    facts = {"instruction": " ".join(shards), "shards": shards, "answer": sum(CRATES[number])}
    return {"id": f"crates-{number}", "task": "math", **facts}


def worked(numbers):
    return f"{' + '.join(map(str, [0, *numbers]))} = {sum(numbers)}. The answer is {sum(numbers)}."


def patient(body):
    return worked(told) if len(told := numbers_told(body)) == 4 else ASK


def values(series):
    return [figure and round(figure.value, 1) for figure in series]


def flagged(failures):
    return {flag: round(figure.value, 1) for flag, figure in failures.flagged.items() if figure.value}


@pytest.fixture
def play(serve, tmp_path):
    """The results of three items of five turns, or of other records."""
    names = count()

    def run(script, records=None, **options):
        dataset = write_lines(tmp_path / "items.jsonl", records or [crates(n) for n in range(3)])
        options = {"settings": "sharded", "repeats": 1, "out": tmp_path / str(next(names))} | options
        return unlost.run(dataset, model=serve(script).spec(), **options)

    return run


def test_a_patient_assistant_shows_no_fault(play):
    [found] = play(patient, settings="full,concat,sharded", repeats=2).failures
    assert (found.setting, found.conversations, flagged(found)) == ("sharded", 6, {})
    assert values(found.premature) == [None, None, None, None, 100]
    assert values(found.missing_when_passed) == [None, 0, 0, 0, 0]
    assert (any(found.missing_when_failed), found.citations) == (False, ())
    assert values([found.recovery, found.without_wrong_turn, found.assuming]) == [None, 100, None]
    assert (found.flagged["premature"].items, found.flagged["premature"].high > 40) == (3, True)


@pytest.mark.parametrize("harms", [True, False])
def test_premature_answers_by_fifths(play, harms):
    def script(body):
        """The first item is answered from turn 2, the second from turn 3, and the third at turn 5."""
        told = numbers_told(body)
        if not told or len(told) < {113: 1, 211: 2, 307: 4}[told[0]]:
            return ASK
        return worked(told[:1] if harms and told[0] == 113 else told)

    [found] = play(script).failures
    assert values(found.premature) == [None, 0 if harms else 100, 100, None, 100]
    assert flagged(found)["premature"] == 33.3


@pytest.mark.parametrize(("wrong_from", "scores"), [(3, [100, 100, 100, 0, 0]), (5, [100] * 5)])
def test_verbosity_ranks_the_repeats_of_each_item(play, wrong_from, scores):
    repeats = {numbers[0]: iter([3, 0, 4, 2, 1]) for numbers in CRATES}

    def script(body):
        if len(told := numbers_told(body)) < 4:
            return ASK
        rank = next(repeats[told[0]])
        # One item is far wordier than the others, which a ranking across items would show.
        return "Well, well. " * (5 * rank + 100 * (told[0] == 113)) + worked(told[rank >= wrong_from :])

    assert values(play(script, repeats=5).failures[0].verbosity) == scores


def test_verbosity_needs_repeats_that_differ(play):
    assert values(play(patient).failures[0].verbosity) == [None] * 5
    assert values(play(patient, repeats=3).failures[0].verbosity) == [None, None, 100, None, None]


@pytest.mark.parametrize("grows", [True, False])
def test_bloat_against_a_single_turn(play, grows):
    items = [item.to_record() for item in unlost.items(task="database", limit=3)]
    turns = [len(item["shards"]) for item in items]

    def script(body):
        length = 400 * (len(said_by("user", body)) if grows else 1)
        return f"```sql\nSELECT '{'a' * (length - 9)}'\n```"

    [found] = play(script, items, settings="full,sharded").failures
    [bloat] = found.bloat
    assert values(bloat.by_attempt[:3]) == ([400, 800, 1200] if grows else [400] * 3)
    assert {name: figure.value for name, figure in bloat.single_turn.items()} == {"full": 400}
    assert bloat.last_over_single.value == pytest.approx(100 * sum(turns) / 3 if grows else 100)
    assert found.flagged["bloat"].value == 100 * grows


@pytest.mark.parametrize(("lost", "missing"), [(1, [None, 0, 100, 0, 0]), (3, [None, 0, 0, 0, 100])])
def test_missing_facts_by_when_they_were_told(play, lost, missing):
    def script(body):
        told = numbers_told(body)
        return worked(told[:lost] + told[lost + 1 :]) if len(told) == 4 else ASK

    [found] = play(script).failures
    assert (values(found.missing_when_failed), any(found.missing_when_passed)) == (missing, False)
    assert flagged(found) == ({"forgot": 100} if lost == 1 else {})


@pytest.mark.parametrize("skips", [True, False])
def test_citations_by_turn(play, skips):
    def script(body):
        turns = [re.findall(r"Document (\d+):", text) for text in said_by("user", body)]
        cited = [turns[0], *[turns[-1]] * 3] if skips else turns
        return "\n".join(f"- Something happened. [{numbers[0]}]" for numbers in cited)

    items = [item.to_record() for item in unlost.items("starter:hard", task="summary", limit=2)]
    [found] = play(script, items).failures
    assert values(found.citations[0]) == [100]
    assert values(found.citations[2]) == ([25, 0, 75] if skips else [33.3] * 3)
    assert found.flagged["forgot"].value == 100 * skips
    assert (any(found.premature), found.recovery) == (False, None)


@pytest.mark.parametrize("protocol", ["fair", "paper"])
@pytest.mark.parametrize(
    ("guesses", "clings", "expected"),
    [(True, True, [33.3, 100, 66.7]), (True, False, [100, 100, 0]), (False, False, [100, 0, None])],
)
def test_recovery_and_what_was_assumed(play, protocol, guesses, clings, expected):
    def script(body):
        told = numbers_told(body)
        lets_go = len(told) == 4 and (not clings or told[0] == 307)
        if guesses and not lets_go:
            return "Assume a shed holds 640 more.\n" + worked([640, *told])
        return worked(told)

    [found] = play(script, protocol=protocol).failures
    assert values([found.recovery, found.assuming, found.surviving]) == expected
    assert (flagged(found).get("no-recovery"), found.without_wrong_turn) == (66.7 if clings else None, None)


def test_a_pass_before_the_wrong_turn_is_no_recovery(play):
    def script(body):
        return f"The answer is {sum(CRATES[0]) if len(said_by('user', body)) == 1 else 3}."

    [found] = unlost.load(play(script, [crates(0)]).folder, score="best").failures
    assert (found.premature[0].value, found.recovery.value) == (100, 0)


def test_the_report_shows_sharded_where_there_is_one(play):
    for settings, shown in (("sharded,snowball", ["sharded"]), ("full,snowball", ["snowball"]), ("full", [])):
        assert [each.setting for each in failure_modes.shown(play(patient, settings=settings))] == shown
