"""Training runs of this code and of Jigo 0.2, each timed as a whole process on one core.

A finished run is kept in its folder, and is not made again.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "bfe7fa5"
KALAH = f"{ROOT}/benchmarks/kalah.py:Kalah"
STARTING_SECONDS = 8  # imports and the last plot, which `--minutes` does not count
_SECONDS_FILE = "cpu_seconds.txt"
# The release has neither these games, nor boards and hooks.
_OLD_IMPORTS = """
from jigo import envs
from jigo.envs import Rules, Symmetry
from jigo.envs.symmetry import square_symmetries
Board = lambda *_, **__: None
Shapes = lambda *arguments, **_: envs.Shapes(*arguments)
whole_number = lambda _, number, *__: number
"""


def timed_run(folder: Path, game: str, *flags: object, is_release: bool = False) -> float:
    """The CPU seconds of `train value`, once its kernels are compiled."""
    if not (folder / _SECONDS_FILE).exists():
        shutil.rmtree(folder, ignore_errors=True)  # a run that was cut short has no time
        command, environment = [sys.executable, "-m", "jigo.arena", "train", "value"], {}
        if is_release:
            source = _release(folder.parent.resolve())
            game, environment = _as_release_has_it(game, source), {"PYTHONPATH": str(source)}
        command += ["--game", game, "--jobs", "1"]

        def run(*more: object) -> float:
            before, words = os.times(), [*command, *map(str, more)]
            subprocess.run(words, env=os.environ | environment, stdout=sys.stderr, check=True)
            return sum(os.times()[2:4]) - sum(before[2:4])

        if not (trial := folder.with_name(f"{folder.name}-compiling")).exists():
            run("--out", trial, "--rounds", 2, "--games", 4)
        (folder / _SECONDS_FILE).write_text(f"{run('--out', folder, *flags):.1f}\n")
    return float((folder / _SECONDS_FILE).read_text())


def _release(runs: Path) -> Path:
    """A folder from which its `jigo` is imported."""
    if not (package := runs / RELEASE / "jigo").exists():
        package.mkdir(parents=True)
        files = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=files, cwd=package, check=True)
        (package / "__init__.py").symlink_to("arena/launcher/jigo/__init__.py")
    return package.parent


def _as_release_has_it(game: str, source: Path) -> str:
    if game == "connect-four":
        return f"{source}/jigo/examples/connect_four.py:ConnectFour"
    if game == KALAH:
        return game
    text = re.sub(r"(?m)^from \..*\n", "", (ROOT / f"envs/{game}.py").read_text())
    text = re.sub(r"(?m)^    @hook\n    def ", "    def unused_", text)
    (source / f"old_{game}.py").write_text(_OLD_IMPORTS + text)
    return f"{source}/old_{game}.py:{game.title()}"
