"""Speed of the `human` model beside its peers, on the same cores.

python -m benchmarks.pair_speed encoding    needs torch and transformers
python -m benchmarks.pair_speed screen      needs lightgbm
python -m benchmarks.pair_speed proteome FASTA    a whole screen through the service
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
import typer
from threadpoolctl import threadpool_limits

from benchmarks.interfaces import measured
from models.build import pairs
from rotome import load_model
from rotome.arrays import FloatArray, IntArray
from rotome.evaluation.library import summarise
from rotome.formats.upload import Upload
from rotome.proteins.inputs import read_proteins
from rotome.proteins.joining import Join
from rotome.proteins.language_model import LanguageModel, windows
from rotome.proteins.screen import Grid, Keep, Screen
from rotome.proteins.weights import ESM2_8M, ESM2_35M
from tests.app import made_up
from tests.sites import Site

commands = typer.Typer(help=__doc__)


def best_seconds(run: Callable[[], object], repeats: int = 2) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def human_proteins(count: int) -> list[str]:
    sequences = pairs(["ppi/human"]).proteins.sequences
    return [sequences[i] for i in np.random.default_rng(0).permutation(len(sequences))[:count]]


@commands.command()
def encoding(large: bool = False, proteins: int = 40, threads: int = os.cpu_count() or 1) -> None:
    """Residues a second. The peer gets the same windows, alone or sorted into padded batches."""
    import torch
    from transformers import EsmForMaskedLM

    torch.set_num_threads(threads)
    ours = LanguageModel(ESM2_35M if large else ESM2_8M, threads)
    peer = EsmForMaskedLM.from_pretrained(ours.weights.repository, revision=ours.weights.revision)

    def run_peer(sequences: list[str], size: int) -> None:
        cut = sorted((torch.from_numpy(w.tokens) for s in sequences for w in windows(s)), key=len)
        with torch.inference_mode():
            for start in range(0, len(cut), size):
                batch = torch.nn.utils.rnn.pad_sequence(cut[start : start + size], True, 1)
                peer(batch, batch != 1 if size > 1 else None, output_hidden_states=True)

    def compare(title: str, sequences: list[str]) -> None:
        residues = sum(map(len, sequences))
        own = best_seconds(lambda: list(ours.encode(sequences)))
        other = min(best_seconds(lambda n=n: run_peer(sequences, n)) for n in (1, 8))  # type: ignore[misc]
        print(f"| {title} | {residues / own:,.0f} | {residues / other:,.0f} | {other / own:.1f}x |")

    sample = human_proteins(proteins)
    print(f"| Residues a second, {threads} threads | Rotome | transformers | Ratio |")
    print("|---|---|---|---|")
    compare(f"{proteins} human proteins", sample)
    compare(f"{proteins} peptides of 50 residues", [sequence[:50] for sequence in sample])
    compare("One protein of 8,000 residues", ["".join(sample)[:8000]])


def numpy_features(
    join: Join, vectors: FloatArray, first: IntArray, second: IntArray
) -> FloatArray:
    a, b, n = vectors[first], vectors[second], join.n_columns
    dots = [(a[:, i:j] * b[:, i:j]) @ join.signs[i:j] for i, j in join.runs]
    a, b = a[:, :n], b[:, :n]
    return np.column_stack([a + b, np.abs(a - b), a * b, *dots])


@commands.command()
def screen(name: str = "human", proteins: int = 1000) -> None:
    """Pairs a second on one core, with the proteins already encoded."""
    import lightgbm

    model = load_model(name)
    vectors = model.project(summarise(model.recipe, human_proteins(proteins)))
    join, ensemble = model.features.join, model.ensemble
    grid = Grid(proteins, proteins, 0)
    first, second = np.triu_indices(proteins, 1)

    # The peer learns the model's own calls, in as many trees of the same depth and mean size.
    some = np.random.default_rng(0).permutation(len(first))[:50_000]
    scores = model.raw_scores(vectors, first[some], second[some])
    noise = np.random.default_rng(1).logistic(size=len(some))
    settings = {
        "objective": "binary",
        "num_leaves": round((ensemble.axis < 0).sum() / ensemble.n_trees),
        "max_depth": model.recipe.classifier.max_depth or -1,
        "num_threads": 1,
        "verbose": -1,
    }
    rows = lightgbm.Dataset(join(vectors, first[some], second[some]), scores > noise)
    peer = lightgbm.train(settings, rows, ensemble.n_trees)

    shares = vectors[:, join.runs[-1, 1] : -1].copy()
    vectors_for_trees = vectors[:, : join.runs[-1, 1]].copy()

    def run_peer() -> None:
        for start in range(0, len(first), 4096):
            batch = slice(start, start + 4096)
            features = numpy_features(join, vectors_for_trees, first[batch], second[batch])
            peer.predict(features, num_threads=1)
            np.log1p(np.einsum("ij,ij->i", shares[first[batch]], shares[second[batch]]))

    print(f"| {name}: {ensemble.n_trees} trees, {grid.n_pairs:,} pairs | Pairs a second | Ratio |")
    print("|---|---|---|")
    with threadpool_limits(1):
        other = best_seconds(run_peer)
        print(f"| NumPy features and LightGBM | {grid.n_pairs / other:,.0f} | 1 |")
        for title, keep in [("top", Keep()), ("top_per_protein", Keep(top_per_protein=10))]:
            own = best_seconds(lambda keep=keep: Screen(model, grid, keep).run(vectors), 3)  # type: ignore[misc]
            print(f"| Rotome, `{title}` | {grid.n_pairs / own:,.0f} | {other / own:.1f}x |")


@commands.command()
def proteome(fasta: Path, proteins: int = 20_000) -> None:
    """All against all, from the upload to the downloaded edge list, on a server with no cache."""
    found = list(dict.fromkeys(read_proteins(Upload.of(fasta), on_invalid="skip").sequences))
    chosen = {
        f"p{i}": found[i] for i in np.random.default_rng(0).permutation(len(found))[:proteins]
    }
    weights = ESM2_8M.fetch().parent
    with tempfile.TemporaryDirectory() as folder, Site(folder, weights_dir=weights) as site:

        def run() -> str:
            files = {"proteins": made_up.fasta(chosen)}
            job = site.submit("/screen", files=files, data={"top_per_protein": 10})
            while not (state := site.ended(job))["finished_at"]:
                pass
            site.client.get(f"/jobs/{job}/result?format=sif").raise_for_status()
            return f"{state['result']['pairs_scored']:,} | {state['result']['total']:,}"

        seconds, megabytes, counts = measured(run, psutil.Process(site.server.process.pid))
    residues = sum(map(len, chosen.values()))
    print("| Proteins | Residues | Pairs | Kept | Minutes | Peak MB, server and workers |")
    print("|---|---|---|---|---|---|")
    print(f"| {len(chosen):,} | {residues:,} | {counts} | {seconds / 60:.1f} | {megabytes:,.0f} |")


if __name__ == "__main__":
    commands()
