"""Workers under Celery, signalled through Redis.

A message only says "look at the queue": SQL decides which part a worker gets. So a message that
is lost, doubled or sent to a worker without the right profile source does no harm.
"""

import multiprocessing
import os
import socket
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from celery import Celery
from celery import signals as celery_signals
from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from rotome.store import register
from rotome.store.database import Database
from worker.logs import configure_logging, log
from worker.node import Node
from worker.offers import ALL, Offers, registered_offers
from worker.settings import Settings
from worker.signals import MAX_WAKE

TASK = "rotome.work"
QUEUE = "rotome"
_ENDED = "rotome.ended"
_TIMEOUTS: dict[str, Any] = {"socket_timeout": 1, "socket_connect_timeout": 1}


class _RedisSignals:
    def __init__(self, broker_url: str, queue: str = QUEUE) -> None:
        self._queue = queue
        self._redis = Redis.from_url(broker_url, retry=Retry(NoBackoff(), 1), **_TIMEOUTS)
        self._celery = Celery(set_as_current=False, broker=broker_url)
        # Without these, publishing hangs for as long as the broker is down.
        self._celery.conf.broker_transport_options = {**_TIMEOUTS, "max_retries": 0}

    def wake(self, count: int) -> None:
        try:
            for _ in range(min(count, MAX_WAKE)):
                self._celery.send_task(TASK, queue=self._queue, retry=False, ignore_result=True)
        except (OperationalError, RedisError):
            log.warning("The broker is not answering. Queued jobs start when it is back.")

    def ended(self, job_id: str) -> None:
        with suppress(RedisError):
            self._redis.publish(_ENDED, job_id)


class Distributed(_RedisSignals):
    """The `Dispatcher` of a server whose workers run elsewhere."""

    def __init__(self, broker_url: str, database: Database) -> None:
        super().__init__(broker_url)
        self._database = database
        self._stop = threading.Event()

    def start(self, on_ended: Callable[[str], None]) -> None:
        threading.Thread(target=self._listen, args=(on_ended,), daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def offers(self, names: Sequence[str] = ALL) -> Offers:
        return registered_offers(self._database)

    def checks(self) -> dict[str, bool]:
        checks = {"workers": bool(register.live_nodes(self._database)), "broker": False}
        with suppress(RedisError):
            checks["broker"] = bool(self._redis.ping())
        return checks

    def _listen(self, on_ended: Callable[[str], None]) -> None:
        while not self._stop.is_set():
            with suppress(RedisError), self._redis.pubsub() as channel:
                channel.subscribe(_ENDED)
                while not self._stop.is_set():
                    if message := channel.get_message(ignore_subscribe_messages=True, timeout=1):
                        on_ended(message["data"].decode())
            self._stop.wait(0.5)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def run_celery(settings: Settings, broker_url: str) -> None:
    """Be a Celery worker until SIGTERM or SIGINT, which make the pool hand its parts back."""
    # Imported before the pool forks, so that its children share the loaded modules.
    from worker.runner import Worker

    name = f"{socket.gethostname()}.{uuid.uuid4().hex[:8]}"
    own_queue = f"{QUEUE}.{name}"
    stopping = multiprocessing.RawValue("b", 0)
    stop = threading.Event()
    database = settings.open_database(migrate=True)
    node = Node(name, settings, database, _RedisSignals(broker_url, own_queue), _is_alive)

    celery = Celery("rotome", broker=broker_url)
    celery.conf.update(
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
    )

    @cache
    def worker() -> Worker:
        """Made in the child: threads and connections do not survive a fork."""
        return Worker(settings, name, _RedisSignals(broker_url), lambda: bool(stopping.value))

    @celery.task(name=TASK)
    def work() -> None:
        worker().drain()

    @celery_signals.setup_logging.connect
    def on_setup(**_: Any) -> None:
        configure_logging()

    @celery_signals.worker_ready.connect
    def on_ready(**_: Any) -> None:
        threading.Thread(target=node.run, args=(stop,), daemon=True).start()
        log.info("worker ready")

    @celery_signals.worker_shutting_down.connect
    def on_shutdown(**_: Any) -> None:
        stopping.value = 1
        stop.set()

    options = [f"--concurrency={settings.workers}", f"--queues={QUEUE},{own_queue}"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    celery.worker_main(["--quiet", "worker", f"--hostname=rotome@{name}", *options, *quiet])
