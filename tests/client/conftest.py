import pytest

from rotome import Client
from tests.sites import Site


@pytest.fixture(scope="module")
def server(tmp_path_factory, weights_dir):
    with Site(tmp_path_factory.mktemp("client"), weights_dir=weights_dir) as site:
        yield site


@pytest.fixture
def client(server):
    with Client(server.url, key="") as connected:
        yield connected
