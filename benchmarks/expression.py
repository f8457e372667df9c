"""Expression accuracy, guards and speed, beside the peers: `python -m benchmarks.expression`.

Needs ROTOME_BENCHMARK_DATA and the `benchmarks` dependency group; Weka's rows need Debian's `weka`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Annotated

import numpy as np
import typer
from threadpoolctl import threadpool_limits

from benchmarks import expression_guards, expression_peers, expression_speed
from models.build import data_path, samples
from rotome.evaluation.library import carry_out
from rotome.evaluation.options import EvaluateOptions
from rotome.evaluation.plan import Plan
from rotome.expression.inputs import read_labelled
from rotome.expression.recipe import PRESETS
from rotome.formats.upload import Upload

SETS = ("colon", "cns", "leukemia", "breast", "lung", "mll", "srbct")
OTHER_SETS = ("lung5", "cervical_mirna")


class Table(StrEnum):
    accuracy = "accuracy"
    guards = "guards"
    selectors = "selectors"
    training = "training"


def accuracy() -> Iterator[list[object]]:
    results: dict[str, list[float]] = {}
    for name in SETS + OTHER_SETS:
        data, found = samples(f"expression/{name}"), {}
        for preset in ("default", "paper"):
            plan = Plan(data, EvaluateOptions(recipe=preset, folds=5, repeats=10))
            report = carry_out(plan).report
            found[f"Rotome, `{preset}`"] = report["metrics"]["accuracy"]
        found |= expression_peers.accuracies(data.values, plan.rows.labels, plan.folds)
        found["Always the largest class"] = report["baseline"]["accuracy"]
        for method, value in found.items():
            results.setdefault(method, []).append(100 * value)
    yield ["Accuracy, %", *SETS, "Mean", *OTHER_SETS]
    for method, values in results.items():
        values.insert(len(SETS), float(np.mean(values[: len(SETS)])))
        yield [method, *(f"{value:.1f}" for value in values)]


def guards() -> Iterator[list[object]]:
    paths = {name: data_path(f"expression/{name}.csv.gz") for name in SETS + OTHER_SETS}
    sets = {name: read_labelled(Upload.of(path)) for name, path in paths.items()}
    counts = {name: expression_guards.measure(name, sets, PRESETS["default"]) for name in sets}
    counts["All"] = sum(counts.values(), Counter[str]())
    shares = {"refused": "genuine files", "unlabelled": "genuine samples"}
    shares |= {f"{kind} caught": kind for kind in expression_guards.WRONG_KINDS}
    yield [
        "Set",
        "Genuine files refused",
        "Genuine samples unlabelled",
        *list(shares)[2:],
        "Missed",
    ]
    for name, count in counts.items():
        missed = ", ".join(key[8:] for key in count if key.startswith("missed: ") and name in sets)
        yield [name, *(f"{count[a]:,} of {count[b]:,}" for a, b in shares.items()), missed]


def show(rows: Iterable[list[object]]) -> None:
    for number, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def main(
    tables: Annotated[list[Table] | None, typer.Argument(help="By default, all.")] = None,
    limit: Annotated[int, typer.Option(help="CPU seconds before a peer is stopped.")] = 6,
) -> None:
    rows = {
        Table.accuracy: accuracy(),
        Table.guards: guards(),
        Table.selectors: expression_speed.selectors(limit),
        Table.training: expression_speed.training(),
    }
    with threadpool_limits(1):
        for table in tables or Table:
            show(rows[table])


if __name__ == "__main__":
    typer.run(main)
