"""The `rotome` command. Each command imports what it needs when it runs, so `--help` is quick."""

import sys

import typer

from app.commands import database, keys, models, running
from rotome.errors import RotomeError

commands = typer.Typer(
    help="Predict protein interactions and classify gene-expression profiles.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
commands.command()(running.serve)
commands.command()(running.worker)
commands.add_typer(models.commands, name="models")
commands.add_typer(database.commands, name="database")
commands.add_typer(keys.commands, name="keys")


def main() -> None:
    try:
        commands()
    except RotomeError as error:
        sys.exit(f"rotome: {error.detail}")
