"""`rotome models`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from app.commands.connecting import Url, connected, runs_alone, tell
from app.commands.output import STANDARD, print_table
from rotome.errors import ConflictError

commands = typer.Typer()

Name = Annotated[str, typer.Argument(help="The model's name.")]


@commands.callback(invoke_without_command=True)
def models(context: typer.Context, url: Url = None) -> None:
    """List the models, or show, export, import and delete them."""
    if runs_alone(context, url):
        list_models(url)


@commands.command("list")
def list_models(url: Url = None) -> None:
    """List the models, as `rotome models` alone does."""
    with connected(url) as client:
        cards = client.models()
    rows = (
        (c["name"], c["kind"], "yes" if c["ready"] else "no", c.get("description")) for c in cards
    )
    print_table(("name", "kind", "ready", "description"), rows)
    if not all(card["ready"] for card in cards):
        tell("\n`rotome doctor` says what the models that are not ready need.")


@commands.command()
def show(name: Name, url: Url = None) -> None:
    """Print a model's card as JSON: its recipe, training data and evaluation."""
    import json

    with connected(url) as client:
        print(json.dumps(client.model(name), indent=2))


@commands.command()
def export(
    name: Name,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, NAME.safetensors."),
    ] = None,
    url: Url = None,
) -> None:
    """Save a model's file, which another Rotome can import."""
    file = output or Path(f"{name}.safetensors")
    if output is None and file.exists():
        raise ConflictError(f"{file} exists. To replace it, name it with --output.")
    with connected(url) as client:
        client.export_model(name, sys.stdout.buffer if file == STANDARD else file)
    tell(f"Saved {file}.")


@commands.command("import")
def import_model(
    name: Name,
    file: Annotated[Path, typer.Argument(help='From `rotome models export`, or "-".')],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace your model of that name.")
    ] = False,
    url: Url = None,
) -> None:
    """Store an exported model under a name."""
    with connected(url) as client:
        content = sys.stdin.buffer.read() if file == STANDARD else file
        client.import_model(name, content, overwrite=overwrite)


@commands.command()
def delete(name: Name, url: Url = None) -> None:
    """Remove one of your models."""
    with connected(url) as client:
        client.delete_model(name)


@commands.command()
def fetch(
    large: Annotated[
        bool, typer.Option("--large", help="That of human-large and cross-species-large.")
    ] = False,
) -> None:
    """Download the protein language model to this machine now, and print where it is."""
    from rotome.proteins.weights import ESM2_8M, ESM2_35M

    print((ESM2_35M if large else ESM2_8M).fetch())
