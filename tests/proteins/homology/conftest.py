import shutil
import tempfile

import pytest

from tests.proteins.homology.families import build_small_database


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homology") / "Application Support"
    build_small_database(folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def small_database(built, monkeypatch):
    monkeypatch.setenv("ROTOME_DATA_DIR", str(built))
    return built


@pytest.fixture
def no_database(tmp_path, monkeypatch):
    monkeypatch.setenv("ROTOME_DATA_DIR", str(tmp_path / "data"))
    yield tmp_path / "data"
    shutil.rmtree(tmp_path / "data", ignore_errors=True)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files, in this process and those that it starts."""
    folder = tmp_path / "scratch space"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
