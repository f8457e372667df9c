"""Stored model files as models, kept loaded by checksum."""

import threading
from typing import Any

from cachetools import LRUCache, cached

from rotome.errors import InputError
from rotome.model_file import ModelFile
from rotome.store import models
from rotome.store.database import Database


def from_file(file: ModelFile) -> Any:
    """A `PairModel` or an `ExpressionModel`. Every array of the file is checked."""
    # Imported on use: a server that only passes pairs on to workers never loads the kernels.
    match file.card.get("kind"):
        case "pairs":
            from rotome.proteins.model import PairModel

            return PairModel.from_file(file)
        case "expression":
            from rotome.expression.model import ExpressionModel

            return ExpressionModel.from_file(file)
    raise InputError("The model file is damaged: its card names no known kind of model.")


@cached(LRUCache(8), key=lambda _database, _owner, _name, checksum: checksum, lock=threading.Lock())
def load(database: Database, owner: str, name: str, checksum: str) -> Any:
    return from_file(ModelFile.from_bytes(models.read(database, owner, name, checksum)))
