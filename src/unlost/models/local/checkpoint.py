"""Read a Hugging Face model folder: its JSON files and its safetensors, without torch."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from unlost.errors import InputError

INDEX = "model.safetensors.index.json"
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}  # NumPy has no bfloat16
_CHUNK = 1 << 17  # values at a time: this many stay in the CPU's cache while they are quantised


def unsupported(what: str) -> InputError:
    return InputError(f"cannot convert {what}; name a GGUF file or repository of this model instead")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} is missing; name a whole model folder or a .gguf file") from None
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a JSON object; download the model again")
    return content


def shard_names(folder: Path) -> list[str]:
    if (folder / INDEX).is_file():
        return sorted(set(read_json(folder / INDEX)["weight_map"].values()))
    return ["model.safetensors"]


def read_tensors(folder: Path) -> dict[str, LocalTensor]:
    """Where each tensor lies. No weights are read yet."""
    tensors: dict[str, LocalTensor] = {}
    for path in (folder / name for name in shard_names(folder)):
        if not path.is_file():
            raise InputError(f"{path} is missing; name a whole model folder or a .gguf file")
        try:
            with SafetensorsLocal(path) as shard:
                tensors |= shard
            whole = all(
                t.data_range.offset + t.data_range.size <= path.stat().st_size for t in shard.values()
            )
        except ValueError:
            whole = False
        if not whole:
            raise InputError(f"{path} is damaged or cut short; download the model again")
    for tensor in tensors.values():
        if tensor.dtype not in _STORED_AS:
            raise unsupported(f"weights stored as {tensor.dtype}")
    return tensors


def read_rows(tensor: LocalTensor) -> Iterator[NDArray[np.float32]]:
    """The tensor as float32, a few rows at a time."""
    rows = np.asarray(tensor.mmap_bytes()).view(_STORED_AS[tensor.dtype]).reshape(-1, tensor.shape[-1])
    step = max(1, _CHUNK // tensor.shape[-1])
    for start in range(0, len(rows), step):
        chunk = rows[start : start + step]
        if tensor.dtype == "BF16":  # the top half of a float32
            yield (chunk.astype(np.uint32) << np.uint32(16)).view(np.float32)
        else:
            yield chunk.astype(np.float32)
