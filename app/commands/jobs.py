"""`rotome jobs`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from app.commands import output as results
from app.commands.connecting import Url, connected, runs_alone

commands = typer.Typer()

JobId = Annotated[str, typer.Argument(metavar="ID", help="From `rotome jobs`.")]
Limit = Annotated[int, typer.Option(min=1, help="How many to list.")]
_LISTED = 20


@commands.callback(invoke_without_command=True)
def jobs(context: typer.Context, limit: Limit = _LISTED, url: Url = None) -> None:
    """List your jobs, or fetch their results, cancel and delete them."""
    if runs_alone(context, url):
        list_jobs(limit, url)


@commands.command("list")
def list_jobs(limit: Limit = _LISTED, url: Url = None) -> None:
    """List your jobs, newest first, as `rotome jobs` alone does."""
    from datetime import datetime

    with connected(url) as client:
        found = list(islice(client.jobs(), limit))
    rows = []
    for job in found:
        created = datetime.fromisoformat(job.state["created_at"]).astimezone()
        rows.append((job.id, job.kind, job.status, f"{created:%Y-%m-%d %H:%M}", job.state["model"]))
    results.print_table(("id", "kind", "status", "created", "model"), rows)


@commands.command()
def show(job_id: JobId, url: Url = None) -> None:
    """Print a job's status, progress, times and error as JSON."""
    import json

    with connected(url) as client:
        print(json.dumps(client.job(job_id).state, indent=2))


@commands.command()
def result(
    job_id: JobId, output: results.Output = None, format: results.Format = None, url: Url = None
) -> None:
    """Give a job's result again, or wait for it. Ctrl-C does not cancel it."""
    with connected(url) as client:
        job = client.job(job_id)
        results.check(output or [], format, job.kind)
        results.deliver(job.result(), output or [], format)


@commands.command()
def plot(
    job_id: JobId,
    name: Annotated[str, typer.Argument(help="One of a report's `plots`, or a protein's name.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=".svg or .png")],
    url: Url = None,
) -> None:
    """Save a plot of a report, or the heat map of a protein in a features job."""
    with connected(url) as client:
        client.job(job_id).result().plot(name, output)


@commands.command()
def cancel(job_id: JobId, url: Url = None) -> None:
    """Stop a queued or running job."""
    with connected(url) as client:
        client.job(job_id).cancel()


@commands.command()
def delete(
    job_ids: Annotated[list[str], typer.Argument(metavar="ID...", help="From `rotome jobs`.")],
    url: Url = None,
) -> None:
    """Remove jobs with their results. Models that they trained stay."""
    with connected(url) as client:
        for job_id in job_ids:
            client.job(job_id).delete()
