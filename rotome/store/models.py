"""Model files by name: the shipped ones, which are read-only, and each owner's own."""

import hashlib
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select
from sqlalchemy.exc import IntegrityError

from rotome.errors import ConflictError, NotFoundError, TooLargeError, listing
from rotome.model_file import ModelFile
from rotome.paths import packaged
from rotome.store.database import Database
from rotome.store.tables import jobs, models

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_BYTES = 256 * 1024**2


@dataclass(frozen=True)
class Entry:
    name: str
    checksum: str
    card: dict[str, Any]
    shipped: bool = False


@dataclass(frozen=True)
class NewModel:
    name: str
    file: ModelFile
    overwrite: bool = False


@cache
def _shipped_names() -> list[str]:
    return sorted(path.stem for path in packaged("models").glob("*.safetensors"))


def _shipped_bytes(name: str) -> bytes:
    return (packaged("models") / f"{name}.safetensors").read_bytes()


@cache
def _shipped(name: str) -> Entry:
    data = _shipped_bytes(name)
    return Entry(name, hashlib.sha256(data).hexdigest(), ModelFile.from_bytes(data).card, True)


def _own(owner: Any, name: Any) -> Any:
    return (models.c.owner == owner) & (models.c.name == name)


_FIND = select(models.c.checksum, models.c.card).where(_own(bindparam("user"), bindparam("model")))


def every(database: Database, owner: str) -> list[Entry]:
    own = select(models.c.name, models.c.checksum, models.c.card).where(models.c.owner == owner)
    entries = {name: _shipped(name) for name in _shipped_names()}
    entries |= {
        row.name: Entry(row.name, row.checksum, row.card)
        for row in database.rows(own.order_by(models.c.name))
    }
    return list(entries.values())


def find(database: Database, owner: str, name: str) -> Entry:
    """The owner's model comes first, so a newly shipped model never hides one of its name."""
    if row := database.row(_FIND, {"user": owner, "model": name}):
        return Entry(name, *row)
    if name in _shipped_names():
        return _shipped(name)
    known = listing([entry.name for entry in every(database, owner)], most=20)
    raise NotFoundError(f'There is no model called "{name}". Choose: {known}.', field="model")


def read(database: Database, owner: str, name: str, checksum: str) -> bytes:
    """The model's file, provided that it is still the one with this checksum."""
    if name in _shipped_names() and _shipped(name).checksum == checksum:
        return _shipped_bytes(name)
    row = database.row(
        select(models.c.data).where(_own(owner, name), models.c.checksum == checksum)
    )
    if row is None:
        raise ConflictError(
            f'The model "{name}" was replaced or deleted after the request. Submit it again.'
        )
    return row.data


def _taken(name: str) -> ConflictError:
    return ConflictError(
        f'You already have a model called "{name}". Choose another name, or set overwrite=true.',
        field="name",
    )


def _read_only(name: str) -> ConflictError:
    return ConflictError(f'"{name}" is a shipped model, which is read-only.', field="name")


def check_free(database: Database, owner: str, name: str, overwrite: bool) -> None:
    """Refuse a name that would replace a model, or one in training, without the user's word."""
    if name in _shipped_names():
        raise _read_only(name)
    training = select(jobs.c.id).where(
        jobs.c.finished_at.is_(None),
        jobs.c.owner == owner,
        jobs.c.kind == "train",
        jobs.c.model == name,
    )
    if job := database.row(training):
        raise ConflictError(f'Job {job.id} is training a model called "{name}".', field="name")
    if not overwrite and database.row(select(models.c.name).where(_own(owner, name))):
        raise _taken(name)


def write(connection: Connection, owner: str, model: NewModel) -> str:
    """Store the model and return its checksum."""
    data = model.file.to_bytes()
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"The model is over {MAX_BYTES:,} bytes. Use fewer or smaller trees.")
    checksum = hashlib.sha256(data).hexdigest()
    if model.overwrite:
        connection.execute(delete(models).where(_own(owner, model.name)))
    row = {"owner": owner, "name": model.name, "checksum": checksum, "card": model.file.card}
    try:
        connection.execute(insert(models), {**row, "data": data})
    except IntegrityError as error:
        raise _taken(model.name) from error
    return checksum


def remove(database: Database, owner: str, name: str) -> None:
    if find(database, owner, name).shipped:
        raise _read_only(name)
    with database.write() as connection:
        connection.execute(delete(models).where(_own(owner, name)))
