"""`python -m arena train`. torch is imported only once the options are known to be sound."""

from __future__ import annotations

import dataclasses
import functools
import shlex
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..console.text import printable
from .flags import GAMES_HELP, Parser, board_size, komi

if TYPE_CHECKING:
    from ...agents.training.plan import Plan
    from ...agents.training.start import Start
    from ...agents.training.trainable import Trainable

_GO_OPTIONS = ("sizes", "shares", "komi", "handicap", "warm_up")
_PLAN_OPTIONS: tuple[str, ...] = (
    "blocks",
    "channels",
    "sims",
    "games",
    "seed",
    "anneal",
    *_GO_OPTIONS,
)
_PLAN_OPTIONS += ("observation", "keep_every", "learning_rate")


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

    add = add_net("value", "A net by self-play. Defaults are for tic-tac-toe/Go/any other game.")
    add("--game", metavar="GAME", help=GAMES_HELP)
    add("--net", dest="own_net", metavar="FILE.py:Name", help="your own torch module")
    add("--observation", metavar="LAYOUT", help="channels_last, channels_first or flat")
    add(
        "--size",
        dest="sizes",
        type=board_size,
        nargs="+",
        metavar="N",
        help="of the board. Go takes several, and plays mostly the first (9)",
    )
    add("--shares", type=int, nargs="+", metavar="N", help="of the work, one for each size")
    add("--komi", type=komi, metavar="K", help="games vary around it (7.5)")
    add("--handicap", type=float, metavar="P", help="the share of games with handicap stones (0)")
    add("--rounds", type=int, metavar="R", help="stop after this many in all (40/100/90)")
    add("--games", type=int, metavar="N", help="a round (128/256/256)")
    add("--sims", type=int, metavar="N", help="a move (16/32/12)")
    add("--blocks", type=int, metavar="N", help="residual blocks (2/6/3)")
    add("--channels", type=int, metavar="N", help="in each block (24/48/32)")
    add("--warm-up", type=int, metavar="R", help="rounds that rave, or --start, plays (0/2/0)")
    add(
        "--anneal",
        type=int,
        nargs=2,
        metavar="R",
        help="the rate falls from one round to the other",
    )
    add("--learning-rate", type=float, metavar="X", help="at the start (0.004)")
    add("--keep-every", type=int, metavar="R", help="rounds between the nets that are kept (5)")
    add("--start", metavar="NET", help="begin from a Go or tic-tac-toe net; it may grow")
    add("--seed", type=int, metavar="S", help="fixes the weights (0)")
    add("--jobs", type=int, metavar="J", help="threads (one for each core)")
    add("--device", metavar="NAME", help="such as cpu or cuda:1 (CUDA if torch finds it)")
    add("--ray", metavar="ADDRESS", help="self-play on a Ray cluster; local starts one")
    add("--out", type=Path, metavar="DIR", help="the run's folder (a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="go on from that run's last finished round")
    return parser


def train(options: Namespace) -> None:
    {"mlp": _train_mlp, "tiny5": _train_tiny5, "value": _train_value}[options.net](options)


def _train_mlp(options: Namespace) -> None:
    from ...agents.training.setting_up import check_libraries
    from ...envs.support.checks import whole_number
    from ..console.progress import progress_bar

    seed = whole_number("--seed", options.seed, 0, 2**63 - 1)
    steps = whole_number("--steps", options.steps, 10)
    check_libraries("torch")
    path = _new_file(options.out, "mlp.safetensors")

    from ...agents.training.mlp import count_best_moves, train_mlp

    with progress_bar("Steps", steps) as advance:
        train_mlp(path, seed, steps, advance)
    right, positions = count_best_moves(path)
    print(f"The net plays a best move in {right:,} of {positions:,} positions. To enter it:")
    _suggest("--agents", "minimax", f"mlp:weights={path}")


def _train_tiny5(options: Namespace) -> None:
    from ...agents.training.setting_up import check_libraries
    from ...envs.support.checks import whole_number
    from ...envs.support.files import write_whole
    from ..console.progress import progress_bar

    seed = whole_number("--seed", options.seed, 0, 2**32 - 1)
    games = whole_number("--games", options.games, 1)
    steps = whole_number("--steps", options.steps, 1)
    check_libraries("torch", "onnxscript")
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
    from ...agents.processes.cores import chosen_jobs
    from ...agents.training.setting_up import HEADING, check_libraries, line_for, open_run
    from ...agents.training.start import read_start
    from ...envs.support.checks import whole_number
    from ..console.progress import progress_bar
    from ..runs.folder import new_run_folder

    start = None if options.start is None else read_start(options.start)
    plan, jobs = _chosen_plan(options, start), chosen_jobs(options.jobs)
    if options.rounds is not None:
        whole_number("--rounds", options.rounds, 1)
    check_libraries()
    trainable = _trainable(options, plan, start)
    folder, plan = options.resume or options.out or new_run_folder("value-"), trainable.plan
    with open_run(folder, trainable, options.rounds, options.ray, not options.resume) as opened:
        (training, rounds), device = opened, trainable.device
        print(printable(f"Training on {device} in {folder}, after round {len(training.log)}."))
        print(HEADING)
        left = max(rounds - len(training.log), 0)
        try:
            with progress_bar("Rounds", left, under_output=True) as advance:
                for row in training.run(rounds, jobs):
                    print(line_for(row), flush=True)
                    advance()
        except (KeyboardInterrupt, OSError) as error:
            error.add_note(
                f"to go on: python -m arena train value --resume {shlex.quote(str(folder))}"
            )
            raise
    rules = [] if plan.game == "tictactoe" else ["--game", plan.game]
    rules += ["--size", str(plan.sizes[0])] if plan.game == "go" else []
    print(printable(f"The log and its plot are in {folder}. To enter the net:"))
    _suggest(*rules, "--agents", "mcts", f"mcts-value:net={folder}")


def _chosen_plan(options: Namespace, start: Start | None) -> Plan | None:
    """None for a run that is resumed."""
    from ...agents.nets.loading import frozen_name
    from ...agents.training.plan import SHAPE, Plan
    from ...envs.catalogue import spec_of
    from ..runs.games import load_game

    given = {name: value for name in _PLAN_OPTIONS if (value := getattr(options, name)) is not None}
    if options.resume is not None:
        if given.keys() - {"anneal"} or options.out or start:
            flags = "--rounds, --anneal, --jobs, --device, --ray, and a moved --game or --net"
            raise ValueError(f"--resume keeps a run's settings: add only {flags}")
        return None
    game = options.game or (start.origin["net"] if start else "tictactoe")
    if options.own_net is not None:
        if start or given.keys() & {*SHAPE, "shares", "handicap"} or given.get("sizes", [])[1:]:
            flags = "--start, --blocks, --channels, --shares, --handicap and several sizes"
            raise ValueError(f"{flags} are for Jigo's own net, and not for --net")
        given["net"] = options.own_net
    if start is not None:
        if start.origin["net"] != game or not Plan.for_game(game).has_planes:
            raise ValueError(f"{options.start} is a net for {start.origin['net']}, not for {game}")
        for name in SHAPE:
            if given.setdefault(name, start.origin[name]) < start.origin[name]:
                raise ValueError(
                    f"{options.start} has {start.origin[name]} {name}: it can only grow"
                )
        given["start"] = frozen_name(options.start)
    if game != "go" and len(given.get("sizes", ())) == 1:
        game = spec_of(load_game(game, size=given.pop("sizes")[0]))
    if game != "go" and given.keys() & _GO_OPTIONS:
        flags = "several sizes, --shares, --komi, --handicap and --warm-up"
        raise ValueError(f"{flags} are for Go: add --game go")
    return Plan.for_game(game, **given)


def _trainable(options: Namespace, plan: Plan | None, start: Start | None) -> Trainable:
    from ...agents.training import run_folder
    from ...agents.training.plan_file import read_plan
    from ...agents.training.start import read_start
    from ...agents.training.trainable import Trainable
    from ..runs.games import check_files_are_here, make_game

    if plan is None:
        plan = read_plan(options.resume)[0].renamed(options.game, options.own_net)
        plan = dataclasses.replace(plan, anneal=tuple(options.anneal or plan.anneal))
        start = read_start(options.resume / run_folder.START_FILE) if plan.start else None
        if plan.began_in_python:
            call = f"train(game, {'net, ' * bool(plan.net)}resume=...)"
            advice = f"resume it with {call}, or name their files with --game and --net"
            raise ValueError(f"{options.resume} began in Python: {advice}")
        try:
            check_files_are_here(options.resume, plan.game, plan.net)
        except ValueError as error:
            raise ValueError(f"{error}, or name its new place with --game or --net") from None
    game = plan.built_in_game() or make_game(plan.game)
    make_net = functools.partial(_own_net, plan.net) if plan.net else None
    return Trainable(plan, game, make_net, options.device, start, options.resume)


def _own_net(text: str) -> Any:
    from ...agents.nets.loading import import_net
    from ...agents.specs import arguments_for, parse_user_spec
    from ...agents.users.loading import blamed_on, import_object

    if (spec := parse_user_spec(text)) is None or spec.source is None:
        raise ValueError(
            f"--net names a torch module as file.py:Name[:key=value,...], not {text!r}"
        )
    if not spec.options:
        return import_net(spec.source, spec.name)
    factory = import_object(spec.source, spec.name)
    arguments = arguments_for(factory, spec.options, {})
    with blamed_on(f"{spec.name}()"):
        return factory(**arguments)


def _suggest(*words: str) -> None:
    print(printable(f"python -m arena {shlex.join(words)}"))


def _new_file(out: Path | None, name: str) -> Path:
    """Fail before the training, not after it."""
    from ..runs.folder import new_run_folder

    path = out or new_run_folder(f"{Path(name).stem}-") / name
    if path.exists():
        raise ValueError(f"{path} already exists: give --out the name of a new file")
    path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=path.parent).close()
    return path
