import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def benchmark_data():
    folder = os.environ.get("ROTOME_BENCHMARK_DATA")
    if not folder:
        pytest.skip("set ROTOME_BENCHMARK_DATA to the folder that holds the benchmark data")
    return Path(folder)
