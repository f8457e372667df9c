"""The OpenAPI document. Submissions read their own bodies, so their schemas are added here."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.bodies import FILE_FIELDS
from app.jobs.schemas import JobView, JobWithResult
from app.problems import Problem

DESCRIPTION = """
Predicts whether two proteins interact, and classifies gene-expression profiles.

Each POST makes a job. Poll `GET /jobs/{id}` and read `GET /jobs/{id}/result`, or send
`Prefer: wait=30` to get the result in the answer. Every POST takes JSON, or a multipart form with
the same field names and files in place of the lists.
"""

PREFER = {
    "name": "Prefer",
    "in": "header",
    "description": "`wait=N` waits up to N seconds (300 at most) for the job to end.",
    "schema": {"type": "string"},
    "example": "wait=60",
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any text. The same request with the same key returns the same job.",
    "schema": {"type": "string"},
}
_FILE = {"type": "string", "format": "binary"}
_REFERENCE = "#/components/schemas/{model}"

Examples = Callable[[], dict[str, dict[str, Any]]]
"""Gives request bodies by their titles. It is called when the document is first asked for."""

_submissions: dict[str, tuple[type[BaseModel], Examples]] = {}


def submission(path: str, schema: type[BaseModel], examples: Examples) -> dict[str, Any]:
    """The arguments of `router.post` for a route that makes a job."""
    _submissions[path] = schema, examples
    return {
        "path": path,
        "status_code": 202,
        "response_model": JobView,
        "response_description": "The job was accepted. `Location` is its address.",
        "responses": {200: {"model": JobWithResult, "description": "The job ended in time."}},
        "openapi_extra": {"parameters": [PREFER, _IDEMPOTENCY_KEY]},
    }


def _form_field(name: str, field: dict[str, Any]) -> dict[str, Any]:
    plain = next((o for o in field.get("anyOf", []) if o.get("type") != "null"), field)
    if name in FILE_FIELDS:
        plain = {"type": "array", "items": _FILE, "example": []} if name == "pssms" else _FILE
    elif "default" not in field or field["default"] is None:
        # Else the page would fill the field with a made-up value, and send it.
        plain = {"type": "string", "example": ""}
    return {**plain, "description": field.get("description", "")}


def _request_body(name: str, schema: dict[str, Any], examples: Examples) -> dict[str, Any]:
    form = {
        "type": "object",
        "properties": {key: _form_field(key, field) for key, field in schema["properties"].items()},
        "required": schema.get("required", []),
    }
    as_json = {
        "schema": {"$ref": _REFERENCE.format(model=name)},
        "examples": {title: {"value": body} for title, body in examples().items()},
    }
    content = {"application/json": as_json, "multipart/form-data": {"schema": form}}
    return {"required": True, "content": content}


def complete_openapi(app: FastAPI) -> None:
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        document = generate()
        classes: list[type[BaseModel]] = [Problem, *(schema for schema, _ in _submissions.values())]
        _, own = models_json_schema([(c, "validation") for c in classes], ref_template=_REFERENCE)
        document["components"]["schemas"] |= own["$defs"]
        for path, (schema, examples) in _submissions.items():
            body = _request_body(schema.__name__, own["$defs"][schema.__name__], examples)
            document["paths"][path]["post"]["requestBody"] = body
        return document

    app.openapi = openapi  # type: ignore[method-assign]
