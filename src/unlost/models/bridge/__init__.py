"""Bedrock, Vertex and the long tail, through Pydantic AI (the `providers` extra)."""

from unlost.models.bridge.provider import Bridge

__all__ = ["Bridge"]
