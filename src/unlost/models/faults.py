"""Work out from a failed response what went wrong, and so what to do about it."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from unlost.errors import Fault, ModelError
from unlost.text import load_json, one_line

_OVERFLOW = re.compile(
    r"context_length_exceeded|maximum context length|exceed_context_size_error|prompt is too long"
    r"|exceeds? the (?:available )?context (?:size|window|length)|input is too long"
    r"|input token count.{0,30}exceeds",
    re.I,
)
_QUOTA = re.compile(
    r"insufficient_quota|credit balance is too low|insufficient credits|billing_hard_limit", re.I
)
_KEY = re.compile(r"invalid_api_key|api key not valid|api_key_invalid|authentication_error", re.I)
_MODEL = re.compile(r"model_not_found|not a valid model|unknown model|invalid model", re.I)
_RATE = re.compile(r"rate.?limit|overloaded|resource_exhausted", re.I)


def model_error(model: str, status: int, headers: Mapping[str, str], body: str) -> ModelError:
    """Classify a response that is not an answer, whatever its status."""
    said, inner_status = _explanation(body)
    fault, mend = _classify(inner_status if status == 200 and inner_status else status, body[:4000])
    return ModelError(
        f"{model} answered {status}: {said}" + (f"; {mend}" if mend else ""),
        fault,
        status=status,
        headers=headers,
        body=body,
        retry_after=retry_after(headers),
        may_be_billed=status == 200,
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks us to wait, given as milliseconds, seconds or a date."""
    named = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            if math.isfinite(seconds := float(named[name]) * unit):
                return max(0.0, seconds)
        except (KeyError, ValueError):
            continue
    try:
        return max(0.0, parsedate_to_datetime(named["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError):
        return None


def _classify(status: int, body: str) -> tuple[Fault, str]:
    # The body comes first: servers send overflows as 500 and spent quotas as 429.
    rules: list[tuple[object, Fault, str]] = [
        (_OVERFLOW.search(body), "overflow", ""),
        (status == 402 or _QUOTA.search(body), "fatal", "add credit or raise the quota"),
        (status in (401, 403) or _KEY.search(body), "fatal", "check the key and what it may use"),
        (status in (404, 405) or _MODEL.search(body), "fatal", "check the model's name and the URL"),
        (300 <= status < 400, "fatal", "redirects are not followed, so give the final URL"),
        (status in (429, 529) or (status == 200 and _RATE.search(body)), "rate_limit", ""),
        (400 <= status < 500 and status not in (408, 409, 425), "rejected", ""),
    ]
    return next(((fault, mend) for applies, fault, mend in rules if applies), ("transient", ""))


def _explanation(body: str) -> tuple[str, int | None]:
    """The server's own words, and the status that a gateway put inside a 200."""
    try:
        error = load_json(body)
    except ValueError:
        page = body.lstrip().startswith("<")
        return "a web page, not JSON" if page else one_line(body, 200) or "an empty body", None
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return one_line(str(error), 300), None
    code = error.get("code")
    said = error.get("message") or error.get("detail") or body
    return one_line(str(said), 300).rstrip("."), code if isinstance(code, int) and 400 <= code < 600 else None
