"""`python -m arena train`. torch is imported only once the options are known to be sound."""

import argparse
import contextlib
import dataclasses
import json
import re
import shlex
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..console.text import printable
from .flags import GAMES_HELP, Parser, board_size, komi

_NOT_SETTINGS = ("net", "own_net", "game", "size", "komi", "recipe", "out")


class _NetParser(Parser):
    """The recipe's flags need the library, so they wait until they are asked for."""

    lacks_recipe = False

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        if self.lacks_recipe:
            self.lacks_recipe = False
            _add_recipe_flags(self.add_argument_group("the recipe").add_argument)
        return super().parse_known_args(*arguments, **options)


def make_parser() -> Parser:
    parser = Parser("train", "Train a net. Needs the train extra.")
    nets = parser.add_subparsers(dest="net", required=True, parser_class=_NetParser)
    new_file = "a new file (default: in a new folder in runs/)"

    def add_net(name: str, description: str) -> _NetParser:
        command = f"train {name}"
        return nets.add_parser(name, help=description, command=command, description=description)

    add = add_net("mlp", "The tic-tac-toe MLP, from minimax's rankings.").add_argument
    add("--seed", type=int, default=0, metavar="S", help="fixes the weights (default: 0)")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    add = add_net(
        "tiny5", "The 521-parameter value net for 5x5 Go, from rave's games."
    ).add_argument
    add("--seed", type=int, default=123, metavar="S", help="fixes the weights (default: 123)")
    add("--games", type=int, default=4000, metavar="N", help="default: 4000")
    add("--steps", type=int, default=10_000, metavar="N", help="default: 10000")
    add("--out", type=Path, metavar="FILE", help=new_file)

    value = add_net("value", "A net by self-play. A game may suggest other defaults than these.")
    _add_run_flags(value.add_argument)
    value.lacks_recipe = True
    return parser


def _add_run_flags(add: Callable[..., object]) -> None:
    add("--game", metavar="GAME", help=GAMES_HELP)
    add("--size", type=board_size, nargs="+", metavar="N", help="of the board, and of any variants")
    add("--komi", type=komi, metavar="K", help="in Go; the games vary around it (7.5)")
    add("--net", dest="own_net", metavar="FILE.py:Name", help="your own torch module")
    add("--observation", metavar="LAYOUT", help="channels_last, channels_first, flat or planes")
    add("--rounds", type=int, metavar="R", help="stop after this many in all")
    add("--minutes", type=float, metavar="M", help="stop after this long in all")
    add("--start", metavar="NET", help="begin from a trained net, which may grow")
    add("--seed", type=int, metavar="S", help="fixes the weights (0)")
    add("--keep-every", type=int, metavar="R", help="rounds between the nets that are kept (5)")
    add("--jobs", type=int, metavar="J", help="threads (one for each core)")
    add("--device", metavar="NAME", help="such as cpu or cuda:1 (CUDA if torch finds it)")
    add("--ray", metavar="ADDRESS", help="self-play on a Ray cluster; local starts one")
    add("--out", type=Path, metavar="DIR", help="the run's folder (a new one in runs/)")
    add("--resume", type=Path, metavar="DIR", help="go on from that run's last finished round")
    add("--recipe", choices=["alphazero"], help="the recipe that the flags below change")


def _add_recipe_flags(add: Callable[..., object]) -> None:
    """One for each field, with its words in the docstring."""
    from ...agents.training import Recipe

    listed = re.findall(r"(?m)^( +)(\w+): (.*(?:\n\1 .*)*)", Recipe.__doc__ or "")
    texts = {name: " ".join(text.split()) for _, name, text in listed}
    for field in dataclasses.fields(Recipe):
        kind, default = field.metadata["kind"], field.default
        shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
        text = f"{texts.get(field.name, '')} ({'none' if shown in ('', None) else shown})"
        flags = [f"--{field.name.replace('_', '-')}", *["--sims"] * (field.name == "simulations")]
        options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if kind is not bool:
            options = {"type": _reader(kind), "metavar": {int: "N", float: "X"}.get(kind, "TEXT")}
            options["nargs"] = "*" if field.metadata["is_list"] else None
        add(*flags, default=argparse.SUPPRESS, help=text.replace("%", "%%"), **options)


def _reader(kind: type) -> Callable[[str], Any]:
    """What is not of that kind stays text, for the recipe to refuse."""

    def read(text: str) -> Any:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text) if kind is dict else kind(text)
        return None if text.lower() == "none" else text

    return read


def train(options: Namespace) -> None:
    {"mlp": _train_mlp, "tiny5": _train_tiny5, "value": _train_value}[options.net](options)


def _train_mlp(options: Namespace) -> None:
    from ...agents.training.libraries import check_libraries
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
    from ...agents.training.libraries import check_libraries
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
    from ...agents.training import Recipe, train
    from ...agents.training.plan_file import PLAN_FILE, read_plan
    from ..runs.folder import new_run_folder

    settings = {name: one for name, one in vars(options).items() if name not in _NOT_SETTINGS}
    game = _chosen_game(options, settings)
    recipe = options.recipe and Recipe.alphazero()
    is_named, had_runs = options.out or options.resume, Path("runs").exists()
    out = options.out if is_named else new_run_folder("value-")
    folder = out or options.resume
    try:
        train(game, options.own_net, out=out, recipe=recipe, progress=sys.stdout, **settings)
    except (KeyboardInterrupt, OSError) as error:
        if (folder / PLAN_FILE).exists():
            error.add_note(
                f"to go on: python -m arena train value --resume {shlex.quote(str(folder))}"
            )
        raise
    finally:
        if not (is_named or any(folder.iterdir())):  # the run was refused
            for empty in (folder, *[folder.parent] * (not had_runs)):
                empty.rmdir()
    print(printable(f"The log and its plot are in {folder}. To enter the net:"))
    _suggest("--game", read_plan(folder).game, "--agents", "mcts", f"mcts-value:net={folder}")


def _chosen_game(options: Namespace, settings: dict[str, Any]) -> str | None:
    """Its spec, or None for that of a resumed run. Further sizes go into the `settings`."""
    from ...agents.game_specs import is_shipped_spec, load_game, options_for
    from ...agents.nets.loading import load_net, net_file
    from ...agents.training.plan_file import read_plan
    from ...envs.catalogue import DEFAULT_GAME, shipped_name, spec_of

    spec, (size, *others) = options.game, options.size or [None]
    flags = {name: one for name, one in (("size", size), ("komi", options.komi)) if one is not None}
    if spec is None and options.resume:
        if not flags:
            return None
        spec = read_plan(options.resume).game.partition(":")[0]
    if spec is None and options.start:
        origin = load_net(net_file(options.start), "float32").origin
        spec = next(
            filter(is_shipped_spec, (str(origin.get(one)) for one in ("net", "game"))), None
        )
    if not flags:
        return str(spec or DEFAULT_GAME)
    game = load_game(spec or DEFAULT_GAME, **flags)
    if others:
        name = str(shipped_name(game))
        sizes = [options_for(name, {"size": one}) for one in others]
        settings["variants"] = [*sizes, *settings.get("variants", [])]
    return spec_of(game)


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
