"""The two profile sources that search the sequence database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from rotome.arrays import FloatArray
from rotome.formats.pssm import read_pssms
from rotome.formats.upload import Upload
from rotome.progress import Progress, silent, span
from rotome.proteins.homology.database import BLAST, Database, Manifest
from rotome.proteins.homology.programs import ProgramError, Workspace
from rotome.proteins.homology.shortlist import shortlists
from rotome.proteins.profiles import RESIDUES, Encoding
from rotome.proteins.substitution import NO_HOMOLOGUE, searchable, substitution_rows
from rotome.trees.threads import thread_map_reporting

WINDOW = 4000
_MARGIN = 100


class DatabaseSource(ABC):
    """Searches in batches. No program runs and no file exists between two of them."""

    programs: ClassVar[tuple[str, ...]]
    method: ClassVar[str]
    """Part of the cache key: change its number with anything that changes the matrices."""
    batch_size: ClassVar[int]
    """Proteins a thread."""

    def __init__(self, database: Database, threads: int = 1) -> None:
        self.database = database
        self.threads = threads

    @classmethod
    def fingerprint_with(cls, manifest: Manifest) -> str:
        return f"{cls.method}-{manifest.checksum[:32]}"

    @property
    def fingerprint(self) -> str:
        return self.fingerprint_with(self.database.manifest)

    @property
    def release(self) -> str:
        return self.database.manifest.release

    def encode(self, sequences: Sequence[str], progress: Progress = silent) -> Iterator[Encoding]:
        size = self.batch_size * self.threads
        for start in range(0, len(sequences), size):
            batch = [searchable(sequence) for sequence in sequences[start : start + size]]
            step = span(progress, start / len(sequences), (start + len(batch)) / len(sequences))
            with Workspace() as workspace:
                self.database.link_into(workspace)
                matrices = self._matrices(workspace, batch, step)
            for sequence, matrix in zip(batch, matrices, strict=True):
                if matrix is None:
                    yield Encoding(substitution_rows(sequence), notes=(NO_HOMOLOGUE,))
                else:
                    yield Encoding(matrix)

    @abstractmethod
    def _matrices(
        self, workspace: Workspace, batch: list[str], progress: Progress
    ) -> list[FloatArray | None]:
        """One matrix a sequence, or None for one without a homologue."""


class PsiBlast(DatabaseSource):
    """The run of Wang et al.: three rounds against the whole database, at e = 0.001."""

    programs = ("psiblast",)
    method = "psiblast-1"
    batch_size = 4

    def _matrices(
        self, workspace: Workspace, batch: list[str], progress: Progress
    ) -> list[FloatArray | None]:
        def matrix(key: int, report: Progress) -> FloatArray | None:
            _psiblast(workspace, key, batch[key], "-num_iterations 3", report)
            return _read(workspace.folder / f"{key}.pssm", batch[key])

        return thread_map_reporting(matrix, range(len(batch)), self.threads, progress)


class ShortlistSearch(DatabaseSource):
    """PSI-BLAST on each protein's own MMseqs2 candidates, with the whole database's statistics."""

    programs = ("psiblast", "mmseqs")
    method = "search-1"
    batch_size = 64

    def _matrices(
        self, workspace: Workspace, batch: list[str], progress: Progress
    ) -> list[FloatArray | None]:
        cuts = [windows(len(sequence)) for sequence in batch]
        queries = [s[searched] for s, cut in zip(batch, cuts, strict=True) for searched, _ in cut]
        candidates = shortlists(workspace, queries, span(progress, 0, 0.25), self.threads)

        def matrix(key: int, report: Progress) -> FloatArray | None:
            if not len(candidates[key]):
                return None
            (workspace.folder / f"{key}.gi").write_text("\n".join(map(str, candidates[key] + 1)))
            # A run of three rounds writes the matrix that its last round searched with: that of
            # the second round's hits or, if it converged there, the first's. So two rounds do.
            options = (
                f"-num_iterations 2 -save_each_pssm -save_pssm_after_last_round -gilist {key}.gi"
                f" -dbsize {self.database.manifest.residues}"
            )
            _psiblast(workspace, key, queries[key], options, report)
            converged = b"CONVERGED" in (workspace.folder / f"{key}.hits").read_bytes()
            rounds = sorted(workspace.folder.glob(f"{key}.pssm.[12]"))
            return _read(rounds[0 if converged else -1], queries[key]) if rounds else None

        found = thread_map_reporting(
            matrix, range(len(queries)), self.threads, span(progress, 0.25, 1)
        )
        parts = iter(found)
        return [
            _join(sequence, cut, [next(parts) for _ in cut])
            for sequence, cut in zip(batch, cuts, strict=True)
        ]


def windows(length: int) -> list[tuple[slice, slice]]:
    """Overlapping parts of a protein to search, each with the rows of its matrix to keep.

    Aligning repeats costs the square of the length; windows keep a giant's time linear.
    """
    count = -(-length // WINDOW)
    parts = []
    for part in range(count):
        start, end = length * part // count, length * (part + 1) // count
        first = max(start - _MARGIN, 0)
        parts.append((slice(first, end + _MARGIN), slice(start - first, end - first)))
    return parts


def _join(
    sequence: str, cut: list[tuple[slice, slice]], matrices: list[FloatArray | None]
) -> FloatArray | None:
    if all(matrix is None for matrix in matrices):
        return None
    return np.concatenate(
        [
            (substitution_rows(sequence[searched]) if matrix is None else matrix)[kept]
            for (searched, kept), matrix in zip(cut, matrices, strict=True)
        ]
    )


def _psiblast(
    workspace: Workspace, key: int, sequence: str, options: str, progress: Progress
) -> None:
    (workspace.folder / f"{key}.fasta").write_text(f">query\n{sequence}\n")
    try:
        workspace.run(
            f"psiblast -query {key}.fasta -db {BLAST} -evalue 0.001 {options}"
            f" -out_ascii_pssm {key}.pssm -outfmt 6 -out {key}.hits",
            progress,
        )
    except ProgramError as error:
        # A query with no statistics, such as one of X alone, has no homologue either.
        if "Could not calculate ungapped Karlin-Altschul" not in error.detail:
            raise


def _read(path: Path, sequence: str) -> FloatArray | None:
    if not path.exists():
        return None
    pssm = read_pssms(Upload("PSI-BLAST's output", path.read_bytes()))[-1]
    if pssm.sequence != sequence:
        raise ProgramError("psiblast wrote a matrix for another sequence than its query.")
    return pssm.columns(RESIDUES)
