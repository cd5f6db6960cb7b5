from typing import Annotated

from unlost.cli.exits import print_json_line
from unlost.cli.options import DATASET, Limit, Seed, Tasks, argument


def items(
    datasets: Annotated[list[str], argument("DATASET", DATASET)],
    task: Tasks = None,
    limit: Limit = None,
    seed: Seed = None,
) -> None:
    """Check the items of a dataset and print them as JSON Lines."""
    from unlost import api

    for item in api.items(*datasets, task=task or (), limit=limit, seed=seed or 0):
        print_json_line(item.to_record())
