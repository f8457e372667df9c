"""A job on the server."""

import time
from contextlib import nullcontext
from typing import Any, Self

from rotome.client.bar import progress_bar
from rotome.client.connection import Connection, error_of
from rotome.client.results import Report, Rows
from rotome.errors import ConflictError
from rotome.progress import Progress, silent

REPORT_KINDS = ("train", "evaluate")
_POLL_SECONDS = 0.5
"""How often progress is shown. The server answers at once when the job ends."""


class Job:
    """Its attributes are as of the last `refresh` or `wait`. `state` has all that the API gives."""

    def __init__(
        self, connection: Connection, state: dict[str, Any], progress: bool | Progress
    ) -> None:
        self.connection = connection
        self.state = state
        self.id: str = state["id"]
        self.kind: str = state["kind"]
        self.path = f"/jobs/{self.id}"
        self._progress = progress

    @property
    def status(self) -> str:
        """`queued`, `running`, `succeeded`, `failed` or `cancelled`."""
        return self.state["status"]

    @property
    def progress(self) -> float:
        return self.state["progress"]

    def __repr__(self) -> str:
        return f"<{self.kind} job {self.id}, {self.status}>"

    def refresh(self) -> Self:
        self.state = self.connection.json("GET", self.path)
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Return when the job has ended, however it has. After a `TimeoutError` it goes on."""
        began, shown = time.monotonic(), self._progress
        prefer = {"Prefer": f"wait={_POLL_SECONDS}, return=minimal"}
        with progress_bar(self.kind) if shown is True else nullcontext(shown or silent) as report:
            while not self.state["finished_at"]:
                if timeout is not None and time.monotonic() - began > timeout:
                    raise TimeoutError(f"Job {self.id} is still {self.status}.")
                self.state = self.connection.json("GET", self.path, headers=prefer)
                if shown is not True or not self.state["finished_at"]:
                    report(self.progress)
        return self

    def result(self, timeout: float | None = None) -> Rows | Report:
        """Wait, and give the result or raise the job's error."""
        if self.wait(timeout).status == "failed":
            raise error_of(self.state["error"])
        if self.status == "cancelled":
            raise ConflictError(f"Job {self.id} was cancelled.")
        return Report(self) if self.kind in REPORT_KINDS else Rows(self)

    def cancel(self) -> Self:
        self.state = self.connection.json("POST", f"{self.path}/cancel")
        return self

    def delete(self) -> None:
        """Remove the job with its result. A model that it trained stays."""
        self.connection.json("DELETE", self.path)
