from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from sqlalchemy import literal, select

import rotome
from app.access import Owner
from app.health.metrics import StoreMetrics
from app.service import service_of
from rotome.errors import UnavailableError

router = APIRouter(tags=["operation"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = rotome.__version__


class Readiness(Health):
    checks: dict[str, bool]


@router.get("/health")
async def health() -> Health:
    """The server is alive."""
    return Health()


@router.get("/ready")
def ready(request: Request) -> Readiness:
    """The database, the broker and a worker are there. If not, 503 names what is missing."""
    service = service_of(request)
    service.database.rows(select(literal(1)))
    checks = {"database": True, **service.dispatcher.checks()}
    if missing := [name for name, there in checks.items() if not there]:
        raise UnavailableError(f"Not answering: {', '.join(missing)}.")
    return Readiness(checks=checks)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request, _: Owner) -> Response:
    """Prometheus metrics for the whole installation, whichever server is asked."""
    text = generate_latest(StoreMetrics(service_of(request).database))
    return Response(text, media_type=CONTENT_TYPE_LATEST)
