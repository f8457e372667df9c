from typing import Any

from fastapi import APIRouter, Request, Response

from app import examples
from app.access import Owner
from app.openapi import submission
from app.screen.schemas import ScreenRequest
from app.submissions import submit
from rotome.errors import InputError
from rotome.proteins.inputs import read_proteins
from rotome.proteins.screen import Keep, arrange
from rotome.store.jobs import Plan
from worker.kinds import screens
from worker.planning import Planner

router = APIRouter(tags=["predict"])


def _examples() -> dict[str, dict[str, Any]]:
    others = examples.proteins("CCNA2", "MDM2", "HBA", "HBB", "INS")
    return {
        "One bait against candidates": {"proteins": examples.proteins("CDK2"), "targets": others},
        "The best of all pairs": {"proteins": others, "top": 3},
    }


def _plan(fields: ScreenRequest, planner: Planner) -> Plan:
    entry = planner.model(fields.model, "pairs")
    baits, targets = fields.encodable(), None
    if fields.targets is not None:
        if fields.pssms:
            raise InputError(
                "Uploaded PSSMs are screened all against all: leave out targets, or list the"
                " pairs for /predict.",
                field="targets",
            )
        try:
            targets = read_proteins(fields.targets, on_invalid=fields.on_invalid)
        except InputError as error:
            error.field = "targets"
            raise
    baits.proteins, grid = arrange(baits.proteins, targets)
    return screens.plan(
        planner, entry, baits, grid, fields.only(Keep), fields.max_false_positive_rate
    )


@router.post(**submission("/screen", ScreenRequest, _examples))
async def screen(request: Request, owner: Owner) -> Response:
    """Score all pairs of `proteins`, or `proteins` against `targets`, and keep the best.

    The result lists them best first, and says how many chance alone would give.
    """
    return await submit(request, owner, ScreenRequest, _plan)
