"""The web page's files. They hold nobody's data, so they need no key."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from rotome.errors import NotFoundError
from rotome.evaluation.metrics import NAMES
from rotome.evaluation.plots import CAPTIONS
from rotome.paths import packaged

router = APIRouter(include_in_schema=False)

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:;"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    # Modules of two releases must not meet in one page.
    "Cache-Control": "no-cache",
}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


@cache
def _files() -> dict[str, Path]:
    folders = {"": Path(__file__).with_name("static"), "examples/": packaged("examples")}
    return {
        prefix + path.relative_to(folder).as_posix(): path
        for prefix, folder in folders.items()
        for path in folder.rglob("*")
        if path.is_file()
    }


@router.get("/")
def page() -> FileResponse:
    return page_file("index.html")


@router.get("/page/terms.json")
def report_terms() -> dict[str, dict[str, str]]:
    """The words of the downloadable report, so that the page uses the same ones."""
    return {"metrics": NAMES, "captions": CAPTIONS}


@router.get("/page/{name:path}")
def page_file(name: str) -> FileResponse:
    if (path := _files().get(name)) is None:
        raise NotFoundError("The page has no such file.")
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES.get(path.suffix, "text/plain"))
