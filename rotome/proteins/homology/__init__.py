"""PSSMs from a search of the local sequence database."""

from dataclasses import dataclass

from rotome.errors import NotReadyError
from rotome.proteins.homology.database import NO_DATABASE, Database, installed
from rotome.proteins.homology.programs import installation_remedy
from rotome.proteins.homology.searches import DatabaseSource, PsiBlast, ShortlistSearch

_SOURCES: dict[str, type[DatabaseSource]] = {"search": ShortlistSearch, "psiblast": PsiBlast}


@dataclass(frozen=True)
class Status:
    ready: bool
    fingerprint: str | None = None
    release: str | None = None
    remedy: str | None = None


def status(name: str) -> Status:
    """Whether `search` or `psiblast` can run on this host. Starts no program."""
    source, manifest = _SOURCES[name], installed()
    remedies = [installation_remedy(*source.programs), None if manifest else NO_DATABASE]
    if manifest is None or any(remedies):
        return Status(ready=False, remedy=" ".join(filter(None, remedies)))
    return Status(True, source.fingerprint_with(manifest), manifest.release)


def open_source(name: str, threads: int = 1) -> DatabaseSource:
    if remedy := status(name).remedy:
        raise NotReadyError(remedy)
    return _SOURCES[name](Database.current(), threads)
