from pathlib import Path
from typing import Annotated

from unlost.cli.options import argument


def review(file: Annotated[Path, argument("FILE", "The file that `unlost shard` wrote.")]) -> None:
    """Read each item beside its shards, then edit, accept or reject it.

    Rejected drafts are shown too. Every change is saved at once.
    """
    from unlost.sharding import review

    review.review(file)
