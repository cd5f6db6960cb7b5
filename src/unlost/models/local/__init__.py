"""`local:` models, run by an embedded llama.cpp."""

from unlost.models.local.provider import Local

__all__ = ["Local"]
