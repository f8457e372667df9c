"""Threads over kernels that release the GIL. They work in daemonic and forked processes."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from rotome.progress import Progress, silent, span

Item = TypeVar("Item")
Result = TypeVar("Result")

_REPORT_SECONDS = 0.2


def thread_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int = 1,
    progress: Progress = silent,
) -> list[Result]:
    """`function(item)` for each item, in order. `progress` is called on the caller's thread."""
    return thread_map_reporting(lambda item, _: function(item), items, threads, progress)


def thread_map_reporting(
    function: Callable[[Item, Progress], Result],
    items: Iterable[Item],
    threads: int = 1,
    progress: Progress = silent,
) -> list[Result]:
    """As `thread_map`, for long items, which report through a callback of their own.

    When `progress` or an item raises, running items stop at their next report.
    """
    items = list(items)
    if threads <= 1 or len(items) <= 1:
        results = []
        for index, item in enumerate(items):
            step = span(progress, index / len(items), (index + 1) / len(items))
            results.append(function(item, step))
            progress((index + 1) / len(items))
        return results

    done = [0.0] * len(items)
    stopped = Event()

    def run(index: int) -> Result:
        def report(fraction: float) -> None:
            if stopped.is_set():
                raise CancelledError
            done[index] = fraction

        result = function(items[index], report)
        done[index] = 1.0
        return result

    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        futures = [pool.submit(run, index) for index in range(len(items))]
        pending = set(futures)
        while pending:
            finished, pending = wait(pending, _REPORT_SECONDS, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            progress(sum(done) / len(items))
        return [future.result() for future in futures]
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
