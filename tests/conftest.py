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
