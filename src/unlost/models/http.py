"""JSON over HTTP to one server, with its secrets kept out of everything that comes back."""

import asyncio
import ipaddress
import os
import urllib.request
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import aiohttp
import msgspec
from yarl import URL

from unlost.errors import InputError, ModelError
from unlost.models.faults import model_error
from unlost.text import load_json, one_line

T = TypeVar("T")

_CONNECT_SECONDS = 10
# Local servers are given keys like "none" and "ollama". Hiding those would change a model's answer.
_SHORTEST_SECRET = 8


class Client:
    def __init__(
        self, model: str, base_url: str, headers: Mapping[str, str], secrets: Iterable[str], timeout: float
    ) -> None:
        self._model = model
        self._base_url = base_url
        self._headers = {"Content-Type": "application/json", "User-Agent": "unlost", **headers}
        self._secrets = [secret.encode() for secret in secrets if len(secret) >= _SHORTEST_SECRET]
        self._timeout = timeout
        self._session: aiohttp.ClientSession | None = None

    async def open(self) -> None:
        """Find a dead server now, without making a request."""
        if not all(value.isascii() and value.isprintable() for value in self._headers.values()):
            raise InputError(
                f"the key for {self._model} holds a line break or an odd character; set it again"
            )
        proxy = _proxy_for(self._base_url)
        await self._knock(URL(proxy or self._base_url))
        self._session = aiohttp.ClientSession(
            headers=self._headers,
            proxy=proxy,
            connector=aiohttp.TCPConnector(limit=0),  # the throttle sets the limit
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=self._timeout),
        )

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    async def post(
        self,
        path: str,
        body: object,
        read: Callable[[Any], T],
        *,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
    ) -> T:
        """Return `read(the response's JSON)`. A body that `read` cannot take is an error, never an answer."""
        assert self._session, "open() comes first"
        data = None if body is None else msgspec.json.encode(body)
        try:
            async with self._session.request(
                method, self._base_url + path, data=data, headers=headers, allow_redirects=False
            ) as response:
                raw = self._hide(await response.read())
        except TimeoutError:
            message = (
                f"{self._model} gave no answer in {self._timeout:g} s; raise --timeout if it needs longer"
            )
            raise ModelError(message, may_be_billed=True) from None
        except aiohttp.ClientError as error:
            cause = one_line(self._hide(str(error).encode(errors="replace")).decode(), 200)
            sent = not isinstance(error, aiohttp.ClientConnectorError)
            message = f"the connection to {self._model} failed: {cause or type(error).__name__}"
            raise ModelError(message, may_be_billed=sent) from None
        if 200 <= response.status < 300:
            try:
                return read(load_json(raw))
            except (ValueError, LookupError, TypeError, AttributeError):
                pass
        headers = {
            name: self._hide(value.encode(errors="replace")).decode()
            for name, value in response.headers.items()
        }
        raise model_error(self._model, response.status, headers, raw.decode(errors="replace"))

    def _hide(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, b"[key]")
        return data

    async def _knock(self, url: URL) -> None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                _, writer = await asyncio.open_connection(url.host, url.port)
        except OSError as error:
            number = error.errno or 0
            cause = os.strerror(number) if number > 0 else error.strerror or "no answer"
            raise InputError(
                f"cannot connect to {url.host}:{url.port} for {self._model} ({cause.lower()}); "
                "start the server or check the URL"
            ) from None
        writer.close()


def _proxy_for(url: str) -> str | None:
    """Read once: aiohttp's own `trust_env` does it again, in a thread, for every request."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = host == "localhost"
    if loopback or urllib.request.proxy_bypass(host):
        return None
    proxy = urllib.request.getproxies().get(parts.scheme)
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
