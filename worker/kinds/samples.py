"""Classifying expression samples that the server has admitted."""

from rotome.expression.samples import Admitted
from rotome.store import models, results
from rotome.store.jobs import Part, Plan
from rotome.store.queue import Output
from worker.parcels import pack
from worker.planning import scored_by
from worker.work import Work

_SECONDS_A_SAMPLE = 1e-3


def plan(entry: models.Entry, admitted: Admitted, notes: list[str], explain: int) -> Plan:
    part = Part("samples.classify", len(admitted.ids) * _SECONDS_A_SAMPLE, {"explain": explain})
    inputs = {"admitted": pack(admitted)}
    return scored_by(entry, Plan("predict", [[part]], inputs, {"notes": notes}))


def classify(work: Work) -> Output:
    rows = work.model().classify(work.blob("admitted"), work.options["explain"])
    return Output(results.blocks(rows, 0))
