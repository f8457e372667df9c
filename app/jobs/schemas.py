from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from app.problems import Problem


class Page(BaseModel):
    """Rows of a result. Other keys say what made them, and what was left out."""

    model_config = ConfigDict(extra="allow")

    items: list[dict[str, Any]]
    total: int
    next: str | None = Field(description="The address of the next page.")


class Report(BaseModel):
    """The result of training or evaluation."""

    model_config = ConfigDict(extra="allow")

    protocol: Any
    metrics: Any
    baseline: Any


class JobView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: Problem | None
    model: str | None = Field(description="The model that scores the job, or that it trains.")
    model_checksum: str | None = Field(description="The SHA-256 of that model's file.")


class JobWithResult(JobView):
    result: Page | Report | None = Field(
        None, description="The first page, if the request waited and the job succeeded."
    )


class JobList(BaseModel):
    items: list[JobView]
    next: str | None
