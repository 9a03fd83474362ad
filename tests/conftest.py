import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import settings

from benchmarks.real_data import DATA
from tests.browser import browser, visit

__all__ = ["browser", "visit"]

settings.register_profile("quick", deadline=None, max_examples=20, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Mark the first case of every test as quick, unless it is marked slow or needs a browser or the real data."""
    first_cases = {}
    for item in items:
        first_cases.setdefault(item.nodeid.partition("[")[0], item)
    for item in first_cases.values():
        if not (item.get_closest_marker("slow") or {"browser", "data"} & set(item.fixturenames)):
            item.add_marker("quick")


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
