"""The SQL schema. Times are seconds since 1970 by the database's clock, which all hosts share."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement


class Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM statement_timestamp()) AS DOUBLE PRECISION)"


def _job_id(**options: Any) -> Column[str]:
    return Column("job_id", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), **options)


# SQLite numbers rows by itself only in a column of exactly the type INTEGER.
_Serial = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("serial", _Serial, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("owner", String, nullable=False),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False),
    Column("progress", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("error", JSON(none_as_null=True)),
    Column("model", String),
    Column("model_checksum", String),
    Column("idempotency_key", String),
    Column("request_digest", String),
    Column("total", BigInteger, nullable=False),
    Column("summary", JSON, nullable=False),
    Index("jobs_by_owner", "owner", "serial"),
    Index("jobs_by_end", "finished_at", "owner"),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
)

# The queue. A job's parts are deleted when it ends, so the table stays small.
parts = Table(
    "parts",
    metadata,
    Column("id", _Serial, primary_key=True),
    _job_id(nullable=False),
    Column("stage", Integer, nullable=False),
    Column("status", String, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("needs", String, nullable=False),
    Column("step", String, nullable=False),
    Column("share", Double, nullable=False),
    Column("progress", Double, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("worker", String),
    Column("attempt", String(32)),
    Column("since", Double, nullable=False),
    Column("lease_until", Double),
    Column("options", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("parts_by_turn", "status", "rank", "id"),
    Index("parts_by_job", "job_id", "status", "stage"),
)

blobs = Table(
    "blobs",
    metadata,
    _job_id(primary_key=True),
    Column("name", String, primary_key=True),
    Column("chunk", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

result_blocks = Table(
    "result_blocks",
    metadata,
    _job_id(primary_key=True),
    Column("end_row", BigInteger, primary_key=True),
    Column("first_row", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("owner", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("checksum", String, nullable=False),
    Column("card", JSON, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

features = Table(
    "features",
    metadata,
    Column("key", String, primary_key=True),
    Column("used_at", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("features_by_use", "used_at", "size"),
)

nodes = Table(
    "nodes",
    metadata,
    Column("id", String, primary_key=True),
    Column("seen_at", Double, nullable=False),
    Column("sources", JSON, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("owner", String, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
)

counters = Table(
    "counters",
    metadata,
    Column("name", String, primary_key=True),
    Column("label", String, primary_key=True),
    Column("value", Double, nullable=False),
)
