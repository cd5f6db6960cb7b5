"""Figures from stored conversations. Nothing here calls a model."""
