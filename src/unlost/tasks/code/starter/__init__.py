"""Generated code items."""

from unlost.tasks.base import Level
from unlost.tasks.code.starter import easy, money, rankings, walks
from unlost.tasks.code.starter.draft import Drafter, as_shape

DRAFTERS: dict[Level, list[Drafter]] = {"easy": easy.ALL, "hard": money.ALL + rankings.ALL + walks.ALL}
SHAPES = {level: [as_shape(drafter) for drafter in drafters] for level, drafters in DRAFTERS.items()}
