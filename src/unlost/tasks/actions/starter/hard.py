"""Requests for several calls among look-alike functions."""

from unlost.tasks.base import Shape

SHAPES: tuple[Shape, ...] = ()
