"""The client that a command uses: of a server, or of the API in the command's own process."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands.running import configured

if TYPE_CHECKING:
    from rotome.client import Client

NO_SERVER = "http://localhost:0"

Url = Annotated[
    str | None,
    typer.Option(
        envvar="ROTOME_URL",
        metavar="URL",
        help="Use this server, with the key in ROTOME_API_KEY. Without it, no server is needed.",
    ),
]


@contextmanager
def connected(url: str | None) -> Iterator["Client"]:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:  # and not ignored, as under nohup
            signal.signal(ending, signal.default_int_handler)
    if url:
        from rotome.client import Client

        with Client(url) as client:
            yield client
        return
    with configured() as settings:
        # What the imports make lives as long as the command, so the collector need not visit it.
        gc.disable()
        from app.commands.local import LocalTransport
        from rotome.client import Client

        transport = LocalTransport(settings)
        gc.freeze()
        gc.enable()
        with Client(NO_SERVER, key="", patience=0, transport=transport) as client:
            yield client
        gc.freeze()


def runs_alone(context: typer.Context, url: str | None) -> bool:
    """Whether a group has no subcommand. If it has one, a `--url` before it holds for it too."""
    if url:
        os.environ["ROTOME_URL"] = url
    return context.invoked_subcommand is None


def tell(message: str, *, always: bool = False) -> None:
    """On standard error and, unless it is a warning, only if that is a terminal."""
    if always or sys.stderr.isatty():
        print(message, file=sys.stderr)
