"""Compiled code is never stale, whenever the source changes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hannan
from hannan.numerics.sources import source_of

pytestmark = pytest.mark.slow

LOAD = "from hannan import losses"
PRINT = "print(losses.costs(losses.Absolute(), 1, 4))"
EDIT = """
from pathlib import Path
path = Path("hannan/losses/point.py")
path.write_text(path.read_text().replace("return abs(forecast - outcome)\\n", "return 2 * abs(forecast - outcome)\\n"))
"""
UNDO = 'path.write_text(path.read_text().replace("return 2 * abs(", "return abs("))'


@pytest.fixture
def run(tmp_path, monkeypatch):
    """In a copy of the package."""
    shutil.copytree(Path(hannan.__file__).parent, tmp_path / "hannan", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return lambda *lines: subprocess.check_output([sys.executable, "-B", "-c", "\n".join(lines)], cwd=tmp_path).strip()


def test_a_change_to_a_callee_in_another_file_replaces_the_cached_code(run, tmp_path):
    assert run(LOAD, PRINT) == b"3.0"
    [old] = tmp_path.rglob("*.nbc")
    assert run(EDIT, LOAD, PRINT) == b"6.0"
    [new] = tmp_path.rglob("*.nbc")
    assert new != old


def test_code_loaded_before_a_change_is_not_cached_as_the_new(run):
    assert run(LOAD, EDIT, PRINT) == b"3.0"
    assert run(LOAD, PRINT) == b"6.0"


def test_code_loaded_after_a_change_is_not_cached_as_the_old(run):
    assert run("import hannan", EDIT, LOAD, UNDO, PRINT) == b"6.0"
    assert run(LOAD, PRINT) == b"3.0"


def test_a_kernels_key_is_what_it_imports_and_no_more():
    source = source_of(["hannan.forecast.drive", "hannan.forecast.auto.model"])
    assert all(f"class {name}(" in source for name in ("Guard", "MLPoly", "Square"))
    assert not any(f"class {name}" in source for name in ("Combiner(", "Game:", "SellerModel("))


def test_the_package_imports_its_modules_only_in_the_form_that_the_key_follows():
    lines = [line for path in Path(hannan.__file__).parent.rglob("*.py") for line in path.read_text().splitlines()]
    assert [line for line in lines if line.strip().startswith(("from .", "import hannan"))] == []
