"""Logs as one JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime

_FIELDS = ("job", "kind", "step", "seconds", "status")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in _FIELDS if hasattr(record, name)},
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text may quote a sequence or a value, so it is left out.
            frames = traceback.extract_tb(error.__traceback__)
            entry["exception"] = type(error).__name__
            entry["traceback"] = [f"{f.filename}:{f.lineno} {f.name}" for f in frames]
        return json.dumps(entry)


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("rotome").setLevel(logging.INFO)


log = logging.getLogger("rotome")
