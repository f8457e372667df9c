"""What a step is given: its part's input, and the means to read the rest of its job."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from rotome.proteins.cache import cached_encodings
from rotome.proteins.profiles import Encoding, ProfileSource, SourceName
from rotome.proteins.sources import open_source
from rotome.store import blobs
from rotome.store.database import Database
from rotome.store.features import SqlCache
from rotome.store.queue import Claim
from worker import loading
from worker.offers import tag
from worker.parcels import unpack

REPORT = f"{blobs.KEPT}report"
DRAWING_DATA = f"{blobs.KEPT}drawing"
PROTEIN_NAMES = f"{blobs.KEPT}proteins"

T = TypeVar("T")


class Interrupted(Exception):
    """The job was cancelled, the lease has passed on, or the worker is shutting down."""


@lru_cache(maxsize=4)
def _source(name: SourceName, needs: str, threads: int) -> ProfileSource:
    source = open_source(name, threads)
    if tag(name, source.fingerprint) != needs:  # The database was rebuilt since the claim.
        raise Interrupted
    return source


@dataclass(eq=False)
class Work:
    part: Claim
    database: Database
    threads: int
    counts: Counter[tuple[str, str]]
    stopping: Callable[[], bool]
    memory: dict[str, Any]
    """Outlives the part, for as long as the worker goes on with the same job."""
    done: float = 0.0
    lost: bool = False

    @property
    def options(self) -> dict[str, Any]:
        return self.part.options

    @cached_property
    def data(self) -> Any:
        return unpack(self.part.data)

    def progress(self, fraction: float) -> None:
        self.done = float(fraction)
        if self.lost or self.stopping():
            raise Interrupted

    def blob(self, name: str) -> Any:
        return unpack(blobs.read(self.database, self.part.job_id, name))

    def kept(self, name: str, make: Callable[[], T]) -> T:
        """Something that each part of the job needs, made once for a run of them."""
        if name not in self.memory:
            self.memory[name] = make()
        return self.memory[name]

    def model(self) -> Any:
        owner, name, checksum = (self.options[key] for key in ("owner", "model", "model_checksum"))
        return loading.load(self.database, owner, name, checksum)

    def cache(self, level: str) -> SqlCache:
        return SqlCache(self.database, self.counts, level)

    def encodings(self, sequences: Sequence[str] = ()) -> Iterator[Encoding]:
        """Of the proteins of a part from `Planner.encoding_parts`, or only of these `sequences`.

        Users' own profiles never enter the cache.
        """
        if self.data["supplied"]:
            return iter(self.data["supplied"])
        source = _source(self.options["source"], self.part.needs, self.threads)
        wanted = sequences or self.data["sequences"]
        return cached_encodings(source, wanted, self.cache("profile"), self.progress)
