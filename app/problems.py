"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rotome.errors import InputError, RotomeError, listing
from rotome.store.database import OUTAGES, outage
from rotome.store.models import NAME_PATTERN

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}}


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str = Field(description="What is wrong, where, and what to do.")
    field: str | None = Field(None, description="The request field that caused it, if one did.")


_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request was refused", "content": _CONTENT},
    "503": {"description": "The database is down or full", "content": _CONTENT},
}


def invalid(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> InputError:
    """Pydantic's errors in a sentence. The first `skip` steps of each location are left out."""
    messages = []
    for error in errors[:1000]:
        steps = (f"[{s}]" if isinstance(s, int) else f".{s[:60]}" for s in error["loc"][skip:])
        place, cause = "".join(steps).lstrip("."), error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            cause = "there is no such field (see /docs)"
        elif error.get("ctx", {}).get("pattern") == NAME_PATTERN:
            cause = "use up to 64 letters, digits, dots, hyphens and underscores, with no spaces"
        messages.append(f"{place}: {cause}" if place else cause)
    fields = errors[0]["loc"][skip:]
    return InputError(listing(messages, separator="; "), field=str(fields[0]) if fields else None)


def _problem(error: Exception) -> dict[str, Any]:
    if isinstance(error, RotomeError):
        return error.problem()
    if isinstance(error, RequestValidationError):
        return invalid(error.errors(), skip=1).problem()
    if isinstance(error, OUTAGES):
        return outage(error).problem()
    if isinstance(error, ClientDisconnect):
        return InputError("The request was cut short.").problem()
    if isinstance(error, HTTPException):
        status = {"status": error.status_code, "title": HTTPStatus(error.status_code).phrase}
        return RotomeError(error.detail).problem() | status
    return RotomeError(f"Rotome failed with {type(error).__name__}. See its log.").problem()


async def _respond(_: Request, error: Exception) -> JSONResponse:
    problem = _problem(error)
    headers = getattr(error, "headers", None) or _HEADERS.get(problem["status"])
    return JSONResponse(problem, problem["status"], headers, MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    kinds = (RotomeError, RequestValidationError, HTTPException, ClientDisconnect, Exception)
    for kind in (*kinds, *OUTAGES):
        app.add_exception_handler(kind, _respond)
