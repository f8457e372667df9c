"""`rotome serve` and `rotome worker`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from rotome.errors import InputError

if TYPE_CHECKING:
    from worker.settings import Settings

Workers = Annotated[
    int | None, typer.Option(min=1, help="Worker processes. Default: one a core, up to 4.")
]


@contextmanager
def configured(workers: int | None = None) -> Iterator["Settings"]:
    """The settings, for a command that a bad one or a dead database should end with one line."""
    from pydantic import ValidationError

    from worker.settings import Settings

    try:
        settings = Settings(workers=workers) if workers else Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"ROTOME_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
    settings.limit_threads()

    from rotome.store.database import OUTAGES, outage

    try:
        yield settings
    except OUTAGES as error:
        raise outage(error) from None


def serve(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs API keys.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Workers = None,
) -> None:
    """Serve the API. Unless ROTOME_BROKER_URL is set, it runs its own workers."""
    with configured(workers) as settings:
        from app import server

        server.serve(settings, host, port)


def worker(
    workers: Workers = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only exit with 0 if this host has a live worker.")
    ] = False,
) -> None:
    """Run jobs under Celery, for servers with the same database and broker."""
    with configured(workers) as settings:
        if not settings.broker_url:
            raise InputError(
                "Set ROTOME_BROKER_URL (Redis) and ROTOME_DATABASE_URL (PostgreSQL). Without them,"
                " `rotome serve` runs its own workers."
            )
        if check:
            from rotome.store.register import live_nodes

            hosts = {node.rpartition(".")[0] for node in live_nodes(settings.open_database())}
            raise typer.Exit(int(socket.gethostname() not in hosts))
        from worker.distributed import run_celery

        run_celery(settings, settings.broker_url)
