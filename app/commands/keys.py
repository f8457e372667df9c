"""`rotome keys`, run where the database is reachable."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from app.commands.running import configured

commands = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@commands.command()
def create(
    owner: Annotated[str, typer.Argument(help="Keys of one owner see the same jobs and models.")],
) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    with configured() as settings:
        from rotome.store import keys

        print(keys.create(settings.open_database(migrate=True), owner))


@commands.command("list")
def list_keys() -> None:
    """List the keys' ids and owners."""
    with configured() as settings:
        from rotome.store import keys

        print("id\towner\tcreated\trevoked")
        for key in keys.every(settings.open_database(migrate=True)):
            times = (key.created_at, key.revoked_at)
            days = (f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d}" if t else "" for t in times)
            print(key.id, key.owner, *days, sep="\t")


@commands.command()
def revoke(key_id: Annotated[str, typer.Argument(help="From `rotome keys list`.")]) -> None:
    """Stop a key from working. Its owner's jobs and models stay."""
    with configured() as settings:
        from rotome.store import keys

        keys.revoke(settings.open_database(migrate=True), key_id)
