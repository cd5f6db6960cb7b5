from contextlib import suppress
from typing import Annotated

from unlost.cli.options import Run, Score, option
from unlost.errors import InputError


def view(
    run: Run,
    port: Annotated[int, option("N", "The port on 127.0.0.1. Default: any that is free.")] = 0,
    score: Score = None,
) -> None:
    """Read a run's conversations in a browser, also while it is going."""
    import asyncio

    from unlost.report.viewer import serving

    if not 0 <= port <= 65535:
        raise InputError(f"--port {port} is wrong; give a number from 1 to 65535")

    async def serve() -> None:
        async with serving(run, port, score) as address:
            print(f"The conversations are at {address} until you press Ctrl-C.", flush=True)
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(serve())
