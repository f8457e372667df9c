"""Weka's gene selectors, run from its command line."""

import re
import subprocess
from pathlib import Path

import numpy as np
import polars as pl

from rotome.arrays import FloatArray, IntArray

JAR = Path("/usr/share/java/weka.jar")
_PACKAGE = "weka.attributeSelection"
_RANKER = ["-s", f"{_PACKAGE}.Ranker"]
COMMANDS = {
    "load": ["weka.classifiers.rules.ZeroR", "-no-cv", "-v", "-t"],
    "cfs": [f"{_PACKAGE}.CfsSubsetEval", "-s", f"{_PACKAGE}.BestFirst", "-i"],
    "relieff": [f"{_PACKAGE}.ReliefFAttributeEval", *_RANKER, "-i"],
    "uncertainty": [f"{_PACKAGE}.SymmetricalUncertAttributeEval", *_RANKER, "-i"],
}


def write_arff(path: Path, values: FloatArray, labels: IntArray) -> Path:
    attributes = "".join(f"@attribute g{gene} numeric\n" for gene in range(values.shape[1]))
    classes = ",".join(map(str, np.unique(labels)))
    with path.open("wb") as file:
        file.write(f"@relation r\n{attributes}@attribute class {{{classes}}}\n@data\n".encode())
        pl.DataFrame(values).with_columns(label=labels).write_csv(file, include_header=False)
    return path


def command(method: str, arff: Path) -> list[str]:
    one_core = ["-XX:ActiveProcessorCount=1", "-XX:+UseSerialGC"]
    return ["java", "-Xmx8g", *one_core, "-cp", str(JAR), *COMMANDS[method], str(arff)]


def _output(method: str, arff: Path) -> str:
    return subprocess.run(command(method, arff), capture_output=True, text=True, check=True).stdout


def cfs_genes(arff: Path) -> list[int]:
    numbers = _output("cfs", arff).split("Selected attributes:")[1].split(":")[0]
    return [int(number) - 1 for number in numbers.split(",")]


def scores(method: str, arff: Path) -> FloatArray:
    """Each gene's score, to the few digits that Weka prints."""
    ranked = re.findall(r"^\s*(-?[\d.]+)\s+\d+ g(\d+)$", _output(method, arff), re.MULTILINE)
    return np.array([float(score) for score, _ in sorted(ranked, key=lambda r: int(r[1]))])
