"""A job's result as a file or a picture."""

import json
import re
import zipfile
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any, Literal

import numpy as np
import polars as pl
from fastapi import Response
from fastapi.responses import StreamingResponse

from app.jobs.views import REPORT_KINDS
from rotome.errors import InputError, NotFoundError, listing
from rotome.formats.rows import write_rows
from rotome.proteins.weights import LANGUAGE_MODELS
from rotome.store import blobs, jobs, results
from rotome.store.database import Database
from worker.parcels import unpack
from worker.work import DRAWING_DATA, PROTEIN_NAMES

Format = Literal["csv", "tsv", "parquet", "sif", "pssm", "html"]
PictureFormat = Literal["svg", "png"]

MEDIA_TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "parquet": "application/vnd.apache.parquet",
    "sif": "text/plain",
    "pssm": "application/zip",
    "html": "text/html",
}
PICTURE_TYPES = {"svg": "image/svg+xml", "png": "image/png"}

# Reports and pictures hold users' text, so the browser is told to run and fetch nothing in them.
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


def _drawing_data(database: Database, job: jobs.Job) -> Any:
    return json.loads(blobs.read(database, job.id, DRAWING_DATA))


def download(database: Database, job: jobs.Job, format: Format) -> Response:
    is_report = job.kind in REPORT_KINDS
    if is_report != (format == "html"):
        formats = "json or html" if is_report else "json, csv, tsv or parquet"
        raise InputError(f"This job's result comes as {formats}.", field="format")
    if format == "html":
        from rotome.evaluation.page import html_report

        return Response(html_report(_drawing_data(database, job)), 200, _INERT, MEDIA_TYPES[format])
    frames = results.read(database, job.id, 0, job.total)
    if format == "pssm":
        if job.summary.get("profile_source") in (None, *LANGUAGE_MODELS):
            raise InputError(
                "Only a features job with `profile` search or psiblast has PSI-BLAST matrices.",
                field="format",
            )
        chunks = _pssm_zip(row for frame in frames for row in frame.iter_rows(named=True))
    elif format == "sif":
        if job.kind == "features" or "profile_release" not in job.summary:
            raise InputError("Only scored pairs of proteins make a network.", field="format")
        chunks = (_edges(frame, everything=job.kind == "screen") for frame in frames)
    else:
        chunks = write_rows(frames, format)
    name = f"rotome-{job.id[:8]}.{'zip' if format == 'pssm' else format}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks, headers=headers, media_type=MEDIA_TYPES[format])


def _edges(frame: pl.DataFrame, *, everything: bool) -> bytes:
    """Cytoscape's SIF. A tab between fields lets names hold spaces."""
    ends = frame.filter(pl.col("interacts") | everything).select(
        pl.col("a", "b").str.replace_all(r"\s", " ")
    )
    lines = ends.select("a", pl.lit("pp"), "b")
    return lines.write_csv(separator="\t", include_header=False, quote_style="never").encode()


def _pssm_zip(rows: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    from rotome.formats.pssm import write_pssm

    with TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            taken: set[str] = set()
            for row in rows:
                stem = re.sub(r"[^\w.-]|^\.", "_", row["protein"], flags=re.ASCII)[:150]
                if stem.lower() in taken:
                    stem += f"~{len(taken)}"
                taken.add(stem.lower())
                text = write_pssm(row["sequence"], np.array(row["profile"]))
                archive.writestr(f"{stem}.pssm", text)
        file.seek(0)
        yield from iter(lambda: file.read(1024**2), b"")


def picture(database: Database, job: jobs.Job, name: str, format: PictureFormat) -> Response:
    if job.kind in REPORT_KINDS:
        from rotome.evaluation.plots import plot

        content = plot(_drawing_data(database, job), name, format)
    elif "profile_source" in job.summary:
        content = _heat_map(database, job, name, format)
    else:
        raise NotFoundError("This job has no plots. Reports and protein profiles do.")
    return Response(content, 200, _INERT, PICTURE_TYPES[format])


def _heat_map(database: Database, job: jobs.Job, name: str, format: PictureFormat) -> bytes:
    from rotome.proteins.heatmap import heat_map

    names = unpack(blobs.read(database, job.id, PROTEIN_NAMES))
    if name not in names:
        raise NotFoundError(f"A heat map goes by its protein's name: {listing(names)}.")
    at = names.index(name)
    row = next(results.read(database, job.id, at, at + 1)).row(0, named=True)
    return heat_map(name, row["sequence"], np.array(row["profile"]), format)
