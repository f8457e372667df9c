"""The errors that users see. Each says what is wrong, where, and what to do."""

from collections.abc import Sequence
from typing import Any


class RotomeError(Exception):
    """An error whose message is written for the user; `field` names the input that caused it."""

    status = 500
    title = "The job could not be completed"

    def __init__(self, detail: str, *, field: str | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.field = field

    def problem(self) -> dict[str, Any]:
        """The error as an RFC 9457 problem document."""
        document = {"title": self.title, "status": self.status, "detail": self.detail}
        return {"type": "about:blank", **document, "field": self.field}


class InputError(RotomeError, ValueError):
    status = 422
    title = "The input cannot be used"


class TooLargeError(InputError):
    status = 413
    title = "The input is too large"


class NotFoundError(RotomeError):
    status = 404
    title = "Not found"


class ConflictError(RotomeError):
    status = 409
    title = "The request conflicts with the current state"


class NotReadyError(ConflictError):
    """A program, database or weights file is missing. The message gives the command to run."""

    title = "The model is not ready"


class UnauthorizedError(RotomeError):
    status = 401
    title = "An API key is needed"


class ForbiddenError(RotomeError):
    status = 403
    title = "The request is not allowed"


class TooManyError(RotomeError):
    status = 429
    title = "Too many requests"


class UnavailableError(RotomeError):
    status = 503
    title = "The service is unavailable"


def listing(items: Sequence[object], most: int = 5, separator: str = ", ") -> str:
    """The first few items of a possibly long list, for a message."""
    shown = separator.join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
