from typing import Any

from fastapi import APIRouter, Request, Response

from app import examples
from app.access import Owner
from app.features.schemas import FeaturesRequest
from app.openapi import submission
from app.submissions import submit
from rotome.errors import InputError
from rotome.evaluation.options import StudyOptions
from rotome.proteins.weights import DEFAULT_SOURCE, LARGE_SOURCE
from rotome.store.jobs import Plan
from worker.kinds import features
from worker.planning import Planner

router = APIRouter(tags=["predict"])

_AXES_OF = {DEFAULT_SOURCE: "human", LARGE_SOURCE: "human-large"}
"""The shipped model whose 2DPCA axes describe a source's profiles."""


def _examples() -> dict[str, dict[str, Any]]:
    return {
        "A protein's profile": {"proteins": examples.proteins("INS")},
        "Genes selected from simulated samples": {
            "samples": examples.labelled_samples(),
            "recipe": "paper",
        },
    }


def _plan_genes(fields: FeaturesRequest, planner: Planner) -> Plan:
    from rotome.evaluation.candidates import candidates
    from rotome.expression.training_set import check_training_set

    if fields.model and fields.recipe:
        raise InputError('Send "model" or "recipe", not both.', field="recipe")
    stored = planner.model(fields.model, "expression").card["recipe"] if fields.model else None
    recipe = candidates("expression", StudyOptions(recipe=stored or fields.recipe))[0].recipe
    samples = fields.read_labelled()
    check_training_set(samples, recipe)
    return features.plan_genes(samples, recipe)


def _plan(fields: FeaturesRequest, planner: Planner) -> Plan:
    if fields.holds_samples(("proteins", "pssms")):
        return _plan_genes(fields, planner)
    if fields.recipe:
        raise InputError('For proteins, choose with "profile" and "descriptor".', field="recipe")
    source: str = fields.profile or ("search" if fields.pssms else DEFAULT_SOURCE)
    descriptor, entry = fields.descriptor or "matrix", None
    if fields.model:
        entry = planner.model(fields.model, "pairs")
        recipe = entry.card["recipe"]
        for name in ("profile", "descriptor"):
            if getattr(fields, name) not in (None, recipe[name]):
                raise InputError(f'The model\'s {name} is "{recipe[name]}".', field=name)
        source, descriptor = recipe["profile"], recipe["descriptor"]
    elif descriptor == "2dpca":
        entry = planner.model(_AXES_OF.get(source, "human-pssm"))
    return features.plan_proteins(planner, fields.encodable(), source, descriptor, entry)


@router.post(**submission("/features", FeaturesRequest, _examples))
async def compute_features(request: Request, owner: Owner) -> Response:
    """Profiles and descriptors of `proteins`, or the genes selected from labelled `expression`.

    A profile has a row for each residue, and columns in the order ARNDCQEGHILKMFPSTWYV.
    """
    return await submit(request, owner, FeaturesRequest, _plan)
