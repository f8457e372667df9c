"""Connections to SQLite or PostgreSQL, and migration to the current schema."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError, TimeoutError

from rotome.errors import RotomeError, UnavailableError
from rotome.paths import packaged

OUTAGES = (OperationalError, InterfaceError, InternalError, TimeoutError)
"""What the drivers raise when the database is down, locked or full."""

_MIGRATION_LOCK = 0x524F544F
_BEGIN, _BEGIN_IMMEDIATE = text("BEGIN"), text("BEGIN IMMEDIATE")


def outage(error: Exception) -> UnavailableError:
    """One of `OUTAGES` for the user, without the driver's text, which may name hosts."""
    cause = getattr(error, "orig", None)
    sqlite_cause = getattr(cause, "sqlite_errorname", "")
    if sqlite_cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or (
        getattr(cause, "sqlstate", None) == "53100"
    ):
        return UnavailableError("The database's disk is full or failing. Free some space on it.")
    return UnavailableError("The database is not answering. Try again shortly.")


class Database:
    """Create one in each process: pooled connections do not survive a fork."""

    def __init__(self, url_or_file: str | Path) -> None:
        if isinstance(url_or_file, Path):
            address = URL.create("sqlite", database=str(url_or_file))
        else:
            address = make_url(url_or_file)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        timeout = {"timeout": 30} if self.is_sqlite else {"connect_timeout": 5}
        if not self.is_sqlite:
            address = address.set(drivername="postgresql+psycopg")
        # Transactions are opened by `write` alone, so that a read is one round trip.
        self.engine = create_engine(
            address,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_size=10,
            connect_args=timeout,
        )
        event.listen(self.engine, "connect", self._configure)

    def _configure(self, connection: Any, _: Any) -> None:
        if self.is_sqlite:
            connection.execute("PRAGMA foreign_keys = ON")
            # Some builds zero every freed page, which takes seconds when a large job ends.
            connection.execute("PRAGMA secure_delete = FAST")
            connection.execute("PRAGMA journal_size_limit = 67108864")
        else:
            # A paused process must not hold row locks for longer than it holds its lease.
            connection.execute("SET idle_in_transaction_session_timeout = '30s'")

    def rows(
        self, statement: Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[Row[Any]]:
        """Run one statement, as a transaction of its own."""
        with self.engine.connect() as connection:
            return _reconnecting(connection, statement, values).all()

    def row(self, statement: Executable, values: Mapping[str, Any] | None = None) -> Any:
        return next(iter(self.rows(statement, values)), None)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            # SQLite fails at once, without waiting, when a reading transaction starts to write.
            _reconnecting(connection, _BEGIN_IMMEDIATE if self.is_sqlite else _BEGIN)
            yield connection
            connection.commit()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that offers ON CONFLICT."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def migrate(self) -> None:
        """Bring the schema up to date. Any number of processes may do so at once."""
        versions = packaged("migrations") / "versions"
        known = sorted(path.name.partition("_")[0] for path in versions.glob("*.py"))
        with FileLock(f"{self.engine.url.database}.lock") if self.is_sqlite else nullcontext():
            if self.is_sqlite:
                self.rows(text("PRAGMA journal_mode = WAL"))
            with self.write() as connection:
                if not self.is_sqlite:
                    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
                current = _revision(connection)
                if current not in (None, *known):
                    raise RotomeError("The database was written by a newer Rotome. Upgrade Rotome.")
                if current != known[-1]:
                    _upgrade(connection)


def _reconnecting(
    connection: Connection, statement: Executable, values: Mapping[str, Any] | None = None
) -> CursorResult[Any]:
    """A first statement. It finds a dead pooled connection, which spares each use a ping."""
    try:
        return connection.execute(statement, values)
    except DBAPIError as error:
        if not error.connection_invalidated:
            raise
    connection.rollback()
    return connection.execute(statement, values)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def _upgrade(connection: Connection) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(packaged("migrations")).replace("%", "%%"))
    command.upgrade(settings, "head")
