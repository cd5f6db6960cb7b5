"""The report as one page."""

from unlost.analysis.results import Results


def as_html(results: Results) -> str:
    raise NotImplementedError
