"""The data of the examples on the /docs page."""

import random
from typing import Any

from rotome.formats.upload import Upload
from rotome.loading import load_model
from rotome.paths import packaged
from rotome.proteins.inputs import read_proteins


def proteins(*symbols: str) -> dict[str, str]:
    """Human proteins from Swiss-Prot, by the first part of their entry names."""
    found = read_proteins(Upload.of(packaged("examples") / "proteins.fasta"))
    entries = (name.rpartition("|")[2].removesuffix("_HUMAN") for name in found.names)
    sequences = dict(zip(entries, found.sequences, strict=True))
    return {symbol: sequences[symbol] for symbol in symbols}


def leukemia_sample() -> dict[str, Any]:
    return {"id": "simulated-typical-AML", "values": load_model("leukemia").typical_sample("AML")}


def labelled_samples() -> list[dict[str, Any]]:
    """Simulated: the first of three genes is higher in one class."""
    noise = random.Random(0)
    return [
        {
            "id": f"simulated-{label}-{number}",
            "label": label,
            "values": {
                gene: round(noise.gauss(mean, 0.5), 2)
                for gene, mean in (("gene1", level), ("gene2", 7), ("gene3", 9))
            },
        }
        for label, level in (("control", 5), ("treated", 8))
        for number in range(1, 7)
    ]
