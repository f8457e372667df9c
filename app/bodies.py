"""A request's body, JSON or multipart, as the fields of one schema."""

import errno
import hashlib
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, BinaryIO, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationError
from pydantic_core import core_schema
from starlette.datastructures import FormData, UploadFile
from starlette.types import Message

from app.problems import invalid
from rotome.errors import InputError, TooLargeError, UnavailableError
from rotome.fields import FILE_FIELDS
from rotome.formats.upload import Upload

MAX_JSON_BYTES = 256 * 1024**2
MAX_JSON_VALUES = 10_000_000
MAX_FILES = 10_000
_PIECE_BYTES = 1024**2

OPEN_FORM = "rotome.form"
"""Where a command that runs the app itself puts its form in the scope, so no file is copied."""
_JSON_FIELDS = ("samples", "recipe", "recipes")
_LIST_FIELDS = ("pssms", "recipes")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")

Body = bytes | FormData
Base = TypeVar("Base", bound=BaseModel)


class Fields(BaseModel):
    """The base of request schemas."""

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True)

    def only(self, base: type[Base]) -> Base:
        """The fields that this schema inherits from `base`."""
        given = self.model_fields_set & base.model_fields.keys()
        return base(**{name: getattr(self, name) for name in given})


F = TypeVar("F", bound=Fields)


def or_file(json_type: Any) -> GetPydanticSchema:
    """Marks a field that holds a `json_type`, or a file: uploaded, or as its text."""

    def validate(value: Any, as_json: Any) -> Any:
        is_file = isinstance(value[0] if isinstance(value, list) and value else value, Upload)
        return value if is_file else as_json(value)

    return GetPydanticSchema(
        lambda _, schema_of: core_schema.no_info_wrap_validator_function(
            validate, schema_of(json_type), json_schema_input_schema=schema_of(json_type | str)
        )
    )


def limited(request: Request, max_bytes: int, remedy: str = "") -> Request:
    """The request, with a body that is refused as soon as it passes `max_bytes`."""
    refusal = TooLargeError(f"The request is over the limit of {max_bytes:,} bytes. {remedy}")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise refusal
    received = 0

    async def receive() -> Message:
        """In large pieces, since a form's parser hands each one to a thread."""
        nonlocal received
        pieces, start = [], received
        while True:
            message = await request.receive()
            pieces.append(message.get("body", b""))
            received += len(pieces[-1])
            if received > max_bytes:
                raise refusal
            if not message.get("more_body") or received - start >= _PIECE_BYTES:
                return {**message, "body": b"".join(pieces)}

    return Request(request.scope, receive)


def is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


@asynccontextmanager
async def received(request: Request, max_bytes: int) -> AsyncIterator[Body]:
    """The body. Large files wait on disk, and are removed on leaving."""
    if not is_form(request):
        limit = min(max_bytes, MAX_JSON_BYTES)
        yield await limited(request, limit, "Send large input as files, gzipped.").body()
        return
    request = limited(request, max_bytes, "Gzip the files, or split the job.")
    if OPEN_FORM in request.scope:
        yield request.scope[OPEN_FORM]
        return
    try:
        form = await request.form(max_files=MAX_FILES, max_fields=100, max_part_size=32 * 1024**2)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise UnavailableError("The server's disk is full. Free some space on it.") from error
    try:
        yield form
    finally:
        await form.close()


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(items)
    if len(fields) < len(items):
        for name, value in items:
            if fields[name] != value:
                raise InputError(f"{name[:60]!a} is given twice, with different values.")
    return fields


def _json(text: bytes, what: str) -> Any:
    if text.count(b",") > MAX_JSON_VALUES:
        raise TooLargeError(f"{what} has over {MAX_JSON_VALUES:,} values. Send them as a file.")
    try:
        value = json.loads(text.decode("utf-8-sig"), object_pairs_hook=_object)
        if _SURROGATE.search(text):  # Python reads half a pair, and fails later to write it.
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{what} is nested too deeply.") from None
    except ValueError as error:
        raise InputError(
            f"{what} is not valid JSON: {error}. To send files, use a form (curl -F)."
        ) from None


def _whole(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def _form_value(name: str, value: UploadFile | str) -> Any:
    if not isinstance(value, str) and name in FILE_FIELDS:
        return Upload(value.filename or name, partial(_whole, value.file))
    data = value.encode() if isinstance(value, str) else _whole(value.file)
    if name in FILE_FIELDS + _JSON_FIELDS and data.lstrip().startswith((b"{", b"[")):
        return _json(data, f'The field "{name}"')
    return value if isinstance(value, str) else Upload(value.filename or name, data)


def _form_fields(form: FormData) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name in form:
        # Browsers send the inputs that were left empty, too.
        given = [
            v for v in form.getlist(name) if (v if isinstance(v, str) else v.filename or v.size)
        ]
        values = [_form_value(name, value) for value in given]
        if len(values) > 1 and name not in _LIST_FIELDS:
            raise InputError(f'"{name[:60]}" is given {len(values)} times. Give it once.')
        if values:
            repeated = name in _LIST_FIELDS and not isinstance(values[0], list)
            fields[name] = values if repeated else values[0]
    return fields


def _as_file(name: str, value: Any) -> Any:
    """Text in a file's place is that file."""
    if name in _LIST_FIELDS:
        files = value if isinstance(value, list) else [value]
        if value is not None and not all(isinstance(file, str | Upload) for file in files):
            raise InputError(f'"{name}" takes files, or their texts.', field=name)
        return value and [_as_file(f"{name}[{at}]", file) for at, file in enumerate(files)]
    return Upload(name, value.encode()) if isinstance(value, str) else value


def raw_fields(body: Body) -> dict[str, Any]:
    fields = _json(body, "The body") if isinstance(body, bytes) else _form_fields(body)
    if not isinstance(fields, dict):
        raise InputError("The body must be a JSON object. /docs has examples.")
    return {
        name: _as_file(name, value) if name in FILE_FIELDS else value
        for name, value in fields.items()
    }


def validated(schema: type[F], fields: dict[str, Any]) -> F:
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors(include_url=False, include_input=False)) from None


def digest(path: str, fields: dict[str, Any]) -> str:
    """The same for the same request, whatever its multipart boundary or the order of its fields."""
    text = json.dumps(
        [path, sorted(fields.items())], default=lambda file: hashlib.sha256(file.data).hexdigest()
    )
    return hashlib.sha256(text.encode()).hexdigest()
