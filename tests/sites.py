"""Real installations on loopback, for tests and benchmarks: servers, workers, Redis, PostgreSQL."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

WAIT = {"Prefer": "wait=240"}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(look, seconds=120, tolerating=()):
    """The first true value of `look()`."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(*tolerating):
            if value := look():
                return value
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (str(debian[-1]) if debian else None)


class Daemon:
    """A program in a process group of its own, which can be stopped and started again."""

    def __init__(self, command, log, answers=lambda: True, **options):
        self.command, self.log, self.answers, self.options = command, log, answers, options
        self.process = None

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, process_group=0, **self.options
            )
        return self

    def wait(self):
        def up():
            assert self.process.poll() is None, self.log.read_text()
            return self.answers()

        eventually(up, tolerating=(httpx.TransportError, redis.RedisError, psycopg.Error))
        return self

    def start(self):
        return self.launch().wait()

    def stop(self, sign=signal.SIGTERM):
        self.process.send_signal(sign)
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)


class Redis(Daemon):
    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url)
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port)]
        super().__init__(
            [*command, "--save", ""], folder / "redis.log", self.client.ping, cwd=folder
        )


class Postgres(Daemon):
    def __init__(self):
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="rotome-postgres-"))
        options = {"cwd": self.folder}
        if os.geteuid() == 0:
            options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        data, port = self.folder / "data", free_port()
        initdb = [program("initdb"), "-D", data, "-U", "rotome", "-A", "trust", "-E", "UTF8", "-N"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        self.address = f"postgresql://rotome@127.0.0.1:{port}"
        command = [program("postgres"), "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
        super().__init__(command, self.folder / "log", lambda: self.run("SELECT 1"), **options)

    def run(self, statement):
        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            return connection.execute(statement)

    def new_database(self):
        name = f"rotome_{uuid.uuid4().hex}"
        self.run(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def stop(self, sign=signal.SIGINT):
        return super().stop(sign)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)


class Site:
    """A server with its own workers or, given PostgreSQL, with Redis and a Celery worker.

    `settings` become `ROTOME_` variables. `folder` holds the data folder and the logs.
    """

    def __init__(self, folder, postgres=None, program=(sys.executable, "-m", "app"), **settings):
        self.folder, self.postgres, self.program = Path(folder), postgres, list(program)
        self.redis = Redis(self.folder) if postgres else None
        settings = {"data_dir": self.folder / "data", "workers": 2, **settings}
        if postgres:
            settings |= {"database_url": postgres.new_database(), "broker_url": self.redis.url}
        self.env = {name: v for name, v in os.environ.items() if not name.startswith("ROTOME_")}
        self.env |= {f"ROTOME_{name.upper()}": str(value) for name, value in settings.items()}
        self.daemons = [self.redis] if postgres else []
        self.server, self.client = self.new_server()
        self.url = str(self.client.base_url)
        self.worker = self.new_worker() if postgres else None

    def _daemon(self, *arguments, **options):
        log = self.folder / f"{arguments[0]}-{len(self.daemons)}.log"
        self.daemons.append(Daemon([*self.program, *arguments], log, env=self.env, **options))
        return self.daemons[-1]

    def new_server(self):
        port = free_port()
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False)
        return self._daemon(
            "serve", "--port", str(port), answers=lambda: client.get("/health")
        ), client

    def new_worker(self):
        return self._daemon("worker")

    def __enter__(self):
        try:
            for daemon in self.daemons:
                daemon.launch()
            for daemon in self.daemons:
                daemon.wait()
            eventually(lambda: self.client.get("/ready").is_success)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for daemon in reversed(self.daemons):
            if daemon.process:
                daemon.kill()

    def command(self, *arguments, **options):
        """Run `rotome ...` with this site's settings."""
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, **options)

    def database(self):
        from rotome.store.database import Database

        file = Path(self.env["ROTOME_DATA_DIR"], "rotome.sqlite")
        return Database(self.env.get("ROTOME_DATABASE_URL") or file)

    def logs(self):
        return "".join(d.log.read_text() for d in self.daemons if d is not self.redis and d.process)

    def submit(self, path, **request):
        """The id of a new job. `request` is as for `httpx.post`."""
        response = self.client.post(path, **request)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id):
        return self.client.get(f"/jobs/{job_id}").json()

    def ended(self, job_id):
        return self.client.get(f"/jobs/{job_id}", headers=WAIT).json()

    def succeeded(self, path, **request):
        """Submit and wait. Gives the job, with the first page or the report under `result`."""
        response = self.client.post(path, headers=WAIT | request.pop("headers", {}), **request)
        assert response.status_code == 200, response.text
        assert response.json()["status"] == "succeeded", (response.text, self.logs()[-3000:])
        return response.json()

    def result(self, path, **request):
        return self.succeeded(path, **request)["result"]

    def refused(self, path, status=422, **request):
        """The `detail` of the problem document that a POST must get."""
        response = self.client.post(path, **request)
        assert response.status_code == status, response.text[:1000]
        assert response.headers["content-type"] == "application/problem+json"
        assert response.json()["status"] == status
        return response.json()["detail"]
