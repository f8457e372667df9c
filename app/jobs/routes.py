from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.access import Owner
from app.jobs import downloads, views
from app.jobs.schemas import JobList, JobView, JobWithResult, Page, Report
from app.openapi import PREFER
from app.service import service_of
from rotome.errors import ConflictError, InputError
from rotome.store import jobs

router = APIRouter(prefix="/jobs", tags=["jobs"])

Position = Annotated[int, Query(ge=0, lt=2**62)]


@router.get("")
def list_jobs(
    request: Request,
    owner: Owner,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    before: Position = 2**62 - 1,
) -> JobList:
    """Your jobs, newest first."""
    found = jobs.latest(service_of(request).database, owner, before, limit + 1)
    following = None
    if len(found) > limit:
        following = f"{request.base_url}jobs?limit={limit}&before={found[limit - 1].serial}"
    return JobList(items=[JobView.model_validate(job) for job in found[:limit]], next=following)


@router.get("/{job_id}", response_model=JobWithResult, openapi_extra={"parameters": [PREFER]})
async def get_job(request: Request, owner: Owner, job_id: str) -> Response:
    """A job's status and progress."""
    service = service_of(request)
    with service.watch(job_id) as ended:
        job = await run_in_threadpool(jobs.get, service.database, owner, job_id)
        _, view = await views.awaited(request, job, ended)
    return views.json_response(view)


@router.get(
    "/{job_id}/result",
    response_model=Page | Report,
    responses={200: {"content": {media: {} for media in downloads.MEDIA_TYPES.values()}}},
)
def get_result(
    request: Request,
    owner: Owner,
    job_id: str,
    format: Literal["json"] | downloads.Format = "json",
    offset: Position = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = views.PAGE_ROWS,
    sort: Annotated[str, Query(description="A column, or `-column` for descending.")] = "",
) -> Response:
    """A page of rows, or a report.

    `csv`, `tsv` and `parquet` stream every row. `sif` is a network for Cytoscape: a screen's
    hits, or the listed pairs that interact. `pssm` is a zip of PSI-BLAST ASCII files, for a
    features job. `html` is a report with its plots, in one file.
    """
    job = views.succeeded(request, owner, job_id)
    if sort and (format != "json" or job.kind in views.REPORT_KINDS):
        raise InputError("Only pages of rows can be sorted, not files or reports.", field="sort")
    if format == "json":
        return views.json_response(views.result_json(request, job, offset, limit, sort))
    return downloads.download(service_of(request).database, job, format)


@router.get(
    "/{job_id}/plots/{name:path}",
    response_class=Response,
    responses={200: {"content": {media: {} for media in downloads.PICTURE_TYPES.values()}}},
)
def get_plot(
    request: Request, owner: Owner, job_id: str, name: str, format: downloads.PictureFormat = "svg"
) -> Response:
    """One of a report's `plots`, or the heat map of a protein in a features job.

    The name may end in `.svg` or `.png`, in place of `format`.
    """
    job = views.succeeded(request, owner, job_id)
    if name.endswith((".svg", ".png")):
        name, format = name[:-4], "svg" if name.endswith(".svg") else "png"
    return downloads.picture(service_of(request).database, job, name, format)


@router.post("/{job_id}/cancel")
def cancel_job(request: Request, owner: Owner, job_id: str) -> JobView:
    """Stop a queued or running job."""
    service = service_of(request)
    jobs.cancel(service.database, jobs.get(service.database, owner, job_id).id)
    job = jobs.get(service.database, owner, job_id)
    if job.status != "cancelled":
        raise ConflictError(f"The job has already {job.status}. DELETE removes it.")
    service.dispatcher.ended(job_id)
    return JobView.model_validate(job)


@router.delete("/{job_id}", status_code=204)
def delete_job(request: Request, owner: Owner, job_id: str) -> None:
    """Remove a job with its data, and stop it if it is running. A model that it trained stays."""
    service = service_of(request)
    jobs.remove(service.database, jobs.get(service.database, owner, job_id).id)
    service.dispatcher.ended(job_id)
