"""Families of similar sequences, which an evaluation keeps on one side of a split."""

from collections.abc import Sequence

import numpy as np

from rotome.arrays import IntArray
from rotome.progress import Progress, silent, span
from rotome.proteins.homology.programs import Workspace, require
from rotome.proteins.homology.shortlist import create_queries

MIN_IDENTITY = 0.3
MIN_COVERAGE = 0.5


def clusters(sequences: Sequence[str], progress: Progress = silent, threads: int = 1) -> IntArray:
    """A cluster number for each sequence, counted from 0 in order of first appearance.

    Two sequences are linked when they align with 30% identity over half of each. A cluster is a
    connected group, so no link that MMseqs2 finds crosses from one cluster to another.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    require("mmseqs")
    keys = {sequence: key for key, sequence in enumerate(sorted(set(sequences)))}
    if len(keys) < 2:
        return np.zeros(len(sequences), np.int64)
    common = f"-c {MIN_COVERAGE} --max-seq-len 100000 --threads {threads} -v 1"
    with Workspace() as workspace:
        create_queries(workspace, list(keys), span(progress, 0, 0))
        workspace.run(
            f"mmseqs prefilter queries queries hits -s 5.7 -k 6 --split 1 {common}",
            span(progress, 0, 0.5),
        )
        workspace.run(
            f"mmseqs align queries queries hits links -e 0.001 --alignment-mode 3"
            f" --min-seq-id {MIN_IDENTITY} --max-rejected 50 {common}",
            span(progress, 0.5, 1),
        )
        workspace.run(
            "mmseqs createtsv queries queries links links.tsv --threads 1 -v 1",
            span(progress, 1, 1),
        )
        lines = (workspace.folder / "links.tsv").read_text().splitlines()
    links = np.array([line.split()[:2] for line in lines], np.int64).reshape(-1, 2)
    graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(len(keys), len(keys)))
    component = connected_components(graph, directed=False)[1]
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(component[keys[s]], len(numbers)) for s in sequences])
