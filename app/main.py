"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

import rotome
from app import problems
from app.access import RateLimit
from app.features.routes import router as features
from app.health.routes import router as health
from app.jobs.routes import router as jobs
from app.models.routes import router as models
from app.openapi import DESCRIPTION, complete_openapi
from app.page.routes import router as page
from app.predict.routes import router as predict
from app.screen.routes import router as screen
from app.service import Service
from app.studies.routes import router as studies


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def on_ended(job_id: str) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(service.on_ended, job_id)

        service.dispatcher.start(on_ended)
        yield
        service.dispatcher.stop()

    app = FastAPIOffline(
        title="Rotome",
        version=rotome.__version__,
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    app.state.rate_limit = RateLimit(service.settings.requests_per_minute)
    app.state.large_bodies = asyncio.Semaphore(2)
    problems.answer_with_problems(app)
    for router in (predict, screen, features, studies, jobs, models, health):
        app.include_router(router, responses=problems.RESPONSES)
    app.include_router(page)
    complete_openapi(app)
    return app
