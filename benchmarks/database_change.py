"""How far a PSSM model's predictions move when a random fifth of the database is dropped.

`python -m benchmarks.database_change FASTA yeast hpylori human-pssm`, where FASTA is the file that
the installed database was built from. `--record` puts the figures into each model's card, both in
models/NAME.json and in the model file.
"""

import json
import os
import random
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import typer

from models.build import FOLDER, Specification
from rotome.formats import fasta
from rotome.formats.upload import Upload
from rotome.model_file import ModelFile
from rotome.proteins import homology
from rotome.proteins.cache import FolderCache, cached_encodings
from rotome.proteins.homology import database
from rotome.proteins.model import PairModel
from rotome.proteins.pairs import Pairs
from rotome.proteins.profiles import ProfileSource

PROTEINS = 100


def thinned_source(full: ProfileSource, path: Path) -> ProfileSource:
    folder = FolderCache().folder.with_name(f"four-fifths-{full.fingerprint}")
    with patch.dict(os.environ, ROTOME_DATA_DIR=str(folder)):
        if not database.installed():
            folder.mkdir(parents=True, exist_ok=True)
            rng, kept = random.Random(0), folder / "kept.fasta"
            with kept.open("w") as file:
                records = fasta.read(Upload.of(path))
                file.writelines(f">s{r.sequence}\n" for r in records if rng.random() >= 0.2)
            database.build(kept)
            kept.unlink()
        return homology.open_source("search")


def sample(specification: Specification) -> list[str]:
    """Proteins of the model's held-out data if it has any, and else of its training data."""
    pairs = (specification.held_out[0] if specification.held_out else specification).read()
    assert isinstance(pairs, Pairs)
    return random.Random(0).sample(sorted(set(pairs.proteins.sequences)), PROTEINS)


def change(model: PairModel, sequences: list[str], *sources: ProfileSource) -> dict[str, Any]:
    first, second = np.triu_indices(len(sequences), 1)
    calibration, scores = model.required_calibration(), []
    for source in sources:
        summaries = model.recipe.summarise(cached_encodings(source, sequences, FolderCache()))
        scores.append(model.raw_scores(model.project(summaries), first, second))
    before, after = map(calibration.probability, scores)
    was, now = (calibration.false_positive_rate(score) <= 0.05 for score in scores)
    moved = np.abs(after - before)
    figures = {
        "mean_probability_change": moved.mean(),
        "probability_change_95th_percentile": np.quantile(moved, 0.95),
        "probability_spread": before.std(),
        "probability_correlation": np.corrcoef(before, after)[0, 1],
        "calls_changed": np.mean(was != now),
        "positive_calls_kept": now[was].mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def main(database_fasta: Path, names: list[str], record: bool = False) -> None:
    full = homology.open_source("search")
    thinned = thinned_source(full, database_fasta)
    for name in names:
        recipe_path, model_path = FOLDER / f"{name}.json", FOLDER / f"{name}.safetensors"
        recipe = json.loads(recipe_path.read_text())
        specification = Specification.model_validate(recipe)
        file = ModelFile.from_bytes(model_path.read_bytes())
        which = "held-out" if specification.held_out else "training"
        entry = {
            "protocol": f"All pairs of {PROTEINS} random {which} proteins, scored again after a"
            " random fifth of the database is dropped. Calls are at a false-positive rate of 0.05.",
            **change(PairModel.from_file(file), sample(specification), full, thinned),
        }
        print(name, json.dumps(entry, indent=2))
        if record:
            recipe["card"]["database_change"] = entry
            recipe_path.write_text(json.dumps(recipe, indent=2) + "\n")
            card = file.card | {"database_change": entry}
            model_path.write_bytes(replace(file, card=card).to_bytes())


if __name__ == "__main__":
    typer.run(main)
