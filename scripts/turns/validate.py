"""Cross-validate the turn model on its training data, to choose its features and thresholds.

The row `own-held_out` is a test of the weights in the package.
"""

import argparse
import asyncio
import zlib
from collections import Counter, defaultdict
from pathlib import Path

from sources import NEW, REPLACES, Conversation, conversations, held_out
from train import train

from unlost.strategies.history import Exchange, History
from unlost.strategies.turns.model import TurnModel, trained
from unlost.strategies.turns.moves import move_of
from unlost.strategies.turns.threads import follow

FOLDS = 4
MISTAKES, SUCCESSES = ("dropped", "merged", "restated"), ("joined", "whole", "clean")


async def count(chat: Conversation, model: TurnModel, tally: Counter[str], show: str | None) -> None:
    async def classify(earlier, turn):
        return move_of(earlier, turn, model)

    def note(what: str, happened: bool, index: int) -> None:
        tally[what] += happened
        tally[f"{what} of"] += 1
        if show == what and happened == (what in MISTAKES):
            print(chat.source, [each.said.text[:90] for each in chat.exchanges[: index + 1]][-5:], thread)
            print("   ", repr(chat.exchanges[index - 1].answer[-200:]))

    for index, moves in enumerate(chat.moves):
        if not moves:
            continue
        unanswered = Exchange(chat.exchanges[index].said)  # its reply would give the move away
        thread = await follow(History((), [*chat.exchanges[:index], unanswered]), (), classify)
        if "replaces" not in moves:
            note("dropped", index - 1 in thread.guesses, index)
        if moves <= {"new", "reacts"}:
            note(
                "merged" if moves == NEW or chat.source == "sparc" else "restated",
                len(thread.turns) > 1,
                index,
            )
        elif moves <= {"adds", "replaces"}:
            note("joined", len(thread.turns) > 1, index)
        if all(each == REPLACES for each in chat.moves[1:]) and index == len(chat.moves) - 1:
            note("whole", len(thread.turns) == index + 1, index)
            note("clean", len(thread.guesses) == index, index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--by-source", action="store_true", help="Leave out each source in turn.")
    parser.add_argument("--show", choices=MISTAKES + SUCCESSES, help="Print the failures of this kind.")
    args = parser.parse_args()
    chats, tallies = list(conversations(args.data)), defaultdict(Counter)
    folds = [
        each.source if args.by_source else zlib.crc32(each.group.encode()[::-1]) % FOLDS for each in chats
    ]
    for fold in sorted(set(folds)):
        model = TurnModel(train([chat for chat, own in zip(chats, folds, strict=True) if own != fold]))
        for chat in (chat for chat, own in zip(chats, folds, strict=True) if own == fold):
            asyncio.run(count(chat, model, tallies[chat.source], args.show))
    for chat in held_out():
        asyncio.run(count(chat, trained(), tallies[chat.source], None))
    for source, tally in sorted(tallies.items()):
        names = [name for name in MISTAKES + SUCCESSES if tally[f"{name} of"]]
        print(f"{source:22}", *(f"{name} {tally[name]}/{tally[f'{name} of']}  " for name in names))


if __name__ == "__main__":
    main()
