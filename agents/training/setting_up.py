"""What the command and the function both do around a run. It leaves importing torch until later."""

import contextlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...envs.support.checks import whole_number
from ...envs.support.files import holding
from ..processes.ray_cluster import RemoteExecutor, connected
from .plan_file import read_plan, write_plan

if TYPE_CHECKING:
    from .rounds import Training
    from .trainable import Trainable

HEADING = "Round    Games  Value loss  Held out  Policy loss  Held out  Share of the points"
_WIDTHS = {"value": 12, "held-out value": 10, "policy": 13, "held-out policy": 10}


def check_libraries(*names: str) -> None:
    names = names or ("torch", "onnxscript", "tensorboard")
    if missing := [name for name in names if importlib.util.find_spec(name) is None]:
        advice = f"pip install {' '.join(missing)}, or the project's train extra"
        raise RuntimeError(f"training needs {' and '.join(missing)}: {advice}")


@contextlib.contextmanager
def open_run(
    folder: Path, trainable: "Trainable", rounds: int | None, ray: str | None, is_new: bool
) -> Iterator[tuple["Training", int]]:
    """Gives the run, and the rounds that it is to reach."""
    from . import run_folder
    from .rounds import Training

    plan = trainable.plan
    rounds = None if rounds is None else whole_number("rounds", rounds, 1)
    with contextlib.ExitStack() as stack:
        remote = None if ray is None else RemoteExecutor(stack.enter_context(connected(ray)))
        if is_new:
            run_folder.check_is_free(folder)
            folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(holding(folder))
        if is_new:
            run_folder.check_is_free(folder)  # now that no other run can be writing there
            run_folder.create(folder, plan, rounds or plan.defaults.rounds, trainable.start)
        stored, stored_rounds = read_plan(folder)
        run_folder.check_has_checkpoint(folder)
        run_folder.clear_partial_files(folder)
        training = Training(folder, trainable, remote)
        finished = range(1, len(training.log) + 1)
        if any(plan.rate_share(past) != stored.rate_share(past) for past in finished):
            raise ValueError(f"--anneal cannot change the {len(finished)} rounds that are finished")
        write_plan(folder, plan, rounds or stored_rounds)
        yield training, rounds or stored_rounds


def line_for(row: dict[str, float]) -> str:
    """A round of the log, under `HEADING`."""
    losses = "".join(
        f"{row[name]:{width}.3f}" if name in row else " " * width for name, width in _WIDTHS.items()
    )
    scores = [f"{100 * row[name]:.0f}% {name[6:]}" for name in row if "score v" in name]
    return f"{row['round']:5} {row['games']:8,}{losses}  {', '.join(scores)}".rstrip()
