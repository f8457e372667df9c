"""The service's latency, throughput and scaling: `python -m benchmarks.service [NAME...]`."""

import http.client
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import func, select, text

from rotome.proteins.weights import ESM2_8M
from rotome.store import jobs, queue
from tests.app import made_up
from tests.sites import WAIT, Daemon, Postgres, Site, eventually, free_port

Rows = Iterator[tuple[str, str]]
NewSite = Callable[..., Site]

PAIR = {"pairs": [dict(zip("ab", made_up.proteins(2, 450).values(), strict=True))]}


def caller(
    port: int, method: str, path: str, body: Any = None, **headers: str
) -> Callable[[], Any]:
    """One kept connection through http.client, whose own cost is far below httpx's."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    content = body and json.dumps(body).encode()

    def call() -> bytes:
        connection.request(method, path, content, headers)
        response = connection.getresponse()
        answer = response.read()
        assert response.status < 300, answer
        return answer

    return call


def port_of(site: Site) -> int:
    return site.client.base_url.port


def seconds(call: Callable[[], Any]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def milliseconds(call: Callable[[], Any], count: int) -> list[float]:
    return [1000 * seconds(call) for _ in range(count)]


def start_plain(site: Site) -> int:
    """The peer's server, on the site's own database and broker. It ends with the site."""
    port, url = free_port(), site.database().engine.url.render_as_string()
    env = site.env | {"PLAIN_DATABASE_URL": url}
    commands = [f"uvicorn benchmarks.service.plain:app --no-access-log --port {port}"]
    if site.redis:
        commands.append("celery -A benchmarks.service.plain.celery worker --concurrency 2")
    for command in commands:
        daemon = Daemon(
            [sys.executable, "-m", *command.split()], site.folder / "plain.log", env=env
        )
        site.daemons.append(daemon.start())
    eventually(lambda: caller(port, "POST", "/row")(), tolerating=(OSError,))
    return port


def warm(site: Site) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: site.result("/predict", json=PAIR), range(40)))


def latency(new_site: NewSite) -> Rows:
    with new_site() as site:
        plain = caller(start_plain(site), "POST", "/row")
        warm(site)
        ours = caller(port_of(site), "POST", "/predict", PAIR, **WAIT)
        turns = [(milliseconds(plain, 50), milliseconds(ours, 50)) for _ in range(10)]
        peer, own = np.median(turns, axis=(0, 2))
        yield (
            "Cached pair, waiting; one-row route",
            f"{own:.2f} ms; {peer:.2f} ms: {own / peer:.1f}x",
        )


def throughput(new_site: NewSite, count: int = 2000, clients: int = 4) -> Rows:
    def rate(new_caller: Callable[[], Callable[[], Any]], finished: Callable[[], bool]) -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(lambda _: milliseconds(new_caller(), count // clients), range(clients)))
        eventually(finished, 600)
        return count / (time.perf_counter() - began)

    with new_site(max_unfinished_jobs=count) as site:
        database = site.database()
        warm(site)
        unfinished = select(func.count()).where(jobs.UNFINISHED)
        ours = partial(caller, port_of(site), "POST", "/predict", PAIR)
        own = rate(ours, lambda: not database.row(unfinished)[0])
        if not site.redis:
            yield "Cached-pair jobs a second", f"{own:.0f}"
            return
        plain = partial(caller, start_plain(site), "POST", "/task")
        stored = text("SELECT count(*) FROM celery_taskmeta")
        plain()()
        eventually(lambda: database.row(stored)[0], tolerating=(Exception,))
        milliseconds(plain(), 39)
        eventually(lambda: database.row(stored)[0] == 40)
        peer = rate(plain, lambda: database.row(stored)[0] == 40 + count)
        yield (
            "Cached-pair jobs a second; empty Celery tasks",
            f"{own:.0f}; {peer:.0f}: {own / peer:.2f}x",
        )


def paced_p99(call: Callable[[], Any]) -> float:
    def pause_and_time() -> float:
        time.sleep(0.003)
        return 1000 * seconds(call)

    return float(np.percentile([pause_and_time() for _ in range(1000)], 99))


def crowded(new_site: NewSite) -> Rows:
    with new_site() as site:
        warm(site)
        database = site.database()
        status = caller(
            port_of(site), "GET", f"/jobs/{site.succeeded('/predict', json=PAIR)['id']}"
        )
        idle = paced_p99(status)
        screen = site.submit("/screen", json={"proteins": made_up.proteins(20_000, 450)})
        eventually(lambda: len(queue.running(database)) == 2)
        busy = paced_p99(status)
        fresh = (made_up.proteins(2, 450, seed).values() for seed in range(1, 11))
        requests = [{"pairs": [{"a": a, "b": b}]} for a, b in fresh]
        slowest = max(seconds(partial(site.result, "/predict", json=pair)) for pair in requests)
        assert site.job(screen)["status"] == "running"

        def cancel() -> None:
            site.client.post(f"/jobs/{screen}/cancel")
            eventually(lambda: site.logs().count('"interrupted"') >= 2)

        yield "An uncached pair during a screen, slowest of 10", f"{slowest:.2f} s"
        yield (
            "Status p99 during a screen; idle",
            f"{busy:.2f} ms; {idle:.2f} ms: {busy / idle:.1f}x",
        )
        yield "Cancelling the screen stops its workers in", f"{seconds(cancel):.2f} s"


def scaling(new_site: NewSite) -> Rows:
    times = []
    for workers in (1, 2):
        with new_site(workers=workers, threads=1) as site:
            warm(site)
            site.result("/predict", json=made_up.long_job(seed=1))
            times.append(seconds(partial(site.result, "/predict", json=made_up.long_job(2, 600))))
    one, two = times
    yield "600 new proteins, one worker; two", f"{one:.1f} s; {two:.1f} s: {one / two:.2f}x"


_FILL = """
    WITH RECURSIVE ids(n) AS (SELECT :first + 0 UNION ALL SELECT n + 1 FROM ids WHERE n < :last)
    INSERT INTO jobs (id, owner, kind, status, progress, created_at, finished_at, total, summary)
    SELECT CAST(n AS TEXT), '', 'predict', 'cancelled', 0, 1, 1, 0, '{}' FROM ids
"""


def polling(new_site: NewSite) -> Rows:
    with new_site() as site:
        medians = []
        for first, last in ((1, 100), (101, 1_000_000)):
            with site.database().write() as connection:
                connection.execute(text(_FILL), {"first": first, "last": last})
            polls = (
                caller(port_of(site), "GET", f"/jobs/{n}")
                for n in np.linspace(1, last, 100, dtype=int)
            )
            medians.append(np.median([milliseconds(poll, 10) for poll in polls]))
        few, many = medians
        yield (
            "A poll among a million jobs; among 100",
            f"{many:.2f} ms; {few:.2f} ms: {many / few:.2f}x",
        )


def main() -> None:
    measures = {m.__name__: m for m in (latency, throughput, crowded, scaling, polling)}
    postgres = Postgres().start()
    print("| Measure | Set-up | Result |\n|---|---|---|")
    try:
        with tempfile.TemporaryDirectory() as root:

            def new_site(server: Postgres | None, **settings: Any) -> Site:
                folder = Path(tempfile.mkdtemp(dir=root))
                return Site(folder, server, weights_dir=ESM2_8M.fetch().parent, **settings)

            for name in sys.argv[1:] or measures:
                for set_up, server in (("Embedded", None), ("Celery", postgres)):
                    for what, result in measures[name](partial(new_site, server)):
                        print(f"| {what} | {set_up} | {result} |", flush=True)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main()
