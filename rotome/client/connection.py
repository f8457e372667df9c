"""Requests to one server: retried when that is safe, and failing with the server's message."""

import ssl
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import httpx

from rotome import errors
from rotome.errors import InputError, RotomeError, UnavailableError

_BUSY = (429, 503)
"""The server did nothing, so any request may be sent again."""
_GATEWAY = (502, 504)
_FIRST_CONTACT_SECONDS = 2
"""An address that has never answered is more likely wrong than restarting."""
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ERRORS = [k for k in vars(errors).values() if isinstance(k, type) and issubclass(k, RotomeError)]


def error_of(problem: dict[str, Any]) -> RotomeError:
    """The exception that a problem document was made from."""
    alike = [kind for kind in _ERRORS if kind.status == problem["status"]] or [RotomeError]
    kind = next((kind for kind in alike if kind.title == problem["title"]), alike[0])
    return kind(problem["detail"], field=problem.get("field"))


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host:
            return address
    raise InputError(f'"{url}" is not an address such as http://127.0.0.1:8000.', field="url")


class Connection:
    def __init__(
        self, url: str, key: str | None, patience: float, transport: httpx.BaseTransport | None
    ) -> None:
        address = _address(url)
        if key and not (key.isascii() and key.strip().isprintable()):
            raise InputError("The API key holds characters that no key has.", field="key")
        self.url = str(address.copy_with(username=None, password=None))
        self._patience = patience
        self._has_answered = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
            # The server reads a large upload in full before it answers.
            timeout=httpx.Timeout(600, connect=10),
            transport=transport,
            # Sequences meant for this machine must not leave it through a proxy.
            trust_env=address.host not in _LOOPBACK,
            # Loading the certificates takes longer than a small job does.
            verify=address.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **request: Any) -> Any:
        """The answer, or None if it is empty. `request` is as for `httpx.request`."""
        response = self._send(method, path, request, stream=False)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise self._refusal(response) from None

    def chunks(self, path: str, **query: Any) -> Iterator[bytes]:
        """A download, in memory that does not grow with its size."""
        with closing(self._send("GET", path, {"params": query}, stream=True)) as response:
            try:
                yield from response.iter_bytes()
            except httpx.TransportError as error:
                raise UnavailableError(
                    f"The download of {path} broke off. The server still has it: ask again."
                ) from error

    def _send(
        self, method: str, path: str, request: dict[str, Any], *, stream: bool
    ) -> httpx.Response:
        # A POST is a cancellation or has an idempotency key. A second PUT or DELETE would be
        # refused because of the first.
        repeatable = method in ("GET", "POST")
        pause, waited = 0.1, 0.0
        while True:
            try:
                built = self._http.build_request(method, path, **request)
                response = self._http.send(built, stream=stream)
                self._has_answered = True
                if response.is_success:
                    return response
                response.read()
            except httpx.TransportError as cause:
                error: RotomeError = UnavailableError(
                    f"No answer from {self.url} ({cause or type(cause).__name__}). Check the"
                    " address, or start a server with `rotome serve`."
                )
                again = repeatable or isinstance(cause, httpx.ConnectError)
                if isinstance(cause, httpx.ConnectTimeout) and not self._has_answered:
                    again = False
            else:
                error, status = self._refusal(response), response.status_code
                again = status in _BUSY or (repeatable and status in _GATEWAY)
                if (asked := response.headers.get("retry-after", "")).isdecimal():
                    pause = max(pause, int(asked))
            limit = self._patience
            if not self._has_answered:
                limit = min(limit, _FIRST_CONTACT_SECONDS)
            if not again or waited + pause > limit:
                raise error
            time.sleep(pause)
            pause, waited = min(2 * pause, 5), waited + pause

    def _refusal(self, response: httpx.Response) -> RotomeError:
        with suppress(ValueError, KeyError, TypeError):
            return error_of(response.json())
        return UnavailableError(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, but not as"
            " Rotome does. Check the address, and any proxy in front of the server."
        )
