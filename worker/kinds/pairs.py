"""Scoring listed pairs: proteins become vectors in one stage, and pairs are scored in the next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rotome.arrays import FloatArray
from rotome.proteins.cache import cache_key
from rotome.proteins.pairs import Pairs, Proteins
from rotome.proteins.profiles import Encoding
from rotome.store import models, results
from rotome.store.jobs import QUICK_SECONDS, Part, Plan
from rotome.store.queue import Output
from worker.parcels import pack, unpack
from worker.planning import Encodable, Planner, scored_by
from worker.work import Work

_SECONDS_A_PAIR = 1e-5
_PART_PAIRS = 50_000

Notes = dict[int, list[str]]


def plan(
    planner: Planner, entry: models.Entry, pairs: Pairs, encodable: Encodable, max_rate: float
) -> Plan:
    source = entry.card["recipe"]["profile"]
    summary = {
        "profile_release": planner.release(source, encodable),
        "notes": pairs.notes,
        "skipped": pairs.proteins.skipped + pairs.skipped,
    }
    options = {"max_false_positive_rate": max_rate}
    proteins = replace(pairs.proteins, skipped=[], headers={})
    table = pairs.table
    first, *others = projecting = planner.encoding_parts("pairs.project", source, encodable)
    seconds = first.seconds + table.height * _SECONDS_A_PAIR
    if not others and seconds <= QUICK_SECONDS:
        data = pack({**unpack(first.data), "pairs": Pairs(proteins, table)})
        whole = Part("pairs.project_and_score", seconds, first.options | options, data, first.needs)
        return scored_by(entry, Plan("predict", [[whole]], summary=summary))
    options["projected"] = len(projecting)
    slices = {start: table.slice(start, _PART_PAIRS) for start in range(0, len(table), _PART_PAIRS)}
    scoring = [
        Part("pairs.score", len(rows) * _SECONDS_A_PAIR, {**options, "start": start}, pack(rows))
        for start, rows in slices.items()
    ]
    inputs = {"proteins": pack(proteins)}
    return scored_by(entry, Plan("predict", [projecting, scoring], inputs, summary))


def _vectors(model: Any, encodings: Iterator[Encoding]) -> list[tuple[bytes, Sequence[str]]]:
    """Each protein's vector, with its encoding's notes."""
    notes: list[Sequence[str]] = []

    def noted() -> Iterator[Encoding]:
        for encoding in encodings:
            notes.append(encoding.notes)
            yield encoding

    vectors = model.project(model.recipe.summarise(noted()))
    return [(vector.tobytes(), own) for vector, own in zip(vectors, notes, strict=True)]


def _cached_vectors(work: Work) -> list[tuple[bytes, Sequence[str]]]:
    """Vectors are cached as profiles are: they are 30 times smaller, and ready to score."""
    maker, cache = f"{work.options['model_checksum']} {work.part.needs}", work.cache("vector")
    keys = [cache_key(maker, sequence) for sequence in work.data["sequences"]]
    found = cache.get(keys)
    missing = {k: s for k, s in zip(keys, work.data["sequences"], strict=True) if k not in found}
    if missing:
        made = _vectors(work.model(), work.encodings(list(missing.values())))
        cache.put(fresh := dict(zip(missing, map(pack, made), strict=True)))
        found |= fresh
    return [unpack(found[key]) for key in keys]


def _projected(work: Work) -> tuple[FloatArray, Notes]:
    rows = (
        _vectors(work.model(), work.encodings()) if work.data["supplied"] else _cached_vectors(work)
    )
    vectors = np.frombuffer(bytearray().join(vector for vector, _ in rows), np.float32)
    notes = {at: list(own) for at, (_, own) in enumerate(rows, work.options["start"]) if own}
    return vectors.reshape(len(rows), -1), notes


def _with_notes(proteins: Proteins, notes: Notes) -> Proteins:
    for position, own in notes.items():
        proteins.notes.setdefault(position, []).extend(own)
    return proteins


def gathered(work: Work) -> tuple[Proteins, FloatArray]:
    """The job's proteins and their vectors, from all its `project` parts."""

    def gather() -> tuple[Proteins, FloatArray]:
        pieces = [work.blob(f"vectors/{number}") for number in range(work.options["projected"])]
        notes = {position: own for _, piece in pieces for position, own in piece.items()}
        vectors = np.concatenate([piece for piece, _ in pieces])
        return _with_notes(work.blob("proteins"), notes), vectors

    return work.kept("vectors", gather)


def _scored(
    work: Work, proteins: Proteins, table: pl.DataFrame, vectors: FloatArray
) -> pl.DataFrame:
    max_rate = work.options["max_false_positive_rate"]
    return work.model().predict(Pairs(proteins, table), vectors, max_rate)


def project(work: Work) -> Output:
    return Output(blobs={f"vectors/{work.options['number']}": pack(_projected(work))})


def score(work: Work) -> Output:
    proteins, vectors = gathered(work)
    return Output(
        results.blocks(_scored(work, proteins, work.data, vectors), work.options["start"])
    )


def project_and_score(work: Work) -> Output:
    vectors, notes = _projected(work)
    pairs = work.data["pairs"]
    rows = _scored(work, _with_notes(pairs.proteins, notes), pairs.table, vectors)
    return Output(results.blocks(rows, 0))
