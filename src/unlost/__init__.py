"""Measure how much a language model or agent loses when a task arrives over several turns."""
