"""The client's keywords and the command line's options are the API's fields."""

from typing import Literal, get_args, get_origin

import pytest
import typer

from app import bodies
from app.cli import commands
from app.features.schemas import FeaturesRequest
from app.jobs import downloads, views
from app.predict.schemas import PredictRequest
from app.screen.schemas import ScreenRequest
from app.studies.schemas import EvaluateRequest, TrainRequest
from rotome.client import job, results
from rotome.fields import FIELDS

SCHEMAS = {
    "predict": PredictRequest,
    "screen": ScreenRequest,
    "features": FeaturesRequest,
    "train": TrainRequest,
    "evaluate": EvaluateRequest,
}


def plain(annotation):
    """The choices or the scalar types that a type allows."""
    if get_origin(annotation) is Literal:
        return set(get_args(annotation))
    if annotation in (int, float, bool, str):
        return {annotation}
    return set().union(*map(plain, get_args(annotation)))


@pytest.mark.parametrize("kind", FIELDS)
def test_keywords_have_the_names_types_and_choices_of_the_schema(kind):
    ours, theirs = FIELDS[kind].__annotations__, SCHEMAS[kind].model_fields
    assert ours.keys() == theirs.keys()
    for name in ours.keys() - {*bodies.FILE_FIELDS, "samples", "recipe", "recipes"}:
        assert plain(ours[name]) == plain(theirs[name].annotation) != set(), name


@pytest.mark.parametrize("kind", FIELDS)
def test_every_field_is_an_option_of_the_same_name(kind):
    options = {option.opts[0] for option in typer.main.get_command(commands).commands[kind].params}
    fields = {f"--{name.replace('_', '-')}" for name in SCHEMAS[kind].model_fields}
    assert options == fields | {"--output", "--format", "--url"}


def test_the_client_knows_the_servers_formats():
    assert job.REPORT_KINDS == views.REPORT_KINDS
    formats = {*results.ROW_FORMATS.values(), *results.REPORT_FORMATS.values()}
    assert formats - {"json", "text"} == set(get_args(downloads.Format))
