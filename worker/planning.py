"""What the server consults to cut a request into parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rotome.errors import InputError, NotReadyError
from rotome.model_file import KINDS
from rotome.proteins.cache import cache_key
from rotome.proteins.pairs import Proteins
from rotome.proteins.profiles import Encoding
from rotome.proteins.weights import DEFAULT_SOURCE, LANGUAGE_MODELS, LARGE_SOURCE
from rotome.store import features, models
from rotome.store.database import Database
from rotome.store.jobs import QUICK_SECONDS, Part, Plan
from worker import loading
from worker.offers import Offer, Offers, tag
from worker.parcels import pack

SUPPLIED = "the uploaded matrices"

_SECONDS_A_RESIDUE = {DEFAULT_SOURCE: 1e-4, LARGE_SOURCE: 3e-4, "search": 1e-3, "psiblast": 1.5e-2}
_CACHED_SECONDS_A_RESIDUE = 1e-6
_PART_SECONDS = dict.fromkeys(LANGUAGE_MODELS, (1, 5)) | {"search": (10, 60), "psiblast": (1, 30)}
"""The least and the most. A search pays for starting MMseqs2 once a part."""
_PARTS_WANTED = 32


@dataclass
class Encodable:
    """Proteins, with their profiles if the user brought them."""

    proteins: Proteins
    supplied: list[Encoding] | None = None


@dataclass
class Planner:
    database: Database
    owner: str
    get_offers: Callable[[Sequence[str]], Offers]
    _offers: Offers = field(default_factory=dict)

    def offer(self, source: str) -> Offer:
        if source not in self._offers:
            self._offers[source] = self.get_offers([source])[source]
        offer = self._offers[source]
        if offer.remedy:
            raise NotReadyError(offer.remedy, field="model")
        return offer

    def needs(self, source: str) -> str:
        return tag(source, self.offer(source).fingerprint)

    def model(self, name: str, kind: str | None = None) -> models.Entry:
        entry = models.find(self.database, self.owner, name)
        if kind not in (None, entry.card["kind"]):
            raise InputError(
                f'The model "{name}" is for {KINDS[entry.card["kind"]]}, not {KINDS[str(kind)]}.'
                " GET /models says what each is for.",
                field="model",
            )
        return entry

    def load(self, entry: models.Entry) -> Any:
        return loading.load(self.database, self.owner, entry.name, entry.checksum)

    def release(self, source: str, encodable: Encodable) -> str | None:
        return SUPPLIED if encodable.supplied else self.offer(source).release

    def encoding_parts(
        self, step: str, source: str, encodable: Encodable, **options: Any
    ) -> list[Part]:
        """Parts that cover the proteins in order. Their step calls `Work.encodings`."""
        sequences, supplied = encodable.proteins.sequences, encodable.supplied
        if supplied and source in LANGUAGE_MODELS:
            raise InputError(
                "Uploaded PSSMs stand in for a search, but this recipe reads a language model."
                ' Choose a PSSM model, such as "human-pssm" or "yeast", or leave the PSSMs out.',
                field="pssms",
            )
        needs = "" if supplied else self.needs(source)
        costs = self._costs(source, sequences, known=bool(supplied))
        least, most = _PART_SECONDS[source]
        size = min(max(sum(costs) / _PARTS_WANTED, least), most)
        return [
            Part(
                step,
                sum(costs[rows]),
                {**options, "source": source, "number": number, "start": rows.start},
                pack({"sequences": sequences[rows], "supplied": supplied and supplied[rows]}),
                needs,
            )
            for number, rows in enumerate(_cut(costs, size))
        ]

    def _costs(self, source: str, sequences: Sequence[str], *, known: bool) -> list[float]:
        rate = _CACHED_SECONDS_A_RESIDUE if known else _SECONDS_A_RESIDUE[source]
        costs = [rate * len(sequence) for sequence in sequences]
        if known or sum(costs) <= QUICK_SECONDS / 2:
            return costs
        keys = [cache_key(str(self.offer(source).fingerprint), s) for s in sequences]
        held = features.held(self.database, keys)
        return [
            _CACHED_SECONDS_A_RESIDUE * len(sequence) if key in held else cost
            for sequence, key, cost in zip(sequences, keys, costs, strict=True)
        ]


def _cut(costs: Sequence[float], size: float) -> Iterator[slice]:
    start, total = 0, 0.0
    for end, cost in enumerate(costs, start=1):
        total += cost
        if total >= size or end == len(costs):
            yield slice(start, end)
            start, total = end, 0.0


def scored_by(entry: models.Entry, plan: Plan) -> Plan:
    """The plan, with the model named to each of its parts and in its result."""
    named = {"model": entry.name, "model_checksum": entry.checksum}
    for stage in plan.stages:
        for part in stage:
            part.options |= named
    return replace(
        plan, model=entry.name, model_checksum=entry.checksum, summary=named | plan.summary
    )
