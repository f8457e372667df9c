"""Running BLAST+ and MMseqs2, so that neither a process nor a file outlives the work."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from rotome.errors import NotReadyError, RotomeError
from rotome.progress import Progress, silent

TIME_LIMIT_VARIABLE = "ROTOME_SEARCH_TIMEOUT"
_DEFAULT_TIME_LIMIT = 3600.0
_POLL_SECONDS = 0.2

# The guard's input closes when its parent dies, however that happens. It then ends its process
# group, which holds every program and whatever those started, and removes the folder.
_GUARD = 'trap "" TERM; read _; kill -s TERM 0; sleep 0.2; rm -rf -- "$1"; kill -s KILL 0'


class ProgramError(RotomeError):
    title = "The sequence search failed"


def installation_remedy(*programs: str) -> str | None:
    """What to run to get those of the programs that are missing, if any are."""
    missing = [program for program in programs if shutil.which(program) is None]
    if not missing:
        return None
    return (
        f"Not installed: {', '.join(missing)}. Run `sudo apt install ncbi-blast+ mmseqs2`"
        " (on macOS, `brew install blast mmseqs2`)."
    )


def require(*programs: str) -> None:
    if remedy := installation_remedy(*programs):
        raise NotReadyError(remedy)


class Workspace:
    """A temporary folder and the programs that run in it, from any number of threads.

    Leaving the `with` block ends the programs and removes the folder. So does the death of this
    process, even by SIGKILL.
    """

    def __init__(self, parent: Path | None = None, time_limit: float | None = None) -> None:
        self._parent = parent
        self._time_limit = time_limit or float(
            os.environ.get(TIME_LIMIT_VARIABLE) or _DEFAULT_TIME_LIMIT
        )

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = tempfile.TemporaryDirectory(prefix="rotome-", dir=self._parent)
            self.folder = Path(stack.enter_context(folder)).absolute()
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, "rotome-guard", self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
            stack.enter_context(self._guard)
            stack.callback(os.killpg, self._guard.pid, signal.SIGKILL)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def run(self, command: str, progress: Progress = silent) -> None:
        """Run a command of space-separated words, with paths relative to the folder. No shell."""
        words = command.split()
        deadline = time.monotonic() + self._time_limit
        progress(0.0)
        with subprocess.Popen(
            words,
            cwd=self.folder,
            env={**os.environ, "BLAST_USAGE_REPORT": "false", "TMPDIR": str(self.folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=self._guard.pid,
        ) as process:
            try:
                output = self._wait(process, words[0], deadline, progress)
            finally:
                process.kill()
        if process.returncode:
            raise ProgramError(_cause(words[0], process.returncode, output))

    def _wait(
        self, process: subprocess.Popen[bytes], program: str, deadline: float, progress: Progress
    ) -> bytes:
        while time.monotonic() < deadline:
            try:
                return process.communicate(timeout=_POLL_SECONDS)[0]
            except subprocess.TimeoutExpired:
                progress(0.0)
        raise ProgramError(
            f"{program} was stopped after {self._time_limit:g} seconds. To allow it longer, set"
            f" {TIME_LIMIT_VARIABLE} (in seconds) where the worker runs."
        )


def _cause(program: str, status: int, output: bytes) -> str:
    # Debian starts MMseqs2 through a shell script, which reports signal n as status 128 + n.
    if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return f"{program} was killed (signal 9). The usual cause is a lack of memory."
    ending = f"was ended by signal {-status}" if status < 0 else f"failed with status {status}"
    said = " ".join(output.decode(errors="replace").split())[-500:]
    return f"{program} {ending}: {said or 'it printed nothing'}"
