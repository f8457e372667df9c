"""Stored model files as models, kept loaded by checksum."""

import threading
from typing import Any

from cachetools import LRUCache, cached

from rotome.loading import from_file
from rotome.model_file import ModelFile
from rotome.store import models
from rotome.store.database import Database


@cached(LRUCache(8), key=lambda _database, _owner, _name, checksum: checksum, lock=threading.Lock())
def load(database: Database, owner: str, name: str, checksum: str) -> Any:
    return from_file(ModelFile.from_bytes(models.read(database, owner, name, checksum)))
