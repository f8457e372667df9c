"""Who is calling, and whether they may."""

import ipaddress
import time
from collections import Counter
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.service import service_of
from rotome.errors import ForbiddenError, TooManyError, UnauthorizedError
from rotome.store import keys

LOCAL_OWNER = ""
"""Owns what is made without a key. No key can have this owner."""

_HOW = "Make one with `rotome keys create NAME`, and send it as `Authorization: Bearer KEY`."
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_bearer = HTTPBearer(auto_error=False, description=f"Needed on all but loopback addresses. {_HOW}")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


class RateLimit:
    """Counts each key's requests to this server in the current minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._since = 0.0
        self._counts: Counter[str] = Counter()

    def count(self, key_id: str) -> None:
        if (now := time.monotonic()) - self._since >= 60:
            self._since, self._counts = now, Counter()
        self._counts[key_id] += 1
        if self._counts[key_id] > self._per_minute:
            raise TooManyError(
                f"This key is limited to {self._per_minute:,} requests a minute. Wait with"
                " `Prefer: wait=30` in place of polling, and put many pairs into one job."
            )


def _check_local(request: Request) -> None:
    """Without a key, admit only programs on this machine and pages that this server serves."""
    host = request.headers.get("host", "")
    name = None
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname
    if not is_loopback(name):
        raise ForbiddenError(f"Without an API key, the Host must be localhost or 127.0.0.1. {_HOW}")
    if request.headers.get("origin") not in (None, f"http://{host}"):
        raise ForbiddenError("A page from another Origin may not use this server.")
    if any(header in request.headers for header in _PROXY_HEADERS):
        raise UnauthorizedError(f"A request through a proxy needs an API key. {_HOW}")


async def _owner(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> str:
    service = service_of(request)
    key = bearer.credentials if bearer else request.headers.get("x-api-key")
    if not key:
        if service.settings.require_keys:
            raise UnauthorizedError(f"This server needs an API key. {_HOW}")
        _check_local(request)
        return LOCAL_OWNER
    found = await run_in_threadpool(keys.find, service.database, key)
    if found is None:
        raise UnauthorizedError(f"This API key is unknown or revoked. {_HOW}")
    request.app.state.rate_limit.count(found.id)
    return found.owner


Owner = Annotated[str, Depends(_owner)]
