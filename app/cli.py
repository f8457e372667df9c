"""The `rotome` command. Each command imports what it needs when it runs, so `--help` is quick."""

import os
import sys
from typing import Annotated

import typer

import rotome
from app.commands import database, doctor, jobs, keys, models, running, submitting
from rotome.errors import RotomeError

_INTERRUPTED = 130
_IN_OUR_WORDS = {
    "GET /models": "`rotome models`",
    "GET /jobs lists": "`rotome jobs` lists",
    "DELETE removes": "`rotome jobs delete` removes",
    "use /screen": "use `rotome screen`",
    "/docs has": "--help has",
    "set overwrite=true": "add --overwrite",
    "set on_invalid=skip": "add --on-invalid skip",
}
"""The server's remedies name its routes and fields."""

commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for kind in submitting.HELP:
    commands.command(kind)(submitting.command(kind))
commands.command()(running.serve)
commands.command()(running.worker)
commands.command()(doctor.doctor)
commands.add_typer(models.commands, name="models")
commands.add_typer(jobs.commands, name="jobs")
commands.add_typer(database.commands, name="database")
commands.add_typer(keys.commands, name="keys")


@commands.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Predict protein interactions and classify gene-expression profiles.

    No command needs a server. `rotome COMMAND --help` has examples.
    """
    if version or context.invoked_subcommand is None:
        print(f"rotome {rotome.__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    try:
        status = commands(prog_name="rotome", standalone_mode=False)
    except RotomeError as error:
        detail = error.detail
        for theirs, ours in _IN_OUR_WORDS.items():
            detail = detail.replace(theirs, ours)
        sys.exit(f"rotome: {detail}")
    except typer.TyperException as error:
        message = error.format_message()
        is_help = message.startswith("Usage:")
        print(
            message if is_help else f"rotome: {message.rstrip('.')}. See --help.", file=sys.stderr
        )
        sys.exit(error.exit_code)
    except OSError as error:
        sys.exit(f"rotome: {error}")
    if status == _INTERRUPTED:
        os._exit(status)  # Python would wait for threads that are still reading or compiling.
    sys.exit(status)
