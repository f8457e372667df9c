"""The API inside the command's own process, reached without a socket."""

import asyncio
import io
import re
import threading
from collections.abc import Coroutine, Iterator
from typing import Any, TypeVar, cast

import httpx
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from app.access import LOCAL_OWNER
from app.bodies import OPEN_FORM
from app.main import create_app
from app.service import Service
from rotome.store import jobs
from worker.in_process import InProcess
from worker.logs import log
from worker.settings import Settings

T = TypeVar("T")

_JOB = re.compile(r"/jobs/(\w+)")


def _form_value(file_name: str | None, content: Any) -> UploadFile | str:
    if file_name is None:
        return content
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    return UploadFile(file, filename=file_name)


class LocalTransport(httpx.BaseTransport):
    """Calls the app on an event loop of its own. Waiting for a job is what sets workers to it.

    httpx's own ASGI transport is asynchronous, and holds a whole download in memory.
    """

    def __init__(self, settings: Settings) -> None:
        settings.require_keys = False  # Whoever can open the database could make a key.
        self._database = database = settings.open_database(migrate=True)
        self._dispatcher = InProcess(settings, database)
        service = Service(settings, database, self._dispatcher)
        self._app = create_app(service)
        self._loop = loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()

        def on_ended(job_id: str) -> None:
            loop.call_soon_threadsafe(service.on_ended, job_id)

        self._dispatcher.start(on_ended)

    def close(self) -> None:
        self._dispatcher.stop()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if "prefer" in request.headers and (job := _JOB.fullmatch(request.url.path)):
            self._dispatcher.work_on(jobs.get(self._database, LOCAL_OWNER, job[1]))
        request.headers.pop("idempotency-key", None)  # Nothing is retried, so nothing is hashed.
        sent: asyncio.Queue[Message | None] = asyncio.Queue(maxsize=2)
        call = asyncio.run_coroutine_threadsafe(self._call(request, sent), self._loop)

        def next_message() -> Message:
            if (message := self._await(sent.get())) is None:
                raise httpx.ReadError("the answer was cut short")
            return message

        def body() -> Iterator[bytes]:
            try:
                while (message := next_message()).get("more_body"):
                    yield bytes(message["body"])
                yield bytes(message.get("body", b""))
            except GeneratorExit:
                call.cancel()
                raise

        start = next_message()
        return httpx.Response(start["status"], headers=start["headers"], content=body())

    def _await(self, step: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(step, self._loop).result()

    async def _call(self, request: httpx.Request, sent: asyncio.Queue[Message | None]) -> None:
        chunks, finished = iter(cast(httpx.SyncByteStream, request.stream)), False

        async def receive() -> Message:
            nonlocal finished
            if finished:
                await asyncio.Future()  # The app is listening for a disconnection.
            finished = (chunk := next(chunks, None)) is None
            return {"type": "http.request", "body": chunk or b"", "more_body": not finished}

        scope: dict[str, Any] = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "method": request.method,
            "path": request.url.path,
            "query_string": request.url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
        }
        if parts := request.extensions.get("form"):
            scope[OPEN_FORM] = FormData([(name, _form_value(*part)) for name, part in parts])
        try:
            await self._app(scope, receive, sent.put)
        except Exception:
            log.exception("request raised")
            await sent.put(None)
