import subprocess
import sys
import time

import numpy as np
import pytest

from rotome.proteins.homology.programs import ProgramError, Workspace
from tests.proteins.homology.families import programs_in
from tests.sites import eventually

WITH_A_CHILD = "sleep 60 &\nsleep 60"


def run(script, progress=lambda _: None, **options):
    with Workspace(**options) as workspace:
        (workspace.folder / "script").write_text(script)
        workspace.run("sh script", progress)


def assert_nothing_is_left(scratch):
    assert eventually(lambda: not programs_in(scratch) and not list(scratch.iterdir()), 10)


def test_a_program_sends_no_usage_report_and_leaves_nothing(scratch):
    run('test "$BLAST_USAGE_REPORT" = false && mktemp')
    assert_nothing_is_left(scratch)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo no such matrix >&2; exit 3", "failed with status 3: no such matrix"),
        ("kill -s KILL $$", "killed .* lack of memory"),
        ("kill -s SEGV $$", "ended by signal 11"),
    ],
)
def test_a_program_that_dies_gives_its_cause(scratch, script, cause):
    with pytest.raises(ProgramError, match=cause):
        run(script)
    assert_nothing_is_left(scratch)


def test_a_program_past_the_time_limit_is_ended_with_its_children(scratch, monkeypatch):
    monkeypatch.setenv("ROTOME_SEARCH_TIMEOUT", "0.3")
    with pytest.raises(ProgramError, match=r"after 0\.3 seconds.*ROTOME_SEARCH_TIMEOUT"):
        run(WITH_A_CHILD)
    assert_nothing_is_left(scratch)


def test_progress_is_asked_twice_a_second_and_can_cancel(scratch):
    calls = []

    def cancel_soon(_):
        calls.append(time.monotonic())
        if len(calls) == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(WITH_A_CHILD, cancel_soon)
    assert np.median(np.diff(calls)) < 0.5
    assert_nothing_is_left(scratch)


def test_programs_and_files_go_when_their_owner_is_killed(scratch):
    code = (
        "from rotome.proteins.homology.programs import Workspace\n"
        "with Workspace() as workspace:\n"
        f"    (workspace.folder / 'script').write_text({WITH_A_CHILD!r})\n"
        "    workspace.run('sh script')"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as owner:
        try:
            eventually(lambda: len(programs_in(scratch)) >= 2, 50)
        finally:
            owner.kill()
    assert_nothing_is_left(scratch)
