from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response

from app import examples
from app.access import Owner
from app.openapi import submission
from app.studies.schemas import EvaluateRequest, LabelledFields, TrainRequest
from app.submissions import submit
from rotome.evaluation.options import EvaluateOptions, StudyOptions, TrainOptions
from rotome.store import models
from rotome.store.jobs import Plan
from worker.kinds import studies
from worker.planning import Planner

Options = TypeVar("Options", bound=StudyOptions)

router = APIRouter(tags=["train and evaluate"])


def _train_examples() -> dict[str, dict[str, Any]]:
    body = {"name": "simulated-example", "overwrite": True, "samples": examples.labelled_samples()}
    return {"Simulated expression samples": body}


def _evaluate_examples() -> dict[str, dict[str, Any]]:
    body = {"recipes": ["default", "tree"], "samples": examples.labelled_samples()}
    return {"Two recipes on simulated samples": body}


def _resampling(fields: LabelledFields, kind: type[Options]) -> Options:
    options = fields.only(kind)
    if fields.pssms and options.recipe is None:
        return options.model_copy(update={"recipe": "pssm"})
    return options


def _plan_training(fields: TrainRequest, planner: Planner) -> Plan:
    models.check_free(planner.database, planner.owner, fields.name, fields.overwrite)
    options = _resampling(fields, TrainOptions)
    return studies.plan(planner, *fields.read(), options, fields.name, fields.overwrite)


def _plan_evaluation(fields: EvaluateRequest, planner: Planner) -> Plan:
    if fields.model is None:
        return studies.plan(planner, *fields.read(), _resampling(fields, EvaluateOptions))
    entry = planner.model(fields.model, fields.kind)
    data = fields.read(planner.load(entry).genes if fields.kind == "expression" else None)
    return studies.plan_assessment(planner, entry, *data, fields.only(EvaluateOptions))


@router.post(**submission("/train", TrainRequest, _train_examples))
async def train(request: Request, owner: Owner) -> Response:
    """Train a model on labelled samples or pairs. The result is its report on held-out folds."""
    return await submit(request, owner, TrainRequest, _plan_training)


@router.post(**submission("/evaluate", EvaluateRequest, _evaluate_examples))
async def evaluate(request: Request, owner: Owner) -> Response:
    """Resample a recipe, compare several, or test a stored model, beside a trivial baseline."""
    return await submit(request, owner, EvaluateRequest, _plan_evaluation)
