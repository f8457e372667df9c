import threading
import time

import pytest

from rotome.trees.threads import thread_map, thread_map_reporting


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order_and_progress_on_the_callers_thread(threads):
    callers = set()

    def slower_first(item):
        time.sleep((5 - item) / 1000)
        return item * item

    def progress(fraction):
        callers.add(threading.current_thread())

    assert thread_map(slower_first, range(5), threads, progress) == [0, 1, 4, 9, 16]
    assert callers == {threading.current_thread()}


def endless(item, report):
    while item:
        report(0.5)
        time.sleep(0.001)
    raise KeyError(item)


@pytest.mark.parametrize("threads", [1, 2])
def test_cancelling_stops_running_items_and_leaves_no_thread(threads):
    def cancel(fraction):
        raise InterruptedError

    before = threading.active_count()
    with pytest.raises(InterruptedError):
        thread_map_reporting(endless, [1] * 10, threads, cancel)
    assert threading.active_count() == before


def test_an_items_error_stops_the_others_and_passes_through():
    with pytest.raises(KeyError):
        thread_map_reporting(endless, [1, 0], 2)
