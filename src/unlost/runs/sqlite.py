"""What every SQLite file of unlost needs: a check of its format, and writes that stop resumably."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unlost.errors import InputError, RunStopped


def check_marks(
    database: sqlite3.Connection, path: Path, application: int, newest: int, stranger: str
) -> None:
    """`stranger` is what to say of a file that some other program wrote."""
    found, version = (
        database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if found != application:
        raise InputError(f"{path} {stranger}")
    if version > newest:
        raise InputError(
            f"{path} has format {version}, and this release reads up to {newest}; upgrade unlost"
        )


@contextmanager
def transaction(database: sqlite3.Connection, path: Path) -> Iterator[None]:
    try:
        with database:
            yield
    except sqlite3.OperationalError as error:
        raise RunStopped(f"cannot write to {path} ({error}); free some space") from None
