"""`rotome models`."""

import typer

commands = typer.Typer(help="Manage models.", no_args_is_help=True)


@commands.command()
def fetch() -> None:
    """Download the protein language model now, and print where it is."""
    from rotome.proteins.sources import fetch_weights

    print(fetch_weights())
