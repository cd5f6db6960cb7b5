from typing import Annotated

from unlost.cli.exits import print_json_line
from unlost.cli.options import DATASET, Columns, Limit, Seed, Tasks, argument, parse_columns


def items(
    datasets: Annotated[list[str], argument("DATASET", DATASET)],
    task: Tasks = None,
    limit: Limit = None,
    seed: Seed = None,
    column: Columns = None,
) -> None:
    """Check the items of a dataset and print them as JSON Lines."""
    from unlost import api

    for item in api.items(
        *datasets, task=task or (), limit=limit, seed=seed or 0, column=parse_columns(column)
    ):
        print_json_line(item.to_record())
