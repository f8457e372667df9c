"""Screens: proteins become vectors, tiles of pairs are scored, and their best hits are merged."""

from dataclasses import asdict, replace

import numpy as np

from rotome.proteins.screen import HIT, Grid, Keep, Screen
from rotome.store import models, results
from rotome.store.jobs import Part, Plan
from rotome.store.queue import Output
from worker.kinds.pairs import gathered
from worker.parcels import pack
from worker.planning import Encodable, Planner, scored_by
from worker.work import Work

_SECONDS_A_PAIR = 3e-6
_ROWS_AT_ONCE = 200_000


def plan(
    planner: Planner,
    entry: models.Entry,
    encodable: Encodable,
    grid: Grid,
    keep: Keep,
    max_rate: float,
) -> Plan:
    Screen(planner.load(entry), grid, keep).check()
    source = entry.card["recipe"]["profile"]
    projecting = planner.encoding_parts("pairs.project", source, encodable)
    options = {
        "grid": asdict(grid),
        "keep": keep.model_dump(),
        "max_false_positive_rate": max_rate,
        "projected": len(projecting),
    }
    tiles = [
        Part("screens.score", len(rows) * len(columns) * _SECONDS_A_PAIR, {**options, "tile": tile})
        for tile, (rows, columns) in enumerate(grid.tiles)
    ]
    stages = [projecting, tiles, [Part("screens.merge", 0.1, options)]]
    summary = {
        "profile_release": planner.release(source, encodable),
        "skipped": encodable.proteins.skipped,
    }
    inputs = {"proteins": pack(replace(encodable.proteins, skipped=[], headers={}))}
    return scored_by(entry, Plan("screen", stages, inputs, summary))


def _screen(work: Work) -> Screen:
    return Screen(work.model(), Grid(**work.options["grid"]), Keep(**work.options["keep"]))


def score(work: Work) -> Output:
    tile = work.options["tile"]
    hits = _screen(work).score_tile(tile, gathered(work)[1], work.threads, work.progress)
    return Output(blobs={f"hits/{tile}": pack(hits.tobytes())})


def merge(work: Work) -> Output:
    screen = _screen(work)
    tiles = range(len(screen.grid.tiles))
    hits = screen.merge(np.frombuffer(work.blob(f"hits/{tile}"), HIT) for tile in tiles)
    output = Output(summary=screen.summary(hits))
    for start in range(0, len(hits) or 1, _ROWS_AT_ONCE):
        work.progress(start / (len(hits) or 1))
        some = hits[start : start + _ROWS_AT_ONCE]
        rows = screen.rows(some, *gathered(work), work.options["max_false_positive_rate"])
        output.blocks += results.blocks(rows, start)
    return output
