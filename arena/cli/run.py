"""The commands `run` and `report`."""

import contextlib
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..console.text import printable
from ..reports import json_text
from ..results import terminal
from ..results.results import Results, summarise
from ..runs.folder import RunFolder, new_run_folder
from ..runs.games import built_in_game, go_rules, make_game
from ..tournament import Interrupted, read_results, run_tournament
from .parsers import run_parser
from .toml_file import read_flags

_PASSED_ON = (
    "games",
    "seed",
    "jobs",
    "out",
    "gauntlet",
    "openings",
    "opening_moves",
    "sprt",
    "anchor",
    "move_timeout",
    "memory",
    "resume",
    "ray",
)


@contextlib.contextmanager
def _one_line_warnings() -> Iterator[None]:
    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        print(printable(f"warning: {message}"), file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@_one_line_warnings()
def run(options: Namespace) -> None:
    directory = Path.cwd()
    if options.file is not None:
        options, directory = _with_file(options)
    with contextlib.chdir(directory):
        try:
            arguments = {name: getattr(options, name) for name in _PASSED_ON}
            results = run_tournament(_chosen_game(options), options.agents, **arguments)
        except Interrupted as interruption:
            _show(interruption.results, options.json)
            raise
    _show(results, options.json)


@_one_line_warnings()
def report(options: Namespace) -> None:
    from ..reports.exports import export

    results = read_results(options.folder, options.anchor)
    if not export(results, options):
        _show(results, options.json)


def _show(results: Results, as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(json_text.as_json(summarise(results)))
    else:
        terminal.show(summarise(results))


def _with_file(flags: Namespace) -> tuple[Namespace, Path]:
    """The file's settings under the flags', and the folder that its paths start from."""
    words = read_flags(flags.file)
    try:
        options = run_parser().parse_args(words)
    except ValueError as error:
        raise ValueError(f"{flags.file}: {error}") from None
    directory = flags.file.expanduser().absolute().parent
    if flags.resume is not None:
        options.out = None
    if directory != Path.cwd():
        for source, base in ((options, directory), (flags, Path.cwd())):
            for name in ("out", "resume", "openings"):
                if isinstance(path := getattr(source, name), Path):
                    setattr(source, name, base / path.expanduser())
        if not (options.out or flags.out or flags.resume):  # or it would be beside the file
            options.out = new_run_folder().absolute()
            options.out.rmdir()
    given = {name: value for name, value in vars(flags).items() if value is not None}
    return Namespace(**(vars(options) | given)), Path.cwd() if flags.agents else directory


def _chosen_game(options: Namespace) -> Any:
    rules, name = go_rules(options), options.game
    if options.resume is not None and (rules or name == "go"):
        stored = RunFolder(options.resume.expanduser()).read_settings().game
        if stored["name"] == "go" and name in (None, "go"):
            return built_in_game(stored | rules)
    return make_game(name or "tictactoe", **rules) if rules else name
