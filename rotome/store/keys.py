"""API keys. Only a key's SHA-256 is stored; with 256 random bits, a slow hash would add nothing."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, bindparam, insert, select, update

from rotome.errors import InputError, NotFoundError
from rotome.store.database import Database
from rotome.store.tables import Now, api_keys

_FIND = select(api_keys.c.id, api_keys.c.owner).where(
    api_keys.c.digest == bindparam("digest"), api_keys.c.revoked_at.is_(None)
)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create(database: Database, owner: str) -> str:
    """A new key. Keys of one owner see the same jobs and models."""
    if not owner.strip() or not owner.isprintable():
        raise InputError("Give the key's owner a name.")
    key_id = secrets.token_hex(4)
    key = f"rotome_{key_id}_{secrets.token_urlsafe(32)}"
    with database.write() as connection:
        connection.execute(
            insert(api_keys).values(id=key_id, digest=_digest(key), owner=owner, created_at=Now())
        )
    return key


def find(database: Database, key: str) -> Row[Any] | None:
    """The `id` and `owner` of a key that is in force."""
    return database.row(_FIND, {"digest": _digest(key)})


def every(database: Database) -> Sequence[Row[Any]]:
    shown = [column for column in api_keys.c if column.name != "digest"]
    return database.rows(select(*shown).order_by(api_keys.c.created_at))


def revoke(database: Database, key_id: str) -> None:
    statement = update(api_keys).where(api_keys.c.id == key_id, api_keys.c.revoked_at.is_(None))
    if not database.rows(statement.values(revoked_at=Now()).returning(api_keys.c.id)):
        raise NotFoundError(f'No key in force has the id "{key_id}". See `rotome keys list`.')
