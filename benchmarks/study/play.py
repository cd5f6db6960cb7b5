"""The study of strategies, with real models. Stop it at any time: the same command goes on from there."""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import unlost

MODELS = {
    "granite": "local:ibm-granite/granite-3.3-2b-instruct",
    "smollm": "local:HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "smollm3": "local:HuggingFaceTB/SmolLM3-3B",
}
FOR_AGENTS = "consolidate+guard"
MAX_TOKENS = {"actions": 100, "database": 100, "math": 300, "code": 300}
HOW = {"repeats": 1, "temperature": 0, "timeout": 3600}
# SmolLM3 can think, so it gets the limit of a reasoning model. Here it does not think, and may loop.
FOR_SMOLLM3 = {"reasoning_max_tokens": 300}

Options = dict[str, Any]


def agent(args: argparse.Namespace) -> Iterator[Options]:
    # One domain after another, one conversation at a time, so that the policy stays in the prompt cache.
    items = unlost.items("starter", task="agent", seed=args.seed, limit=args.limit or 24)
    path = args.out / "agent.jsonl"
    records = [item.to_record() for item in sorted(items, key=lambda item: item.system)]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    how = {"data": path, "out": args.out / f"{args.model}-agent", "max_tokens": 100, "max_steps": 5}
    yield how | {"settings": "full,sharded", "strategy": ["none", FOR_AGENTS], "concurrency": 1}


def auto(args: argparse.Namespace) -> Iterator[Options]:
    for task in args.task:
        how = on_task(args, task, "auto") | {"data": "starter:auto", "limit": args.limit or 20}
        yield from without_and_with(args, how, "full,concat,sharded")


def paper(args: argparse.Namespace) -> Iterator[Options]:
    for task in args.task:
        how = on_task(args, task, "paper") | {"data": args.paper, "limit": args.limit}
        how |= {"spider_dir": args.spider_dir} if task == "database" else {}
        yield from without_and_with(args, how, "full,sharded")


def harm(args: argparse.Namespace) -> Iterator[Options]:
    how = {"strategy": ["none", *args.strategy], "max_tokens": 60}
    if args.harm_items:
        public = {"data": args.harm_items, "spider_dir": args.spider_dir}
        yield how | public | {"out": args.out / f"{args.model}-public-harm"}
    else:
        yield how | {
            "data": "starter:harm",
            "limit": args.limit or 64,
            "out": args.out / f"{args.model}-harm",
        }


def without_and_with(args: argparse.Namespace, how: Options, settings: str) -> Iterator[Options]:
    yield how | {"settings": args.settings or settings}
    if args.strategy:
        yield how | {"settings": "sharded", "strategy": args.strategy}


def on_task(args: argparse.Namespace, task: str, items: str) -> Options:
    out = args.out / f"{args.model}-{items}-{task}"
    return {"task": task, "out": out, "max_tokens": args.max_tokens or MAX_TOKENS[task]}


def main() -> None:
    stages = {stage.__name__: stage for stage in (agent, auto, paper, harm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=stages)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--task", nargs="+", choices=MAX_TOKENS, default=["actions", "database", "math"])
    parser.add_argument(
        "--strategy", nargs="*", default=["consolidate"], help="Leave it empty for no strategy."
    )
    parser.add_argument("--settings", help="Those to play without a strategy, if not the stage's own.")
    parser.add_argument("--seed", type=int, default=7, help="One that nothing was developed on.")
    parser.add_argument("--limit", type=int, help="Items for each task.")
    parser.add_argument("--max-tokens", type=int, help="Of a reply in auto or paper, if not the task's own.")
    parser.add_argument("--paper", default="paper", help="A file of the paper's items, if not all of them.")
    parser.add_argument("--harm-items", help="What harm_items.py wrote, to play in place of starter:harm.")
    parser.add_argument("--spider-dir", help="Spider's databases.")
    parser.add_argument("--out", type=Path, default=Path("runs/study"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "nothing new was played")
    how = HOW | (FOR_SMOLLM3 if args.model == "smollm3" else {})
    for options in stages[args.stage](args):
        unlost.run(options.pop("data"), model=MODELS[args.model], seed=args.seed, **how | options)
        print(f"Played {options['out']}", flush=True)


if __name__ == "__main__":
    main()
