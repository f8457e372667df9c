"""What a model file keeps of its training data: enough to recognise it, not to rebuild it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotome.arrays import BoolArray, FloatArray, IntArray
from rotome.errors import InputError
from rotome.evaluation.baselines import label_counts
from rotome.evaluation.labelled import Labelled
from rotome.expression.inputs import match_genes
from rotome.expression.samples import Samples
from rotome.model_file import ModelFile, checked, text_digests
from rotome.proteins.pairs import Pairs

_PROBE_GENES = 32


def with_record(
    file: ModelFile, data: Samples | Pairs, rows: Labelled, train: IntArray, report: dict[str, Any]
) -> ModelFile:
    """The file with its report, and digests of the `train` rows."""
    counts = np.bincount(rows.labels[train]).tolist()
    facts = {"class_counts": dict(zip(rows.classes, counts, strict=True))}
    if isinstance(data, Pairs):
        used = np.unique(rows.ends[train])
        size: dict[str, Any] = {"pairs": len(train), "proteins": len(used)}
        description = f"Trained on {len(train):,} pairs of {len(used):,} proteins."
        # In the order of the model's own `seen`.
        used = used[np.argsort(text_digests(data.proteins.sequences[i] for i in used))]
        file.arrays["training.seen_counts"] = label_counts(rows, train)[used].astype(np.int32)
    else:
        size = {"name": data.source, "samples": len(train), "genes": len(data.genes)}
        description = f"Trained on {len(train):,} samples of {len(data.genes):,} genes."
        # The model's own genes, since any file that it accepts holds most of them.
        probes = file.card["genes"][:_PROBE_GENES]
        if len(probes) < _PROBE_GENES:
            probes = list(dict.fromkeys(probes + data.genes[:_PROBE_GENES]))[:_PROBE_GENES]
        file.names["training.genes"] = probes
        values = data.values[np.ix_(train, match_genes(probes, data.genes))]
        file.arrays["training.digests"] = np.sort(_sample_digests(values))
    training_data = {**size, **facts, "checksum": rows.summary["checksum"]}
    file.card |= {"description": description, "training_data": training_data, "evaluation": report}
    return file


def seen_samples(file: ModelFile, samples: Samples) -> BoolArray | None:
    """Which samples the model was trained on; None if that cannot be told."""
    columns = match_genes(file.names.get("training.genes", []), samples.genes)
    if not len(columns) or (columns < 0).any():
        return None
    known = checked(file.arrays, "training.digests", np.uint64, None)
    return np.isin(_sample_digests(samples.values[:, columns]), known)


def training_counts(file: ModelFile, sequences: list[str]) -> IntArray | None:
    """`label_counts` in training of these proteins, then of all others; None if not recorded."""
    if "training.seen_counts" not in file.arrays:
        return None
    digests = checked(file.arrays, "seen", np.uint64, None)
    counts = checked(file.arrays, "training.seen_counts", np.int32, len(digests), 2, 2)
    if (counts < 0).any():
        raise InputError("The model file is damaged: it counts fewer than no training pairs.")
    place = {digest: row for row, digest in enumerate(digests.tolist())}
    found = [place.get(digest, -1) for digest in text_digests(sequences).tolist()]
    others = np.delete(counts, [row for row in found if row >= 0], axis=0).sum(axis=0)
    return np.vstack([np.vstack([counts, np.zeros((1, 2, 2), int)])[found], others[None]])


def _sample_digests(values: FloatArray) -> NDArray[np.uint64]:
    return text_digests(" ".join(f"{value:.4g}" for value in row) for row in values.tolist())
