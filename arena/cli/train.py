"""`python -m arena train`. torch is imported only once the options are known to be sound."""

from __future__ import annotations

import contextlib
import dataclasses
import importlib.util
import shlex
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

from ..console.text import printable
from .flags import Parser, board_size, komi

if TYPE_CHECKING:
    from ...agents.training.plan import Plan
    from ...agents.training.start import Start

_GO_OPTIONS = ("sizes", "shares", "komi", "handicap", "warm_up")
_PLAN_OPTIONS = ("blocks", "channels", "sims", "games", "seed", "anneal", *_GO_OPTIONS)


def make_parser() -> Parser:
    parser = Parser("train", "Train a net. Needs the train extra.")
    nets = parser.add_subparsers(dest="net", required=True, parser_class=Parser)
    new_file = "a new file (default: in a new folder in runs/)"

    def add_net(name: str, description: str) -> Callable[..., object]:
        command = f"train {name}"
        return nets.add_parser(
            name, help=description, command=command, description=description
        ).add_argument

    add = add_net("mlp", "The tic-tac-toe MLP, from minimax's rankings.")
    add("--seed", type=int, default=0, metavar="S", help="fixes the weights (default: 0)")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    add = add_net("tiny5", "The 521-parameter value net for 5x5 Go, from rave's games.")
    add("--seed", type=int, default=123, metavar="S", help="fixes the weights (default: 123)")
    add("--games", type=int, default=4000, metavar="N", help="default: 4000")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    add = add_net("value", "A net for mcts-value, by self-play. Defaults are tic-tac-toe's/Go's.")
    add("--game", choices=["tictactoe", "go"], help="default: tictactoe")
    add(
        "--size",
        dest="sizes",
        type=board_size,
        nargs="+",
        metavar="N",
        help="mostly the first (9)",
    )
    add("--shares", type=int, nargs="+", metavar="N", help="of the work, one for each size")
    add("--komi", type=komi, metavar="K", help="games vary around it (7.5)")
    add("--handicap", type=float, metavar="P", help="the share of games with handicap stones (0)")
    add("--rounds", type=int, metavar="R", help="stop after this many in all (40/100)")
    add("--games", type=int, metavar="N", help="a round (128/256)")
    add("--sims", type=int, metavar="N", help="a move (16/32)")
    add("--blocks", type=int, metavar="N", help="residual blocks (2/6)")
    add("--channels", type=int, metavar="N", help="in each block (24/48)")
    add("--warm-up", type=int, metavar="R", help="rounds that rave, or --start, plays first (0/2)")
    add(
        "--anneal",
        type=int,
        nargs=2,
        metavar="R",
        help="the rate falls from one round to the other",
    )
    add("--start", metavar="NET", help="begin from a shipped net or one trained here; it may grow")
    add("--seed", type=int, metavar="S", help="fixes the weights (0)")
    add("--jobs", type=int, metavar="J", help="threads (one for each core)")
    add("--device", metavar="NAME", help="such as cpu or cuda:1 (a GPU if torch finds one)")
    add("--ray", metavar="ADDRESS", help="self-play on a Ray cluster; local starts one")
    add("--out", type=Path, metavar="DIR", help="the run's folder (a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="go on from that run's last finished round")
    return parser


def train(options: Namespace) -> None:
    {"mlp": _train_mlp, "tiny5": _train_tiny5, "value": _train_value}[options.net](options)


def _train_mlp(options: Namespace) -> None:
    from ...envs.checks import whole_number
    from ..console.progress import progress_bar

    seed = whole_number("--seed", options.seed, 0, 2**63 - 1)
    steps = whole_number("--steps", options.steps, 10)
    _check_torch()
    path = _new_file(options.out, "mlp.safetensors")

    from ...agents.training.mlp import count_best_moves, train_mlp

    with progress_bar("Steps", steps) as advance:
        train_mlp(path, seed, steps, advance)
    right, positions = count_best_moves(path)
    print(f"The net plays a best move in {right:,} of {positions:,} positions. To enter it:")
    _suggest("--agents", "minimax", f"mlp:weights={path}")


def _train_tiny5(options: Namespace) -> None:
    from ...envs.checks import whole_number
    from ...envs.files import write_whole
    from ..console.progress import progress_bar

    seed = whole_number("--seed", options.seed, 0, 2**32 - 1)
    games = whole_number("--games", options.games, 1)
    steps = whole_number("--steps", options.steps, 1)
    _check_torch()
    path = _new_file(options.out, "tiny5.onnx")

    from ...agents.training import tiny5

    net, started = tiny5.Tiny5(seed), time.process_time()
    with progress_bar("Games", games) as advance:
        boards, results = tiny5.play_positions(games, seed, advance)
    with progress_bar("Steps", steps) as advance:
        tiny5.fit(net, boards, results, steps, seed, advance)
    origin = {
        "command": f"python -m arena train tiny5 --seed {seed} --games {games} --steps {steps}",
        "seed": seed,
        "games": games,
        "cpu_hours": round((time.process_time() - started) / 3600, 3),
    }
    write_whole(path, tiny5.export_tiny5(net, origin))
    print("To enter the net:")
    _suggest(
        "--game", "go", "--size", "5", "--komi", "0", "--agents", "mcts", f"mcts-value:net={path}"
    )


def _train_value(options: Namespace) -> None:
    from ...agents.training.plan import DEFAULT_ROUNDS
    from ...agents.training.start import read_start
    from ...envs.checks import whole_number
    from ...envs.files import holding
    from ..playing.cores import chosen_jobs
    from ..runs.folder import new_run_folder

    start = None if options.start is None else read_start(options.start)
    plan, jobs = _chosen_plan(options, start), chosen_jobs(options.jobs)
    if options.rounds is not None:
        whole_number("--rounds", options.rounds, 1)
    _check_torch()

    from ...agents.training import run_folder
    from ...agents.training.learner import chosen_device
    from ...agents.training.value import Training

    device = chosen_device(options.device)
    folder = options.resume or options.out or new_run_folder("value-")
    if plan is not None:
        rounds = options.rounds or DEFAULT_ROUNDS[plan.game]
        run_folder.create(folder, plan, rounds, start.exported if start else None)
    plan, rounds = run_folder.read_plan(folder)
    with holding(folder), _self_play_cluster(options.ray) as remote:
        if options.anneal is not None:
            plan = _annealed(plan, options.anneal, len(run_folder.load_checkpoint(folder)[1]))
        if options.rounds is not None or options.anneal is not None:
            run_folder.write_plan(folder, plan, rounds := options.rounds or rounds)
        try:
            training = Training(folder, device, remote)
            print(printable(f"Training on {device} in {folder}, after round {len(training.log)}."))
            _show_rounds(training.run(rounds, jobs), rounds - len(training.log))
        except (KeyboardInterrupt, OSError) as error:
            error.add_note(
                f"to go on: python -m arena train value --resume {shlex.quote(str(folder))}"
            )
            raise
    rules = ["--game", "go", "--size", str(plan.sizes[0])] if plan.game == "go" else []
    print(printable(f"The log and its plot are in {folder}. To enter the net:"))
    _suggest(*rules, "--agents", "mcts", f"mcts-value:net={folder}")


@contextlib.contextmanager
def _self_play_cluster(address: str | None) -> Iterator[Executor | None]:
    from ..playing import cluster

    if address is None:
        yield None
    else:
        with cluster.connected(address) as ray:
            yield cluster.RemoteExecutor(ray)


def _chosen_plan(options: Namespace, start: Start | None) -> Plan | None:
    from ...agents.nets.loading import frozen_name
    from ...agents.training.plan import SHAPE, Plan

    given = {name: value for name in _PLAN_OPTIONS if (value := getattr(options, name)) is not None}
    if options.resume is not None:
        if given.keys() - {"anneal"} or options.game or options.out or start:
            flags = "--rounds, --anneal, --jobs, --device, --ray"
            raise ValueError(f"--resume keeps a run's settings: add only {flags}")
        return None
    game = options.game or (start.origin["net"] if start else "tictactoe")
    if start is not None:
        if start.origin["net"] != game:
            raise ValueError(f"{options.start} is a net for {start.origin['net']}, not for {game}")
        for name in SHAPE:
            if given.setdefault(name, start.origin[name]) < start.origin[name]:
                raise ValueError(
                    f"{options.start} has {start.origin[name]} {name}: it can only grow"
                )
        given["start"] = frozen_name(options.start)
    if game != "go" and given.keys() & _GO_OPTIONS:
        flags = "--size, --shares, --komi, --handicap and --warm-up"
        raise ValueError(f"{flags} are for Go: add --game go")
    return Plan.for_game(game, **given)


def _annealed(plan: Plan, anneal: list[int], finished: int) -> Plan:
    changed = dataclasses.replace(plan, anneal=tuple(anneal))
    if any(changed.rate_share(past) != plan.rate_share(past) for past in range(1, finished + 1)):
        raise ValueError(f"--anneal cannot change the {finished} rounds that are finished")
    return changed


def _show_rounds(rows: Iterable[dict[str, float]], count: int) -> None:
    from ..console.progress import progress_bar

    print("Round    Games  Value loss  Held out  Policy loss  Held out  Share of the points")
    with progress_bar("Rounds", max(count, 0), under_output=True) as advance:
        for row in rows:
            widths = {"value": 12, "held-out value": 10, "policy": 13, "held-out policy": 10}
            losses = "".join(
                f"{row[name]:{width}.3f}" if name in row else " " * width
                for name, width in widths.items()
            )
            scores = [f"{100 * row[name]:.0f}% {name[6:]}" for name in row if "score v" in name]
            line = f"{row['round']:5} {row['games']:8,}{losses}  {', '.join(scores)}"
            print(line.rstrip(), flush=True)
            advance()


def _suggest(*words: str) -> None:
    print(printable(f"python -m arena {shlex.join(words)}"))


def _check_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise RuntimeError("training needs torch: pip install torch, or the project's train extra")


def _new_file(out: Path | None, name: str) -> Path:
    """Fail before the training, not after it."""
    from ..runs.folder import new_run_folder

    path = out or new_run_folder(f"{Path(name).stem}-") / name
    if path.exists():
        raise ValueError(f"{path} already exists: give --out the name of a new file")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()
    return path
