"""The operator's settings, from environment variables that start with `ROTOME_`."""

import os
from typing import TYPE_CHECKING, Self

from pydantic import PositiveFloat, PositiveInt, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from rotome.paths import data_dir

if TYPE_CHECKING:
    from rotome.store.database import Database


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ROTOME_", env_ignore_empty=True, hide_input_in_errors=True
    )

    database_url: str | None = None
    broker_url: str | None = None

    workers: PositiveInt = min(_cores(), 4)
    threads: int = 0
    """For each worker. By default the workers share the cores evenly."""
    lease_seconds: PositiveFloat = 30
    max_attempts: PositiveInt = 5
    feature_cache_bytes: PositiveInt = 4 * 1024**3
    retention_days: PositiveFloat | None = None

    require_keys: bool = False
    max_upload_bytes: PositiveInt = 2 * 1024**3
    max_unfinished_jobs: PositiveInt = 2000
    requests_per_minute: PositiveInt = 12_000

    @model_validator(mode="after")
    def _share_cores(self) -> Self:
        if self.threads < 1:
            self.threads = max(1, _cores() // self.workers)
        return self

    def limit_threads(self) -> None:
        """Hold BLAS to the thread budget, here and in children. Call it before NumPy loads."""
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            os.environ[variable] = str(self.threads)

    def open_database(self, *, migrate: bool = False) -> "Database":
        from rotome.store.database import Database

        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        file = data_dir() / "rotome.sqlite"
        if not self.database_url and not file.exists():
            file.touch(mode=0o600)
        database = Database(self.database_url or file)
        if migrate:
            database.migrate()
        return database
