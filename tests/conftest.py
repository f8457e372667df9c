import os
from pathlib import Path

import pytest
from hypothesis import settings

from rotome.errors import NotReadyError
from tests import sites

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def benchmark_data():
    folder = os.environ.get("ROTOME_BENCHMARK_DATA")
    if not folder:
        pytest.skip("set ROTOME_BENCHMARK_DATA to the folder that holds the benchmark data")
    return Path(folder)


def lacking(reason):
    """Skip for want of a program or the network. CI must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def weights_dir():
    """The language model, downloaded once into the user's own data folder."""
    from rotome.proteins.weights import ESM2_8M

    try:
        return ESM2_8M.fetch().parent
    except NotReadyError as error:
        lacking(error.detail)


@pytest.fixture(scope="session")
def postgres():
    if not (sites.program("postgres") and sites.program("redis-server")):
        lacking("PostgreSQL and Redis are not both installed")
    server = sites.Postgres().start()
    yield server
    server.remove()


@pytest.fixture(scope="session", params=["embedded", "celery"])
def make_site(request, tmp_path_factory, weights_dir):
    """Makes a site of each set-up in turn, to be entered with `with`."""
    postgres = request.getfixturevalue("postgres") if request.param == "celery" else None

    def make(**settings):
        folder = tmp_path_factory.mktemp(request.param)
        return sites.Site(folder, postgres, **{"weights_dir": weights_dir, **settings})

    return make


@pytest.fixture(scope="session")
def site(make_site):
    """One running site of each set-up, shared by the tests that break nothing."""
    with make_site() as running:
        yield running
