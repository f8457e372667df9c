"""Runs each study once, and writes its tables and figures."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from rotome.evaluation.library import evaluate
from rotome.evaluation.plots import plot
from rotome.expression.samples import Samples
from rotome.proteins.pairs import Pairs


class Notebook:
    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self.threads = folder, threads
        folder.mkdir(parents=True, exist_ok=True)

    def once(self, name: str, settings: Any, compute: Callable[[], Any]) -> Any:
        digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:8]
        path = self.folder / f"{name}-{digest}.json"
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(compute()))
            partial.replace(path)
        return json.loads(path.read_text())

    def study(self, name: str, read: Callable[[], Samples | Pairs], **options: Any) -> Any:
        """An evaluation's data. Classifiers' own votes are judged, as in the papers."""
        return self.once(
            name,
            options,
            lambda: evaluate(read(), threads=self.threads, calibrate=False, **options).data,
        )

    def figure(self, name: str, data: dict[str, Any], kind: str) -> None:
        (self.folder / f"{name}.png").write_bytes(plot(data, kind, "png"))


def compared(data: dict[str, Any]) -> dict[str, Any]:
    return {entry["name"]: entry for entry in data["report"]["comparison"]["recipes"]}


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n")
