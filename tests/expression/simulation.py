from dataclasses import replace

import numpy as np

from rotome.expression.recipe import PRESETS
from rotome.expression.samples import Samples


def simulate(n_samples=40, n_genes=1000, seed=0, classes="ab", platform=0, counts=False):
    """Intensities or counts. Each class has 20 raised genes of its own, from the first on."""
    rng, y = np.random.default_rng(seed), np.arange(n_samples) % len(classes)
    logs = np.random.default_rng(platform).normal(5, 1.5, n_genes)
    logs[: 20 * len(classes)] = 6
    logs = logs + rng.normal(0, 0.3, (n_samples, n_genes))
    logs += 1.2 * (np.arange(n_genes) // 20 == y[:, None])
    values = rng.poisson(np.exp(logs)) if counts else np.exp(logs)
    return Samples(
        "file.csv",
        [f"s{row}" for row in range(n_samples)],
        [f"Gene{gene}" for gene in range(n_genes)],
        values.astype(np.float32),
        [classes[label] for label in y],
    )


def with_values(samples, values):
    return replace(samples, values=np.asarray(values, np.float32))


def with_genes(samples, columns):
    genes = [samples.genes[column] for column in columns]
    return replace(samples, genes=genes, values=samples.values[:, columns])


def with_rows(samples, rows):
    ids, labels = ([texts[row] for row in rows] for texts in (samples.ids, samples.labels))
    return replace(samples, ids=ids, labels=labels, values=samples.values[rows])


def quick(preset="default", **changes):
    """The preset with few trees."""
    fields = PRESETS[preset].model_dump() | changes
    fields["classifier"]["n_estimators"] = 4
    return PRESETS[preset].model_validate(fields)


def probabilities(table):
    return table["probabilities"].struct.unnest().to_numpy()
