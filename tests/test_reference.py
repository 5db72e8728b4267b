"""The API reference lists every public name, with its arguments and an example that runs."""

import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest

import jigo
from helpers import ROOT, arena

PUBLIC_MODULES = """
    envs envs.go envs.go.sgf envs.symmetry agents agents.training agents.training.tiny5
    arena.tournament arena.evaluation arena.datasets arena.servers.worker
"""
PAGES = "".join(page.read_text() for page in sorted(ROOT.glob("docs/reference/*.md")))
MEMBERS = dict(re.findall(r"^::: (\S+)\n.*members: \[(.*)\]", PAGES, re.MULTILINE))
LISTED = {path: pkgutil.resolve_name(path) for path in MEMBERS}
CALLABLES = [path for path, thing in LISTED.items() if callable(thing)]


@pytest.mark.parametrize("name", PUBLIC_MODULES.split())
def test_every_exported_name_is_listed(name):
    module = importlib.import_module(f"jigo.{name}")
    assert [one for one in module.__all__ if getattr(module, one) not in LISTED.values()] == []


@pytest.mark.slow
@pytest.mark.parametrize("path", CALLABLES)
def test_its_example_runs(path):
    names = {listed.rpartition(".")[2]: thing for listed, thing in LISTED.items()}
    names |= {"np": np, "Path": Path, "gymnasium": gymnasium, "pettingzoo": pettingzoo}
    names["__name__"] = __name__
    test = doctest.DocTestParser().get_doctest(LISTED[path].__doc__, names, path, None, 0)
    result = doctest.DocTestRunner().run(test)
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.parametrize("path", [one for one in CALLABLES if inspect.isfunction(LISTED[one])])
def test_a_function_explains_each_argument(path):
    text = LISTED[path].__doc__.partition("Examples:")[0]
    names = inspect.signature(LISTED[path]).parameters
    assert [name for name in names if not re.search(rf"`{name}`|[ *]{name}: ", text)] == []


def test_the_version_is_the_same_everywhere():
    assert arena("--version").stdout == f"jigo {jigo.__version__}\n"
    assert f"\nversion: {jigo.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f'\nversion = "{jigo.__version__}"\n' in (ROOT / "pyproject.toml").read_text()
