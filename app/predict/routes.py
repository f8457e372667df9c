from typing import Any

from fastapi import APIRouter, Request, Response

from app import examples
from app.access import Owner
from app.openapi import submission
from app.predict.schemas import PredictRequest
from app.submissions import submit
from rotome.errors import InputError
from rotome.expression.inputs import read_annotation
from rotome.store.jobs import Plan
from worker.kinds import pairs, samples
from worker.planning import Planner

router = APIRouter(tags=["predict"])


def _examples() -> dict[str, dict[str, Any]]:
    a, b = examples.proteins("CDK2", "CCNA2").values()
    return {
        "Pairs by name": {
            "proteins": examples.proteins("P53", "MDM2", "INS"),
            "pairs": [{"a": "P53", "b": "MDM2"}, {"a": "P53", "b": "INS"}],
        },
        "A pair of sequences": {"pairs": [{"a": a, "b": b}]},
        "A simulated expression sample": {
            "model": "leukemia",
            "explain": 3,
            "samples": [examples.leukemia_sample()],
        },
    }


def _plan(fields: PredictRequest, planner: Planner) -> Plan:
    if not fields.holds_samples(("pairs", "proteins", "pssms")):
        entry = planner.model(fields.model or "human", "pairs")
        return pairs.plan(planner, entry, *fields.read_pairs(), fields.max_false_positive_rate)
    if fields.model is None:
        raise InputError(
            'Expression samples need a "model", such as "leukemia". GET /models lists them.',
            field="model",
        )
    entry = planner.model(fields.model, "expression")
    model = planner.load(entry)
    given = fields.read_samples(model.genes)
    annotation = read_annotation(fields.annotation) if fields.annotation else None
    admitted = model.admit(given, annotation=annotation, guards=fields.guards)
    return samples.plan(entry, admitted, given.notes, fields.explain)


@router.post(**submission("/predict", PredictRequest, _examples))
async def predict(request: Request, owner: Owner) -> Response:
    """Score protein pairs, or classify expression samples. Rows keep the order of the input."""
    return await submit(request, owner, PredictRequest, _plan)
