"""Classifying expression samples. It is one part, since the guards judge a file as a whole."""

from typing import Any

from rotome.expression.samples import Samples
from rotome.store import models, results
from rotome.store.jobs import Part, Plan
from rotome.store.queue import Output
from worker.parcels import pack
from worker.planning import scored_by
from worker.work import Work

_SECONDS_A_SAMPLE = 1e-3


def plan(
    entry: models.Entry, samples: Samples, annotation: dict[str, str] | None, **options: Any
) -> Plan:
    part = Part("samples.classify", len(samples.ids) * _SECONDS_A_SAMPLE, options)
    inputs = {"samples": pack([samples, annotation])}
    return scored_by(entry, Plan("predict", [[part]], inputs, {"notes": samples.notes}))


def classify(work: Work) -> Output:
    samples, annotation = work.blob("samples")
    rows = work.model().predict(
        samples,
        explain=work.options["explain"],
        annotation=annotation,
        guards=work.options["guards"],
    )
    return Output(results.blocks(rows, 0))
