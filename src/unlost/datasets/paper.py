"""The items that the paper's authors released: fetched once, checked, and kept in the user's cache."""

import hashlib
import http.client
import os
import tempfile
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from unlost.errors import InputError
from unlost.paths import cache_dir
from unlost.text import one_line

SOURCE = (
    "https://raw.githubusercontent.com/microsoft/lost_in_conversation/"
    "ba6b9a2198b4f64bf2133b8a9d9a28ca0f65b1d7/data"
)


class Release(NamedTuple):
    name: str
    size: int
    blob: str  # git's id of the content

    @property
    def path(self) -> Path:
        return cache_dir() / "paper" / self.name


FILES = (
    Release("sharded_instructions_600.json", 30_352_135, "606cef49f98e20fddcb2afca20c59236937e08c4"),
    Release("sharded_translation.json", 129_933, "9aa5f947c04c3a61970f725ffeb725b691f46cf9"),
)


def cached() -> list[Path]:
    if not all(_is_whole(file, file.path) for file in FILES):
        raise InputError("the paper's items are not in the cache, or are damaged; run: unlost fetch paper")
    return [file.path for file in FILES]


def fetch(source: str = SOURCE, progress: Callable[[Release, int], None] = lambda *_: None) -> list[Path]:
    """Download what is missing. A file appears under its name only once it has been checked."""
    for file in FILES:
        if _is_whole(file, file.path):
            continue
        url = f"{source.rstrip('/')}/{file.name}"
        try:
            file.path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=file.path.parent) as scratch:
                partial = Path(scratch, file.name)
                with partial.open("wb") as out:
                    _download(url, file, out, progress)
                if not _is_whole(file, partial):
                    raise InputError(f"{url} does not match its checksum; try again, or use another --source")
                partial.replace(file.path)
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = one_line(str(error), 200)
            raise InputError(
                f"cannot fetch {url} ({cause}); try again, or name a mirror with --source"
            ) from None
    return [file.path for file in FILES]


def _download(url: str, file: Release, out: IO[bytes], progress: Callable[[Release, int], None]) -> None:
    with urllib.request.urlopen(url, timeout=60) as response:
        while out.tell() <= file.size and (chunk := response.read(2**16)):
            out.write(chunk)
            progress(file, out.tell())
    out.flush()
    os.fsync(out.fileno())


def _is_whole(file: Release, path: Path) -> bool:
    if not path.is_file() or path.stat().st_size != file.size:
        return False
    content = b"blob %d\0%b" % (file.size, path.read_bytes())
    return hashlib.sha1(content, usedforsecurity=False).hexdigest() == file.blob
