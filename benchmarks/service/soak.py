"""Mixed jobs under random faults, each compared with a calm run.

`python -m benchmarks.service.soak [embedded|celery] [JOBS]`
"""

import os
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import func, select

from rotome.proteins.weights import ESM2_8M
from rotome.store import queue, tables
from tests.app import made_up
from tests.sites import Daemon, Postgres, Site, eventually

JOBS_A_FAULT = 250

Request = tuple[str, dict[str, Any]]


def mixture() -> tuple[list[Request], list[float]]:
    """Requests of every kind, and how often each is sent."""
    samples = (made_up.EXAMPLES / "simulated-samples.csv").read_text()
    proteins = made_up.proteins(40, 80)
    many = {"proteins": proteins, "pairs": made_up.pair_list(made_up.pairs(proteins, 120_000))}
    table = {"expression": made_up.expression_table()}
    weighted = [
        *((("/predict", made_up.one_pair(seed)), 1) for seed in range(80)),
        (("/predict", {"model": "leukemia", "expression": samples}), 8),
        (("/features", {"proteins": made_up.proteins(3)}), 5),
        (("/screen", {"proteins": proteins, "top": 20}), 5),
        (("/predict", made_up.long_job(seed=1)), 1),
        (("/predict", many), 0.2),
        (("/evaluate", table), 0.4),
        (("/train", table), 0.4),
    ]
    return [request for request, _ in weighted], [weight for _, weight in weighted]


def outcome(site: Site, number: int, request: Request) -> Any:
    """A job's whole result, fetched as a careful client would: with a key, and again on errors."""
    path, body = request
    named = body | {"name": f"model-{number}"} if path == "/train" else body
    headers = {"Idempotency-Key": str(number), "Prefer": "wait=10"}

    def answer(method: str, address: str, **sent: Any) -> httpx.Response:
        def attempt() -> httpx.Response | None:
            response = site.client.request(method, address, headers=headers, **sent)
            return response if response.status_code != 503 else None

        return eventually(attempt, 600, (httpx.TransportError,)).raise_for_status()

    job = answer("POST", path, json=named).json()
    while job["status"] in ("queued", "running"):
        job = answer("GET", f"/jobs/{job['id']}").json()
    if job["status"] != "succeeded":
        return job["error"]
    result = job["result"]
    if result.get("next"):
        return answer("GET", f"/jobs/{job['id']}/result?format=csv").content
    own = {"checksum": job["model_checksum"], "model": None, "plots": None}
    return result | own


def faults(site: Site) -> dict[str, Callable[[], Any]]:
    database, host = site.database(), site.worker or site.server

    def signal_a_busy_worker(*signs: int) -> None:
        with suppress(AssertionError, ProcessLookupError):
            part = eventually(lambda: queue.running(database), 3, (Exception,))[0]
            pid = int(part.worker.rpartition("/")[2])
            for sign in signs if pid in [child.pid for child in host.children()] else ():
                os.kill(pid, sign)
                time.sleep(4 * (sign == signal.SIGSTOP))

    def restart(daemon: Daemon, end: Callable[[], Any]) -> Callable[[], Any]:
        return lambda: (end(), daemon.start())

    every = {
        "worker killed": lambda: signal_a_busy_worker(signal.SIGKILL),
        "worker paused past its lease": lambda: signal_a_busy_worker(
            signal.SIGSTOP, signal.SIGCONT
        ),
        "server killed": restart(site.server, site.server.kill),
        "SIGTERM": restart(host, host.stop),
    }
    if site.redis:
        every |= {
            "whole Celery worker killed": restart(host, host.kill),
            "Redis killed": restart(site.redis, site.redis.kill),
            "Redis flushed": site.redis.client.flushall,
            "PostgreSQL restarted": restart(site.postgres, site.postgres.stop),
        }
    return every


def soak(new_site: Callable[[], Site], count: int) -> bool:
    requests, weights = mixture()
    with new_site() as site:
        calm = [outcome(site, number, request) for number, request in enumerate(requests)]
        assert '"failed"' not in site.logs()
    chance, done, struck = random.Random(0), threading.Event(), Counter[str]()
    picks = chance.choices(range(len(requests)), weights, k=count)
    faulty, due = set(chance.sample(range(count), count // JOBS_A_FAULT)), threading.Semaphore(0)

    def torment(site: Site) -> None:
        every, deck = faults(site), []
        while due.acquire() and not done.is_set():
            deck = deck or chance.sample(list(every), len(every))
            every[name := deck.pop()]()
            struck[name] += 1

    def agrees(number: int) -> bool:
        if number in faulty:
            due.release()
        return outcome(site, number, requests[picks[number]]) == calm[picks[number]]

    began = time.monotonic()
    with new_site() as site, ThreadPoolExecutor(9) as pool:
        tormentor = pool.submit(torment, site)
        try:
            same = sum(pool.map(agrees, range(count)))
        finally:
            done.set()
            due.release()
        tormentor.result()
        by_status = select(tables.jobs.c.status, func.count()).group_by(tables.jobs.c.status)
        stored = {row[0]: row[1] for row in site.database().rows(by_status)}
    print(f"{count:,} jobs in {time.monotonic() - began:.0f} s under {struck.total()} faults:")
    print(dict(struck), f"Stored: {stored}. The same as in the calm run: {same:,}.", sep="\n")
    return same == count and stored == {"succeeded": count}


def main(set_up: str = "celery", count: str = "10000") -> None:
    postgres = Postgres().start() if set_up == "celery" else None
    try:
        with tempfile.TemporaryDirectory() as root:

            def new_site() -> Site:
                folder = Path(tempfile.mkdtemp(dir=root))
                return Site(folder, postgres, weights_dir=ESM2_8M.fetch().parent, lease_seconds=3)

            sys.exit(not soak(new_site, int(count)))
    finally:
        if postgres:
            postgres.remove()


if __name__ == "__main__":
    main(*sys.argv[1:])
