"""The report as JSON. Later releases add keys, and never remove or redefine one under the same format."""

import json
from typing import Any

import msgspec

from unlost.analysis.results import Results

FORMAT = 1


def as_json(results: Results) -> str:
    report = {
        "format": FORMAT,
        "score": results.score,
        "protocol": results.method["protocol"],
        "complete": results.complete,
        "method": results.method,
        "versions": results.versions,
        "cells": results.cells,
        "drops": results.drops,
        "spend": [msgspec.structs.asdict(line) | {"cost": line.cost} for line in results.spend],
        "notes": results.notes,
        "errors": results.errors,
    }
    return json.dumps(_rounded(msgspec.to_builtins(report)), indent=2) + "\n"


def _rounded(value: Any) -> Any:
    """Without the noise of binary fractions: 10, not 9.999999999999998."""
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    return round(value, 10) if isinstance(value, float) else value
