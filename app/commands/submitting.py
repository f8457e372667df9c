"""A command for each kind of job. Its options are made from the fields of the request."""

import sys
from collections.abc import Callable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from app.commands import output as results
from app.commands.connecting import Url, connected
from rotome import fields
from rotome.errors import InputError

HELP: dict[fields.Kind, tuple[str, list[str]]] = {
    "predict": (
        "Score protein pairs, or classify expression samples.",
        ["--proteins proteins.fasta --pairs pairs.tsv", "--model leukemia --expression new.gct"],
    ),
    "screen": (
        "Rank all pairs of proteins, or baits against targets.",
        [
            "--proteins bait.fasta --targets candidates.fasta -o ranked.tsv",
            "--proteins proteome.fasta --top-per-protein 10 -o network.sif",
        ],
    ),
    "features": (
        "Give proteins' profiles and descriptors, or select genes.",
        ["--proteins proteins.fasta -o features.parquet", "--expression a.gct --labels a.cls"],
    ),
    "train": (
        "Train a model on labelled samples or pairs, and report on it.",
        [
            "--name mine --expression train.gct --labels train.cls -o report.html",
            "--name mine --proteins proteins.fasta --pairs labelled.tsv",
        ],
    ),
    "evaluate": (
        "Resample a recipe, compare several, or test a stored model.",
        [
            "--expression a.gct --labels a.cls --recipes default --recipes svm",
            "--model mine --expression test.gct --labels test.cls",
        ],
    ),
}

_FILE, _RECIPE = "FILE", "NAME|JSON|FILE"
_ON_THE_COMMAND_LINE: dict[Any, tuple[Any, str]] = {
    fields.Proteins | None: (Path, _FILE),
    fields.Pairs | None: (Path, _FILE),
    fields.Table | None: (Path, _FILE),
    fields.Labels | None: (Path, _FILE),
    fields.Samples | None: (Path, _FILE),
    fields.Matrices | None: (list[Path], _FILE),
    fields.Recipe | None: (str, _RECIPE),
    fields.Recipes | None: (list[str], _RECIPE),
}


def _option(name: str, field: Any) -> Parameter:
    """An option that is not given is not sent, so the defaults are the server's."""
    kind, help = get_args(field)
    kind, metavar = _ON_THE_COMMAND_LINE.get(kind, (kind, None))
    if choices := next((get_args(k) for k in get_args(kind) if get_origin(k) is Literal), None):
        metavar, help = "NAME", f"{help} One of: {', '.join(choices)}."
    if get_origin(kind) is list:
        help += " May be repeated."
    required = kind is str and metavar is None
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, metavar=metavar)
    if kind == bool | None:
        option = typer.Option(help=help, show_default=False)
    return Parameter(
        name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if required else None,
        annotation=Annotated[kind if required else kind | None, option],
    )


def _value(name: str, given: Any) -> Any:
    if isinstance(given, list):
        return [_value(name, item) for item in given]
    if given == results.STANDARD:
        return sys.stdin.buffer
    if name in ("recipe", "recipes") and given and given.lower().endswith(".json"):
        return Path(given)
    if name in ("recipe", "recipes") and given and given.lstrip().startswith("{"):
        import json

        try:
            return json.loads(given)
        except (ValueError, RecursionError) as error:
            raise InputError(f"--{name} is not valid JSON: {error}.") from None
    return given


def command(kind: fields.Kind) -> Callable[..., None]:
    def run(url: str | None, output: list[Path] | None, format: str | None, **given: Any) -> None:
        values = (value if isinstance(value, list) else [value] for value in given.values())
        paths = [item for items in values for item in items if isinstance(item, Path)]
        if paths.count(results.STANDARD) > 1:
            raise InputError('Only one option can be "-", which is standard input.')
        results.check(output or [], format, kind, paths)
        request = {name: _value(name, value) for name, value in given.items()}
        if all(value is None for value in request.values()):
            raise InputError(f"Give an input, as in: rotome {kind} {HELP[kind][1][0]}")
        with connected(url) as client:
            results.deliver(client.run(kind, **request), output or [], format)

    own = [_option(name, field) for name, field in fields.FIELDS[kind].__annotations__.items()]
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in {
            "output": results.Output,
            "format": results.Format,
            "url": Url,
        }.items()
    ]
    summary, examples = HELP[kind]
    lines = "\n".join(f"  rotome {kind} {example}" for example in examples)
    run.__doc__ = f'{summary}\n\nA FILE may be gzipped, or "-" for standard input.\n\n\b\n{lines}'
    run.__annotations__ = {}
    run.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
    return run
