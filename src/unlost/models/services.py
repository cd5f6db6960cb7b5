"""Where each service lives, how it takes its key, and its quirks."""

import os
from urllib.parse import urlsplit

from msgspec import Struct

from unlost.errors import InputError
from unlost.models.spec import Spec, checked_url


class Service(Struct, frozen=True, kw_only=True):
    url: str
    url_variable: str
    key_variable: str
    token_field: str = "max_tokens"


SERVICES = {
    "openai": Service(
        url="https://api.openai.com/v1",
        url_variable="OPENAI_BASE_URL",
        key_variable="OPENAI_API_KEY",
        token_field="max_completion_tokens",
    ),
}


def address(spec: Spec) -> str:
    return spec.url or _configured_url(SERVICES[spec.provider])


def key_for(spec: Spec) -> str:
    """The key to send, or "". A key goes only to the server that it was set for."""
    service, url = SERVICES[spec.provider], address(spec)
    if _origin(url) != _origin(_configured_url(service)):
        return ""
    key = os.environ.get(service.key_variable, "").strip()
    if not key and _origin(url) == _origin(service.url):
        raise InputError(f"{spec.text} needs a key; set {service.key_variable}")
    return key


def _configured_url(service: Service) -> str:
    return checked_url(os.environ.get(service.url_variable) or service.url)


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
