from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app import bodies
from app.access import Owner
from app.models.schemas import Card, Cards
from app.service import service_of
from rotome.errors import InputError
from rotome.loading import from_file
from rotome.model_file import ModelFile
from rotome.store import models

router = APIRouter(prefix="/models", tags=["models"])

Name = Annotated[str, Path(pattern=models.NAME_PATTERN, examples=["human"])]
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


@router.get("")
def list_models(request: Request, owner: Owner) -> Cards:
    """The shipped models and your own."""
    service = service_of(request)
    offers = service.dispatcher.offers()
    return Cards(items=[Card.of(entry, offers) for entry in models.every(service.database, owner)])


@router.get("/{name}")
def get_model(request: Request, owner: Owner, name: Name) -> Card:
    """A model's card."""
    service = service_of(request)
    return Card.of(models.find(service.database, owner, name), service.dispatcher.offers())


@router.get("/{name}/file", response_class=Response, responses={200: {"content": _BINARY}})
def export_model(request: Request, owner: Owner, name: Name) -> Response:
    """The model's file, which any Rotome of this version or later imports."""
    database = service_of(request).database
    data = models.read(database, owner, name, models.find(database, owner, name).checksum)
    headers = {"Content-Disposition": f'attachment; filename="{name}.safetensors"'}
    return Response(data, headers=headers, media_type="application/octet-stream")


@router.put(
    "/{name}",
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": _BINARY}},
)
async def import_model(request: Request, owner: Owner, name: Name, overwrite: bool = False) -> Card:
    """Store an exported model's file, sent as the body or as the one file of a form."""
    database = service_of(request).database

    def store(body: bodies.Body) -> Card:
        models.check_free(database, owner, name, overwrite)
        file = ModelFile.from_bytes(_one_file(body))
        # The card is rewritten from the checked model, so its recipe is whole and is the real one.
        file.card["recipe"] = from_file(file).recipe.model_dump(mode="json")
        with database.write() as connection:
            models.write(connection, owner, models.NewModel(name, file, overwrite))
        return get_model(request, owner, name)

    async with bodies.received(request, models.MAX_BYTES) as body:
        return await run_in_threadpool(store, body)


def _one_file(body: bodies.Body) -> bytes:
    if isinstance(body, bytes):
        return body
    files = [value for _, value in body.multi_items() if isinstance(value, UploadFile)]
    if len(files) != 1:
        raise InputError("Send one model file: curl -T mine.safetensors localhost:8000/models/mine")
    return files[0].file.read()


@router.delete("/{name}", status_code=204)
def delete_model(request: Request, owner: Owner, name: Name) -> None:
    """Remove one of your models."""
    models.remove(service_of(request).database, owner, name)
