"""The manual's examples run: each page's Python blocks and `hannan` commands, in order, in one folder."""

import doctest
import importlib
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from docs.site.reference import public_modules, public_names
from hannan.rules.learning_rate import LearningRate

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            yield code
        else:
            commands = re.findall(r"^(?:\./run )?hannan (?!serve)(.*)", code.replace("\\\n", ""), re.M)
            yield from (shlex.split(command, comments=True) for command in commands)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    names = {"__name__": "manual"}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, page.name, "exec"), names)
        else:
            done = subprocess.run([sys.executable, "-m", "hannan", *example], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


DOCUMENTED = sorted(path for path in (ROOT / "src").rglob("*.py") if ">>> " in path.read_text())


@pytest.mark.parametrize("path", DOCUMENTED, ids=lambda path: path.stem)
def test_examples_in_docstrings_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    assert not doctest.testmod(module).failed


# Callers get these back, or implement them, but never make one.
NOT_CALLED = {
    *("Result", "Equilibrium", "TreeEquilibrium", "Ranking", "InputError", "Check", "Play", "Regrets", "Run", "Bound"),
    *("Decomposition", "Reliability", "Scorecard", "Account", "Demand", "Optimum", "Replay", "Decision", "Witness"),
    *("Player", "Rule", "Loss", "FiniteLoss", "LinearLearner", "Strategy", "Target", "VectorGame"),
    "CatalogueAccount",
}


def test_public_names_have_their_parameters_and_an_example():
    lacking = []
    for module in public_modules():
        for name, value in public_names(module).items():
            if name in NOT_CALLED:
                continue
            text = inspect.getdoc(value)
            listed = re.findall(r"\w+", " ".join(re.findall(r"^[\w*][\w*, ]*$(?=\n    )", text, re.M)))
            needed = [
                each.name
                for each in inspect.signature(value).parameters.values()
                if not (each.name.startswith("_") or isinstance(each.default, np.ndarray | LearningRate))
            ]
            lacking += [f"{name}: {word}" for word in needed if word not in listed and "**options" not in text]
            lacking += [f"{name}: an example"] * (">>> " not in text)
    assert lacking == []


@pytest.mark.slow
def test_the_site_builds_with_no_warning_and_a_full_reference(tmp_path):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "-c", "docs/site", ".", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "docs/glossary.html" in (tmp_path / "index.html").read_text("utf-8")
    assert "--interval" in (tmp_path / "docs/reference/commands.html").read_text("utf-8")
    for module in public_modules():
        page = (tmp_path / f"docs/reference/{module.__name__}.html").read_text("utf-8")
        assert [name for name in public_names(module) if f'id="{module.__name__}.{name}"' not in page] == []
