"""`rotome database`: the sequences that the `search` and `psiblast` profile sources search."""

import os
from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer(help="Set up the sequence database for PSSMs.", no_args_is_help=True)

UNIPROT = "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete"

Threads = Annotated[int | None, typer.Option(min=1, help="Threads to index with; all by default.")]


@commands.command()
def fetch(
    url: Annotated[str, typer.Option(help="UniProt's folder, or a mirror of it.")] = UNIPROT,
    force: Annotated[bool, typer.Option(help="Fetch even if this release is installed.")] = False,
    threads: Threads = None,
) -> None:
    """Download the current Swiss-Prot and index it. An interrupted download is continued."""
    from rotome.client.bar import progress_bar
    from rotome.proteins.homology import database, programs, uniprot

    programs.require(*database.BUILDERS)
    with database.exclusively("fetch"):
        release = uniprot.current_release(url)
        installed = database.installed()
        if installed and installed.release == release.name and not force:
            typer.echo(f"{release.name} is already installed.")
            return
        typer.echo(f"{release.name} is {release.size / 1e6:.0f} MB.", err=True)
        with progress_bar("Downloading") as progress:
            fasta = uniprot.download(release, progress)
        build(fasta, release.name, threads)
        fasta.unlink()


@commands.command()
def build(
    fasta: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="Proteins, plain or gzipped.")
    ],
    release: Annotated[
        str | None, typer.Option(help="What results call the database; the file's name by default.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Index a protein FASTA file. The database in use is replaced once the new one is whole."""
    from rotome.client.bar import progress_bar
    from rotome.proteins.homology import database

    with progress_bar("Indexing") as progress:
        built = database.build(fasta, release, progress, threads or os.cpu_count() or 1)
    typer.echo(f"{built.release} is ready: {built.sequences:,} sequences, in {database.root()}.")
