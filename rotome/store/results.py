"""Result rows, stored as blocks of Arrow data so that any page is a short read."""

import io
from collections.abc import Iterator
from typing import Any

import polars as pl
from sqlalchemy import bindparam, select

from rotome.errors import NotFoundError
from rotome.store.database import Database
from rotome.store.tables import result_blocks

_BLOCK_BYTES = 2 * 1024**2
_NEXT_BLOCK = (
    select(result_blocks.c.first_row, result_blocks.c.end_row, result_blocks.c.data)
    .where(result_blocks.c.job_id == bindparam("job"), result_blocks.c.end_row > bindparam("row"))
    .order_by(result_blocks.c.end_row)
    .limit(1)
)


def frame_bytes(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer, compression="zstd" if frame.height > 100 else "uncompressed")
    return buffer.getvalue()


def bytes_frame(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(data)


def blocks(frame: pl.DataFrame, first_row: int) -> list[dict[str, Any]]:
    """The table rows that store `frame`. An empty frame is stored too, for its column names."""
    step = max(1, int(frame.height * _BLOCK_BYTES // max(frame.estimated_size(), 1)))
    return [
        {
            "first_row": first_row + start,
            "end_row": first_row + min(start + step, frame.height),
            "data": frame_bytes(frame.slice(start, step)),
        }
        for start in range(0, frame.height or 1, step)
    ]


def read(database: Database, job_id: str, start: int, stop: int) -> Iterator[pl.DataFrame]:
    """Rows `start` to `stop`, which is at most the job's total, one block in memory at a time."""
    while True:
        block = database.row(_NEXT_BLOCK, {"job": job_id, "row": min(start, stop - 1)})
        if block is None:
            raise NotFoundError("The job was deleted while its result was being read.")
        yield bytes_frame(block.data).slice(start - block.first_row, stop - start)
        start = block.end_row
        if start >= stop:
            return
