"""Where compiled kernels are kept. A file in place of a folder blocks writing, even for root."""

import os
import subprocess
import sys

import pytest

MODULE = """
from rotome.trees.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()
    home = str(tmp_path / "home")
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    command = [sys.executable, tmp_path / "module.py"]
    return lambda: subprocess.check_output(command, env=environment, text=True).split()


def test_a_read_only_install_compiles_once(run):
    assert [run(), run()] == [["42", "0"], ["42", "1"]]


def test_kernels_run_where_nothing_can_be_written(run, tmp_path):
    (tmp_path / "home").touch()
    assert run() == ["42", "0"]
