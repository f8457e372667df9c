"""Metrics read from the database, where workers on any host leave their counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)

from rotome.store import queue, register
from rotome.store.database import Database


@dataclass
class StoreMetrics:
    database: Database

    def collect(self) -> Iterator[Metric]:
        waiting = queue.queued(self.database)
        depth, age = sum(w.depth for w in waiting), max((w.age for w in waiting), default=0)
        running = len(queue.running(self.database))
        yield GaugeMetricFamily("rotome_queue_depth", "Parts of jobs that wait for a worker", depth)
        yield GaugeMetricFamily("rotome_queue_age_seconds", "The longest wait among them", age)
        yield GaugeMetricFamily("rotome_running_parts", "Parts that workers hold", running)

        counts = {(row.name, row.label): row.value for row in register.counts(self.database)}
        steps = SummaryMetricFamily("rotome_step_seconds", "Time in each step", labels=["step"])
        for (name, step), count in counts.items():
            if name == "step_count":
                steps.add_metric(
                    [step], int(count), counts.get(("step_microseconds", step), 0) / 1e6
                )
        yield steps
        labels = ["level", "result"]
        cache = CounterMetricFamily("rotome_feature_cache", "Proteins looked up", labels=labels)
        for level, result in product(("vector", "profile"), ("hit", "miss")):
            cache.add_metric([level, result], counts.get((f"cache_{result}", level), 0))
        yield cache
