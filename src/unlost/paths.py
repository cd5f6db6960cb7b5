"""Where unlost keeps what it downloads and converts."""

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("UNLOST_CACHE") or platformdirs.user_cache_dir("unlost"))
