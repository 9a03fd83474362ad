import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings

from benchmarks.real_data import DATA
from tests.browser import browser, visit

__all__ = ["browser", "visit"]

settings.register_profile("quick", deadline=None, max_examples=20, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real data is not beside the checkout")
    return DATA


@pytest.fixture
def eager_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as threads:
        yield threads
    sys.setswitchinterval(interval)
