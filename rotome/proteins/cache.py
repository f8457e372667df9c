"""Encodings kept by sequence and source, so that a protein is encoded once."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np
import platformdirs
import safetensors.numpy

from rotome.arrays import Arrays
from rotome.progress import Progress, silent, span
from rotome.proteins.profiles import Encoding, ProfileSource

_BATCH_PROTEINS = 1024
_BATCH_RESIDUES = 1_000_000
_SAVE_EVERY = 64


class FeatureCache(Protocol):
    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The entries that exist."""

    def put(self, entries: dict[str, bytes]) -> None:
        """Store entries. Some may be there already."""


class FolderCache:
    """A file for each entry, for model builds and benchmarks. Processes may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        root = os.environ.get("ROTOME_CACHE_DIR") or platformdirs.user_cache_dir("rotome")
        self.folder = folder or Path(root, "encodings")

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        found = {}
        for key in keys:
            with suppress(FileNotFoundError):
                found[key] = (self.folder / key[:2] / key).read_bytes()
        return found

    def put(self, entries: dict[str, bytes]) -> None:
        for key, data in entries.items():
            shelf = self.folder / key[:2]
            shelf.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=shelf, delete=False) as file:
                file.write(data)
            Path(file.name).replace(shelf / key)


def cache_key(fingerprint: str, sequence: str) -> str:
    """64 hexadecimal digits."""
    return hashlib.sha256(f"{fingerprint}\n{sequence}".encode()).hexdigest()


def to_bytes(encoding: Encoding) -> bytes:
    """Half precision, which holds a PSSM's integers and a language model's values exactly."""
    arrays: Arrays = {"profile": np.ascontiguousarray(encoding.profile, np.float16)}
    if encoding.embedding is not None:
        arrays["embedding"] = np.ascontiguousarray(encoding.embedding, np.float16)
    if encoding.notes:
        arrays["notes"] = np.frombuffer(json.dumps(encoding.notes).encode(), np.uint8)
    return safetensors.numpy.save(arrays)


def from_bytes(data: bytes) -> Encoding:
    arrays = safetensors.numpy.load(data)
    return Encoding(
        arrays["profile"].astype(np.float32),
        arrays["embedding"].astype(np.float32) if "embedding" in arrays else None,
        tuple(json.loads(arrays["notes"].tobytes())) if "notes" in arrays else (),
    )


def cached_encodings(
    source: ProfileSource,
    sequences: Sequence[str],
    cache: FeatureCache,
    progress: Progress = silent,
) -> Iterator[Encoding]:
    """Encodings in input order, the same to the bit whether or not they were in the cache."""
    fingerprint = source.fingerprint
    total, done = sum(map(len, sequences)), 0
    for batch, residues in _batches(sequences):
        step = span(progress, done / total, (done + residues) / total)
        keys = [cache_key(fingerprint, sequence) for sequence in batch]
        by_key = dict(zip(keys, batch, strict=True))
        found = cache.get(list(by_key))
        missing = {key: sequence for key, sequence in by_key.items() if key not in found}
        if missing:
            fresh = {}
            encodings = source.encode(list(missing.values()), step)
            for key, encoding in zip(missing, encodings, strict=True):
                found[key] = fresh[key] = to_bytes(encoding)
                if len(fresh) == _SAVE_EVERY or len(found) == len(by_key):
                    cache.put(fresh)
                    fresh = {}
        step(1.0)
        done += residues
        yield from (from_bytes(found[key]) for key in keys)


def _batches(sequences: Sequence[str]) -> Iterator[tuple[Sequence[str], int]]:
    start, residues = 0, 0
    for end, sequence in enumerate(sequences, start=1):
        residues += len(sequence)
        if end - start == _BATCH_PROTEINS or residues >= _BATCH_RESIDUES or end == len(sequences):
            yield sequences[start:end], residues
            start, residues = end, 0
