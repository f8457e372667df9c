"""A job's large inputs and intermediate results, stored in chunks."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select

from rotome.errors import NotFoundError
from rotome.store.database import Database
from rotome.store.tables import blobs

KEPT = "result/"
"""Blobs with names that start so are part of the result. The rest go when the job ends."""

_CHUNK_BYTES = 8 * 1024**2
_DROP = delete(blobs).where(blobs.c.job_id == bindparam("job"), ~blobs.c.name.startswith(KEPT))


def write(connection: Connection, job_id: str, named: Mapping[str, bytes]) -> None:
    for name, data in named.items():
        for chunk, start in enumerate(range(0, len(data) or 1, _CHUNK_BYTES)):
            piece = data[start : start + _CHUNK_BYTES]
            connection.execute(
                insert(blobs), {"job_id": job_id, "name": name, "chunk": chunk, "data": piece}
            )


def read(database: Database, job_id: str, name: str) -> bytes:
    chunks = database.rows(
        select(blobs.c.data)
        .where(blobs.c.job_id == job_id, blobs.c.name == name)
        .order_by(blobs.c.chunk)
    )
    if not chunks:
        raise NotFoundError("The job has no such data.")
    return b"".join(chunk.data for chunk in chunks)


def drop_working_copies(connection: Connection, job_id: str) -> None:
    connection.execute(_DROP, {"job": job_id})
