"""Runs untrusted Python: arguments go in, plain data comes out, and nothing else crosses."""

from unlost.sandbox.job import Limits, Outcome, Program, pack
from unlost.sandbox.runner import Sandbox

__all__ = ["Limits", "Outcome", "Program", "Sandbox", "pack"]
