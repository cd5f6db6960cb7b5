"""From the name after `local:` to a GGUF file on this disk."""

import hashlib
import re
from pathlib import Path

from filelock import FileLock

from unlost.errors import InputError
from unlost.models.local import convert, hub
from unlost.models.local.checkpoint import shard_names
from unlost.paths import cache_dir

_NAME = re.compile(r"(?P<source>.*?)(?::(?P<quant>\w+))?", re.DOTALL)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.gguf)")


def resolve(name: str) -> Path:
    """Download and convert what `PATH[:QUANT]` or `HUB_ID[:QUANT]` names, unless that is done already."""
    parts = _NAME.fullmatch(name)
    assert parts  # it matches anything
    source, quant = parts["source"], parts["quant"] and parts["quant"].upper()
    path = Path(source).expanduser()
    if path.is_file():
        if quant:
            raise InputError(f"{path} is used as it is; leave out :{quant}")
        return _checked(path)
    if source and path.is_dir():
        convert.check(path, quant)
        files = [*sorted(path.glob("*.json")), *sorted(path.glob("*.jinja"))]
        files += [file for shard in shard_names(path) if (file := path / shard).is_file()]
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        revision = hashlib.sha256(repr((path.resolve(), stamps)).encode()).hexdigest()
        return _converted(path, path.resolve().name, revision, quant)
    if not _HUB_ID.fullmatch(source):
        raise InputError(
            f"{source!r} does not exist; name a .gguf file, a model folder or a hub's OWNER/MODEL"
        )
    return _from_hub(source, quant)


def fingerprint(path: Path) -> str:
    """A hash of the file's size, its metadata and samples from all over its weights. It reads about 20 MB."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        digest.update(file.read(16 << 20))
        for offset in range(file.tell(), size, size // 1024 + 1):
            file.seek(offset)
            digest.update(file.read(4096))
    return digest.hexdigest()[:16]


def _checked(path: Path) -> Path:
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file; name a .gguf file or the folder of the model")
    return path.absolute()


def _slot(label: str, quant: str | None) -> str:
    return f"{label.replace('/', '--')}.{quant or 'auto'}.v{convert.VERSION}"


def _from_hub(repo: str, quant: str | None) -> Path:
    """The first use pins a revision: later ones need no network, and a resumed run keeps its weights."""
    pin = cache_dir() / "models" / f"{_slot(repo, quant)}.path"
    if pin.is_file() and (path := Path(pin.read_text("utf-8"))).is_file():
        return path
    path = hub.download(repo, quant)
    path = _converted(path, repo, path.name, quant) if path.is_dir() else _checked(path)
    pin.parent.mkdir(parents=True, exist_ok=True)
    pin.write_text(str(path), "utf-8")
    return path


def _converted(folder: Path, label: str, revision: str, quant: str | None) -> Path:
    target = (cache_dir() / "models" / f"{_slot(label, quant)}.{revision[:12]}.gguf").absolute()
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.is_file():
            partial = target.with_suffix(".partial")  # one name, so the next try reuses what a kill left
            try:
                convert.convert(folder, partial, quant)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
    return target
