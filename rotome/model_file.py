"""The model file: arrays and a JSON card in a safetensors container, never a pickle."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from rotome.arrays import Arrays
from rotome.errors import InputError

FORMAT_VERSION = 1
KINDS = {"pairs": "protein pairs", "expression": "expression samples"}
_HEADER = "rotome.json"

Recipe = TypeVar("Recipe", bound=BaseModel)


class _Header(BaseModel):
    format_version: int
    card: dict[str, Any] = {}
    names: dict[str, list[str]] = {}


@dataclass
class ModelFile:
    """A model as plain data. What the arrays mean is checked by the model that reads them."""

    card: dict[str, Any]
    """What `/models` shows: `kind`, `description`, `recipe`, `training_data`, `evaluation`."""
    arrays: Arrays
    names: dict[str, list[str]] = field(default_factory=dict)
    """Lists of text too long for the card, such as every gene of a platform."""

    def recipe(self, kind: str, schema: type[Recipe]) -> Recipe:
        """The card's recipe. Refuses a model of another kind."""
        if self.card.get("kind") != kind:
            raise InputError(f"This is not a model of {KINDS[kind]}.", field="model")
        try:
            return schema.model_validate(self.card.get("recipe"))
        except ValidationError as error:
            raise InputError("The model file is damaged: its recipe is malformed.") from error

    def to_bytes(self) -> bytes:
        header = {"format_version": FORMAT_VERSION, "card": self.card, "names": self.names}
        text = json.dumps(header, allow_nan=False).encode()
        arrays = {name: np.require(array, requirements="C") for name, array in self.arrays.items()}
        return safetensors.numpy.save({**arrays, _HEADER: np.frombuffer(text, np.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            arrays = safetensors.numpy.load(data)
            header = _Header.model_validate_json(arrays.pop(_HEADER).tobytes())
        except (safetensors.SafetensorError, ValidationError, KeyError) as error:
            raise InputError("This is not a Rotome model file, or it is cut short.") from error
        if header.format_version > FORMAT_VERSION:
            raise InputError(
                f"The model file has format version {header.format_version}, and this Rotome reads"
                f" up to {FORMAT_VERSION}. Upgrade Rotome."
            )
        return cls(header.card, arrays, header.names)


def nested(prefix: str, arrays: Arrays) -> Arrays:
    """A component's arrays, named for storage beside those of other components."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nested`."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def checked(arrays: Arrays, name: str, dtype: type, *shape: int | None) -> Any:
    """The named array of an untrusted file: of this type and shape (None: any length), finite."""
    array = arrays.get(name)
    if (
        array is None
        or array.dtype != dtype
        or array.ndim != len(shape)
        or any(want not in (None, have) for want, have in zip(shape, array.shape, strict=True))
        or not np.isfinite(array).all()
    ):
        raise InputError(f'The model file is damaged: its array "{name}" is missing or malformed.')
    return array


def text_digests(texts: Iterable[str]) -> NDArray[np.uint64]:
    """How a model file recognises its training rows: the first 64 bits of each text's SHA-256."""
    return np.frombuffer(b"".join(hashlib.sha256(t.encode()).digest()[:8] for t in texts), "<u8")
