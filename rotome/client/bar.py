"""A progress bar on standard error, where someone is watching."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rotome.progress import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """It appears at the first report, on a terminal or in a notebook, and is gone at the end."""
    draw: Progress | None = None

    def report(fraction: float) -> None:
        nonlocal draw
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            draw = draw or stack.enter_context(_drawn(label))
            draw(fraction)

    with ExitStack() as stack:
        yield report


@contextmanager
def _drawn(label: str) -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    if console.is_jupyter:  # There Rich needs ipywidgets, and a rewritten line does not.
        yield lambda fraction: print(f"\r{label} {fraction:.0%}", end="", flush=True)
        print("\r" + " " * (len(label) + 5), end="\r")
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)
