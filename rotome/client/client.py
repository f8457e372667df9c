"""One method for each route of the API."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import quote

import httpx

from rotome.client.connection import Connection
from rotome.client.job import Job
from rotome.client.results import Destination, Report, Rows, write
from rotome.client.uploads import request_body, unusable
from rotome.errors import InputError, RotomeError
from rotome.fields import (
    EvaluateFields,
    FeaturesFields,
    Kind,
    PredictFields,
    ScreenFields,
    TrainFields,
)
from rotome.progress import Progress

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """Talks to a Rotome server. Keywords have the names of the API's fields.

    >>> rows = Client().screen(proteins="bait.fasta", targets="candidates.fasta")
    >>> rows.save("ranked.tsv")

    `url` and `key` default to ROTOME_URL and ROTOME_API_KEY. `progress` is a bar on a terminal,
    nothing, or a function of the fraction done. A busy or restarting server is tried again for
    `patience` seconds. Errors are those of `rotome.errors`, with the server's message.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        progress: bool | Progress = True,
        patience: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("ROTOME_URL") or DEFAULT_URL
        key = os.environ.get("ROTOME_API_KEY") if key is None else key
        self._connection = Connection(url, key, patience, transport)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def predict(self, **fields: Unpack[PredictFields]) -> Rows:
        """Score `pairs`, or classify `expression` with a `model`. Rows keep the input's order."""
        return self.run("predict", **fields)

    def screen(self, **fields: Unpack[ScreenFields]) -> Rows:
        """Score all pairs of `proteins`, or `proteins` against `targets`. The best come first."""
        return self.run("screen", **fields)

    def features(self, **fields: Unpack[FeaturesFields]) -> Rows:
        """Profiles and descriptors of `proteins`, or the genes selected from `expression`."""
        return self.run("features", **fields)

    def train(self, **fields: Unpack[TrainFields]) -> Report:
        """Train and store a model called `name`, and give its report on held-out folds."""
        return self.run("train", **fields)

    def evaluate(self, **fields: Unpack[EvaluateFields]) -> Report:
        """Resample a recipe, compare several, or test a stored `model`."""
        return self.run("evaluate", **fields)

    def run(self, kind: Kind, /, **fields: Any) -> Any:
        """Submit a job and wait for its result. If the wait is interrupted, cancel the job."""
        job = self.submit(kind, **fields)
        try:
            return job.result()
        except RotomeError:
            raise
        except BaseException:
            with suppress(RotomeError):
                job.cancel()
            raise

    def submit(self, kind: Kind, /, *, idempotency_key: str | None = None, **fields: Any) -> Job:
        """Start a job without waiting for it. However often it is retried, it is made once."""
        events: set[str] = set()
        with ExitStack() as files:
            request = request_body(fields, files)
            request["headers"]["Idempotency-Key"] = idempotency_key or uuid.uuid4().hex
            request["extensions"] = {
                "trace": lambda event, _: events.add(event),
                "form": request.get("files"),  # For a transport that needs no encoding.
            }
            try:
                return self._job(self._connection.json("POST", f"/{kind}", **request))
            except KeyboardInterrupt:
                # The server has it all and will make the job. Only a retry can tell its id.
                if "http11.send_request_body.complete" in events:
                    with suppress(RotomeError):
                        self._job(self._connection.json("POST", f"/{kind}", **request)).cancel()
                raise

    def job(self, job_id: str) -> Job:
        return self._job(self._connection.json("GET", f"/jobs/{_segment(job_id)}"))

    def jobs(self) -> Iterator[Job]:
        """Your jobs, newest first, fetched a page at a time."""
        query = httpx.QueryParams()
        while True:
            page = self._connection.json("GET", "/jobs", params=query)
            yield from map(self._job, page["items"])
            if not page["next"]:
                return
            # Behind a proxy, the server may not know the address that we reach it by.
            query = httpx.URL(page["next"]).params

    def models(self) -> list[dict[str, Any]]:
        """The cards of the shipped models and your own."""
        return self._connection.json("GET", "/models")["items"]

    def model(self, name: str) -> dict[str, Any]:
        return self._connection.json("GET", f"/models/{_segment(name)}")

    def export_model(self, name: str, destination: Destination) -> None:
        write(destination, self._connection.chunks(f"/models/{_segment(name)}/file"))

    def import_model(
        self, name: str, file: str | PathLike[str] | bytes, *, overwrite: bool = False
    ) -> dict[str, Any]:
        """Store an exported model under `name`, and give its card."""
        try:
            content = file if isinstance(file, bytes) else Path(file).expanduser().read_bytes()
        except OSError as error:
            raise InputError(unusable(error, "read")) from None
        path = f"/models/{_segment(name)}"
        return self._connection.json("PUT", path, content=content, params={"overwrite": overwrite})

    def delete_model(self, name: str) -> None:
        self._connection.json("DELETE", f"/models/{_segment(name)}")

    def ready(self) -> dict[str, Any]:
        """The server's `version` and `checks`. Raises if it could not run a job."""
        return self._connection.json("GET", "/ready")

    def _job(self, state: dict[str, Any]) -> Job:
        return Job(self._connection, state, self._progress)


def _segment(name: str) -> str:
    """The server decodes a slash before it picks the route, and dots are steps in a path."""
    if "/" in name or not name.strip("."):
        raise InputError(f'"{name}" is not the name of a model or a job.')
    return quote(name)
