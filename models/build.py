"""Rebuilds a shipped model: `python -m models.build NAME` reads models/NAME.json.

Data sets are found under ROTOME_BENCHMARK_DATA. `ppi/NAME` is a folder of proteins.fasta.gz and
pairs.tsv.gz, and `expression/NAME` is the table NAME.csv.gz.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import polars as pl
import typer
from pydantic import BaseModel, ConfigDict

from models.across_splits import recalibrate
from rotome.evaluation.library import carry_out, evaluate
from rotome.evaluation.options import TrainOptions
from rotome.evaluation.plan import Plan
from rotome.expression.inputs import read_annotation, read_labelled
from rotome.expression.samples import Samples
from rotome.formats.upload import Upload
from rotome.model_file import ModelFile
from rotome.proteins.inputs import read_pairs
from rotome.proteins.pairs import Pairs, Proteins

FOLDER = Path(__file__).parent


class Rows(BaseModel):
    model_config = ConfigDict(extra="forbid")

    data: str | list[str]
    """A data set, or several sets of pairs to pool."""
    splits: list[str] | None = None
    """Keep only the rows with one of these in their split column."""

    @property
    def names(self) -> list[str]:
        return [self.data] if isinstance(self.data, str) else self.data

    @property
    def title(self) -> str:
        names = ", ".join(name.partition("/")[2] for name in self.names)
        return f"{names} ({', '.join(self.splits)})" if self.splits else names

    def read(self) -> Samples | Pairs:
        if self.names[0].startswith("expression/"):
            return samples(self.names[0], self.splits)
        return pairs(self.names, self.splits)


class HeldOut(Rows):
    fit: Rows | None = None
    """Score a separate fit on these rows, because the shipped one has seen the held-out rows."""


class Specification(Rows):
    options: TrainOptions = TrainOptions()
    annotation: str | None = None
    """A table of readable gene names."""
    card: dict[str, Any] = {}
    """Added to the card. An object, such as `training_data`, is merged with the one there."""
    held_out: list[HeldOut] = []
    calibrate_across_splits: bool = False


def data_path(name: str) -> Path:
    if not (root := os.environ.get("ROTOME_BENCHMARK_DATA")):
        raise SystemExit("Set ROTOME_BENCHMARK_DATA to the folder that holds the benchmark data.")
    return Path(root, name)


def samples(name: str, splits: list[str] | None = None) -> Samples:
    read = read_labelled(Upload.of(data_path(f"{name}.csv.gz")))
    column = read.annotations.pop("split", [])
    if splits is None:
        return read
    rows = np.flatnonzero(np.isin(column, splits))
    ids, labels = (np.array(texts)[rows].tolist() for texts in (read.ids, read.labels))
    return replace(read, ids=ids, labels=labels, values=read.values[rows], annotations={})


def pairs(names: list[str], splits: list[str] | None = None) -> Pairs:
    tables = []
    known: list[str] = []
    sequences: list[str] = []
    for name in names:
        files = (Upload.of(data_path(name) / f) for f in ("pairs.tsv.gz", "proteins.fasta.gz"))
        read = read_pairs(*files, labelled=True)
        table = read.table.filter(pl.col("split").is_in(splits)) if splits else read.table
        used, ends = np.unique(table.select("first", "second").to_numpy(), return_inverse=True)
        first, second = (ends.reshape(-1, 2) + len(known)).astype(np.int32).T
        tables.append(table.select("a", "b", "label").with_columns(first=first, second=second))
        known += [read.proteins.names[i] for i in used]
        sequences += [read.proteins.sequences[i] for i in used]
    return Pairs(Proteins(known, sequences), pl.concat(tables))


def build(specification: Specification, threads: int = 1) -> ModelFile:
    def fit(rows: Rows) -> ModelFile:
        data = rows.read()
        if specification.annotation and isinstance(data, Samples):
            data.descriptions |= read_annotation(Upload.of(data_path(specification.annotation)))
        outcome = carry_out(Plan(data, specification.options), threads)
        print(f"{rows.title}, {outcome.report['protocol']}: {outcome.report['verdict']}")
        assert outcome.model is not None
        outcome.model.card["training_data"]["name"] = rows.title
        return outcome.model

    file = fit(specification)
    for rows in specification.held_out:
        tested = fit(rows.fit) if rows.fit else file
        report = evaluate(rows.read(), model=tested, threads=threads).report
        print(f"{rows.title}, held out: {report['verdict']}")
        which = f"a separate fit on {rows.fit.title}" if rows.fit else "this model"
        kept = ("verdict", "metrics", "baseline", "calls", "seen_in_training", "notes")
        entry = {"data": rows.title, "scored_by": which} | {
            k: report[k] for k in kept if k in report
        }
        file.card.setdefault("held_out", []).append(entry)
    if specification.calibrate_across_splits:
        splits = specification.splits or ()
        recalibrate(file, {name: pairs(specification.names, [name]) for name in splits}, threads)
    for key, value in specification.card.items():
        file.card[key] = file.card.get(key, {}) | value if isinstance(value, dict) else value
    return file


def main(
    names: Annotated[list[str], typer.Argument(help="Models with a NAME.json in this folder.")],
    threads: int = os.cpu_count() or 1,
    output: Annotated[Path, typer.Option(help="The folder to write to.")] = FOLDER,
) -> None:
    """Rebuild models from their specifications."""
    for name in names:
        specification = Specification.model_validate_json((FOLDER / f"{name}.json").read_text())
        path = output / f"{name}.safetensors"
        print(f"Wrote {path}: {path.write_bytes(build(specification, threads).to_bytes()):,} bytes")


if __name__ == "__main__":
    typer.run(main)
