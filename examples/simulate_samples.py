"""Writes simulated-samples.csv: seeded noise around the class medians of the `leukemia` model."""

from pathlib import Path

import numpy as np
import polars as pl

from rotome.expression.model import ExpressionModel
from rotome.model_file import ModelFile
from rotome.paths import packaged

file = ModelFile.from_bytes((packaged("models") / "leukemia.safetensors").read_bytes())
model, rng = ExpressionModel.from_file(file), np.random.default_rng(0)
columns = {}
for label, medians in zip(model.classes, model.typical, strict=True):
    for number in (1, 2, 3):
        values = medians * rng.lognormal(0, 0.4, len(medians)) + rng.normal(0, 100, len(medians))
        columns[f"simulated-{label}-{number}"] = np.rint(values).astype(int)
table = pl.DataFrame({"gene": model.required_genes, **columns})
table.write_csv(Path(__file__).with_name("simulated-samples.csv"))
