import gc
import os

import pytest
from hypothesis import settings

from helpers import NASTY_NAMES, find_program
from jigo.arena.tournament import run_tournament
from jigo.envs import Go

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already share out the cores
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """A very long test that began last would leave the other cores idle."""
    items.sort(key=lambda item: item.get_closest_marker("longest") is None)
    gc.freeze()  # or every full collection would go through all of torch and JAX


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, as a user would, and leaves sys.path as it was."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


@pytest.fixture(scope="session")
def gnugo_path():
    return find_program("gnugo")


@pytest.fixture(scope="session")
def nasty_run(tmp_path_factory):
    """A finished run of Go, with forfeits, whose names mean something in every format."""

    def fails(seen):
        raise ValueError("</script><img src=x>")

    agents = dict(zip(NASTY_NAMES, ["level1", "level2", fails], strict=True))
    return run_tournament(Go(5), agents, games=4, jobs=1, out=tmp_path_factory.mktemp("run")).folder
