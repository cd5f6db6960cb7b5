"""Learn a policy from some of a run's items, and measure it on the others."""

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from unlost.analysis.intervals import Figure, widened_to
from unlost.analysis.results import choose_score
from unlost.analysis.scores import Score, Subject
from unlost.analysis.stopping import critical_value_of
from unlost.chat import Context, Model
from unlost.errors import InputError
from unlost.item import Item
from unlost.learn.choosing import Chooser
from unlost.learn.evidence import Case, Evidence, RowsByCase, cost_multiple, key_of
from unlost.learn.lessons import FaultCounts
from unlost.learn.replay import Items
from unlost.models.pool import load_provider
from unlost.protocols import IMPORTED
from unlost.runs.store import Store
from unlost.simulation.conversation import Conversation
from unlost.simulation.helper import Helper
from unlost.strategies.chain import is_a_baseline, links_of
from unlost.strategies.kinds import TaskKind
from unlost.strategies.policy import Policy, Rule
from unlost.strategies.route import needs_trust
from unlost.tasks import traits

_FAILED = 0.5  # a score under this
_MOST_READ = 500  # failed conversations of one kind


class LearnOptions(Struct, frozen=True, kw_only=True):
    score: Score | None = None
    hold_out: float = 1 / 3
    tolerance: float = 3.0  # points that may be given up for a cheaper choice
    lessons: bool = True
    teacher: str | None = None
    allow_code: bool = False

    def __post_init__(self) -> None:
        if not 0.1 <= self.hold_out <= 0.9:
            raise InputError("--hold-out is wrong; give a share from 0.1 to 0.9")
        if not 0 <= self.tolerance <= 100:
            raise InputError("--tolerance is wrong; give it in points, from 0 to 100")
        if self.teacher and not self.lessons:
            raise InputError("--teacher writes lessons; leave it out, or leave out --no-lessons")


class Gain(Struct, frozen=True):
    """Of some choices over the base, on held-out items."""

    points: Figure | None
    cost_multiple: float | None


class LearnResult(Struct, frozen=True):
    policy: Policy
    base: Subject  # the policy is for `route` around its model
    score: Score
    learnt_from: dict[TaskKind, int]  # items
    by_kind: dict[TaskKind, Gain]
    gain: Gain
    unplayed: int  # held-out items that the base or their choice did not play in some setting
    passed_over: tuple[Subject, ...]  # a policy file cannot name them
    held_out: list[Item]
    settings: list[str]
    config: dict[str, Any]  # the run's; empty for an imported one


async def learn(run: Path, options: LearnOptions) -> LearnResult:
    with Store.read(run) as store, widened_to(critical_value_of(store)):
        score, items = choose_score(store, options.score), Items(store)
        imported = store.protocol() == IMPORTED
        evidence = Evidence(store, items, score)
        base, rivals, passed_over = _subjects(evidence, imported=imported, allow_code=options.allow_code)
        held_out = evidence.held_out(options.hold_out)
        seen = [case for case in evidence.kinds if case.item not in held_out]
        choices = Chooser(evidence, base, rivals, options.tolerance).choices(seen)
        own = {kind: [case for case in seen if evidence.kinds[case] == kind] for kind in choices}
        policy = {}
        async with _teacher(options.teacher) as teacher:
            for kind, chosen in choices.items():
                taught = own[kind] if options.lessons and not traits(kind).control else []
                faults = FaultCounts(_failed(store, evidence, evidence.records[chosen], taught))
                policy[kind] = _rule(chosen, base, await faults.lessons(kind, teacher))

        routed = {
            case: kind if kind in choices else "other"
            for case, kind in evidence.kinds.items()
            if case.item in held_out
        }
        plain, records = evidence.records[base], evidence.records
        played = {case: rows for case, kind in routed.items() if (rows := records[choices[kind]].get(case))}

        def gain(cases: Collection[Case]) -> Gain:
            return Gain(evidence.change(plain, played, cases), cost_multiple(plain, played, cases))

        return LearnResult(
            policy,
            base,
            score,
            learnt_from={kind: len({case.item for case in cases}) for kind, cases in own.items()},
            by_kind={kind: gain([case for case in routed if routed[case] == kind]) for kind in choices},
            gain=gain(routed),
            unplayed=len({case.item for case in routed if case not in played or case not in plain}),
            passed_over=passed_over,
            held_out=[item for name, item in items.by_id.items() if name in held_out],
            settings=list(dict.fromkeys(case.setting for case in routed)),
            config={} if imported else store.meta("config", {}),
        )


def _subjects(
    evidence: Evidence, *, imported: bool, allow_code: bool
) -> tuple[Subject, list[Subject], tuple[Subject, ...]]:
    """The base, those that may be chosen, and those that may not."""
    played = [subject for subject, record in evidence.records.items() if record]
    base = next((subject for subject in played if subject.strategy == "none"), None)
    if base is None:
        raise InputError(
            "there is nothing to measure a gain from; play the run with --strategy none --settings sharded"
        )

    def fits(subject: Subject) -> bool:
        rule = _rule(subject, base)
        # A route's own file may have changed since, or be the one to write. A log's models are only names.
        unfit = "route" in links_of(rule.strategy) or is_a_baseline(rule.strategy)
        return not (unfit or (imported and rule.model) or (needs_trust(rule) and not allow_code))

    return base, list(filter(fits, played)), tuple(subject for subject in played if not fits(subject))


def _rule(chosen: Subject, base: Subject, lessons: tuple[str, ...] = ()) -> Rule:
    return Rule(chosen.strategy, None if chosen.model == base.model else chosen.model, lessons)


def _failed(
    store: Store, evidence: Evidence, record: RowsByCase, cases: list[Case]
) -> Iterator[Conversation]:
    rows = [row for case in cases for row in record.get(case, ()) if evidence.score([row]) < _FAILED]
    rows.sort(key=lambda row: row.repeat)  # as many different items as there is room for
    return filter(None, (store.conversation(key_of(row)) for row in rows[:_MOST_READ]))


@asynccontextmanager
async def _teacher(spec: str | None) -> AsyncIterator[Model | None]:
    if spec is None:
        yield None
        return
    provider = load_provider(spec)
    try:
        await provider.open()
        tokens = 8_000 if provider.reasons else 500
        yield Helper(provider, 0.0, tokens, context=Context(role="strategy"))
    finally:
        await provider.close()
