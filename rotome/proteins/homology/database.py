"""The sequence database: one folder with a BLAST database and an MMseqs2 index of one FASTA file.

Sequences are numbered in file order: from 0 in MMseqs2, and from 1, as GI numbers, in BLAST.
"""

import fcntl
import gzip
import hashlib
import io
import math
import os
import shutil
import string
import sys
import uuid
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from rotome.errors import ConflictError, InputError, NotReadyError
from rotome.paths import data_dir
from rotome.progress import Progress, silent, span
from rotome.proteins.homology.programs import Workspace, require

BLAST = "database/blast"
MMSEQS = "database/mmseqs.idx"
"""The paths that programs use, in a workspace that a `Database` is linked into."""

BUILDERS = ("makeblastdb", "mmseqs")

NO_DATABASE = (
    "There is no sequence database. Run `rotome database fetch` to download Swiss-Prot, or"
    " `rotome database build FASTA` to index a file of your own."
)

_MANIFEST = "manifest.json"
_LONGEST = 65_535  # MMseqs2 keeps positions in 16 bits.
_NOT_RESIDUES = str.maketrans("", "", "*-." + string.digits + string.whitespace)


class Manifest(BaseModel):
    release: str
    checksum: str
    """SHA-256 of the sequences in order. Names, line lengths and compression play no part."""
    sequences: int
    residues: int


def root() -> Path:
    return data_dir() / "search"


def installed() -> Manifest | None:
    try:
        return Manifest.model_validate_json((root() / "current" / _MANIFEST).read_bytes())
    except (OSError, ValidationError):
        return None


class Database:
    """A built database. While this object lives, a newer build leaves its files in place."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        file = (self.folder / _MANIFEST).open("rb")
        weakref.finalize(self, file.close)
        fcntl.flock(file, fcntl.LOCK_SH)
        self.manifest = Manifest.model_validate_json(file.read())

    @classmethod
    def current(cls) -> Self:
        try:
            return cls(root() / "current")
        except (OSError, ValidationError) as error:
            raise NotReadyError(NO_DATABASE) from error

    def link_into(self, workspace: Workspace) -> None:
        """BLAST+ reads a space in a database's path as a separator, so it is given a short one."""
        (workspace.folder / "database").symlink_to(self.folder)


def build(
    fasta: Path, release: str | None = None, progress: Progress = silent, threads: int = 1
) -> Manifest:
    """Index a protein FASTA file, plain or gzipped. The old database serves until the last step."""
    require(*BUILDERS)
    with exclusively("build"), Workspace(root(), time_limit=math.inf) as workspace:
        built = workspace.folder / "database"
        built.mkdir()
        numbered = workspace.folder / "numbered.fasta"
        manifest = _number(fasta, release or fasta.name, numbered, span(progress, 0, 0.1))
        workspace.run(
            f"makeblastdb -in {numbered.name} -out {BLAST} -dbtype prot -parse_seqids"
            " -blastdb_version 4",
            span(progress, 0.1, 0.2),
        )
        workspace.run(
            f"mmseqs createdb {numbered.name} database/mmseqs --dbtype 1 --shuffle 0"
            " --write-lookup 0 -v 1",
            span(progress, 0.2, 0.25),
        )
        # Unmasked, as PSI-BLAST searches; in one piece, so that free memory cannot change hits.
        workspace.run(
            f"mmseqs createindex database/mmseqs tmp --mask 0 --split 1 --threads {threads} -v 1",
            span(progress, 0.25, 1),
        )
        (built / _MANIFEST).write_text(manifest.model_dump_json())
        _publish(built, workspace.folder / "current")
    progress(1.0)
    return manifest


@contextmanager
def exclusively(task: str) -> Iterator[None]:
    """One `fetch`, and one `build`, at a time."""
    root().mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root() / f"{task}.lock").acquire(blocking=False)
    except Timeout as error:
        raise ConflictError(f"Another `rotome database {task}` is running. Wait for it.") from error
    with lock:
        yield


def _sequences(fasta: Path, progress: Progress) -> Iterator[str]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    size = fasta.stat().st_size or math.inf
    with fasta.open("rb") as raw:
        content = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        text = io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace")
        for number, (title, letters) in enumerate(SimpleFastaParser(text), start=1):
            sequence = letters.translate(_NOT_RESIDUES).upper()
            if not sequence:
                continue
            where = f'{fasta.name} record {number:,} ("{title[:40]}")'
            if not (sequence.isascii() and sequence.isalpha()):
                raise InputError(f"{where} holds characters that are not residues. Remove them.")
            if len(sequence) > _LONGEST:
                raise InputError(
                    f"{where} has {len(sequence):,} letters, and the limit is {_LONGEST:,}."
                    " If these are nucleotides, use their translations."
                )
            if number % 1000 == 0 and raw.seekable():
                progress(raw.tell() / size)
            yield sequence


def _number(fasta: Path, release: str, numbered: Path, progress: Progress) -> Manifest:
    digest = hashlib.sha256()
    count = residues = bases = 0
    with numbered.open("wb") as output:
        try:
            for count, sequence in enumerate(_sequences(fasta, progress), start=1):
                line = sequence.encode() + b"\n"
                digest.update(line)
                output.write(b">gi|%d\n%s" % (count, line))
                residues += len(sequence)
                bases += len(line) - len(line.translate(None, b"ACGTUN"))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{fasta.name}: the gzip file is damaged or cut short.") from error
    if not count:
        raise InputError(f'{fasta.name} holds no sequence. In FASTA, each follows a ">name" line.')
    if bases > 0.9 * residues:
        raise InputError(f"{fasta.name} holds nucleotides. The database must be of proteins.")
    return Manifest(
        release=release, checksum=digest.hexdigest(), sequences=count, residues=residues
    )


def _settle(path: Path) -> None:
    """Put a new file on disk, and read it back in order.

    Linux caches a file in small pages as it is written, and in large ones as it is read ahead.
    Mapping the index from small pages doubles the time of a one-protein search.
    """
    with path.open("rb", buffering=0) as file:
        os.fsync(file.fileno())
        if sys.platform == "linux":
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while file.read(1 << 24):
                pass


def _publish(built: Path, link: Path) -> None:
    """Point `current` at the new folder in one rename, then drop the folders that nobody uses."""
    for path in built.iterdir():
        _settle(path)
    folder = built.rename(root() / f"database-{uuid.uuid4().hex[:12]}")
    link.symlink_to(folder.name)
    link.replace(root() / "current")
    for abandoned in set(root().glob("rotome-*")) - {root() / link.parent.name}:
        shutil.rmtree(abandoned, ignore_errors=True)
    for old in set(root().glob("database-*")) - {folder}:
        with (old / _MANIFEST).open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            shutil.rmtree(old)
