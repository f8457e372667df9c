"""The data that a job's parts are given and pass on, as bytes. Never a pickle."""

from typing import Any

import msgpack
import numpy as np
import polars as pl

from rotome.expression.samples import Admitted, Samples
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.profiles import Encoding
from rotome.store.results import bytes_frame, frame_bytes

_TYPE = b"type"  # Users' own keys are text, so none can equal this one.
_RECORDS = {record.__name__: record for record in (Samples, Admitted, Pairs, Proteins, Encoding)}


def _plain(value: Any) -> dict[Any, Any]:
    if isinstance(value, np.ndarray):
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        return {_TYPE: "array", "dtype": value.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, pl.DataFrame):
        return {_TYPE: "frame", "data": frame_bytes(value)}
    return {_TYPE: type(value).__name__, **vars(value)}


def _restored(fields: dict[Any, Any]) -> Any:
    match fields.pop(_TYPE, None):
        case None:
            return fields
        case "array":
            return np.frombuffer(fields["data"], fields["dtype"]).reshape(fields["shape"])
        case "frame":
            return bytes_frame(fields["data"])
        case record:
            return _RECORDS[record](**fields)


def pack(value: Any) -> bytes:
    return msgpack.packb(value, default=_plain)


def unpack(data: bytes) -> Any:
    """Its arrays are read-only."""
    return msgpack.unpackb(data, object_hook=_restored, strict_map_key=False)
