"""The files that `report` writes."""

import contextlib
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ...envs import Game, Go
from ...envs.catalogue import OPEN_SPIEL
from ...envs.game import RESIGNATION, replay
from ...envs.go import GoState
from ...envs.go.rule_sets import TROMP_TAYLOR
from ...envs.go.sgf import to_sgf
from ...envs.identity import identify
from ...envs.support.files import write_whole
from ..playing.players import TIMEOUT
from ..results import tables
from ..results.results import Results, summarise
from ..runs.folder import OWN_FILES, RunFolder
from ..runs.games import built_in_game, describe_game, is_users_game, make_game
from ..runs.records import GameRecord
from ..runs.resuming import game_file

STDOUT = Path("-")
_TABLES = {"markdown": tables.as_markdown, "csv": tables.as_csv, "latex": tables.as_latex}
_ENDINGS = {RESIGNATION: "R", TIMEOUT: "T"}  # any other is a forfeit, "F"


def export(results: Results, options: Namespace) -> bool:
    """Write what `options` asks for. False if it asks for nothing."""
    asked = {name: getattr(options, name) for name in (*_TABLES, "sgf", "html", "charts")}
    targets = {name: path.expanduser() for name, path in asked.items() if path is not None}
    if not targets:
        return False
    run, summary = RunFolder(results.folder), summarise(results)
    own = {(run.path / name).resolve() for name in OWN_FILES}
    for path in targets.values():
        if path.resolve() in own:
            raise ValueError(f"{path} is one of the run's own files: choose another name")
    if options.json and STDOUT in targets.values():
        raise ValueError("with --json, give the other formats a file")
    if "sgf" in targets and summary["game"]["name"] != "go":
        raise ValueError("only runs of Go can be saved as SGF")

    for name, path in targets.items():
        if name in _TABLES:
            _write(path, _TABLES[name](summary))
        elif name == "html":
            from .page import report_page

            game = _game_to_draw(run, options.game)
            _write(path, report_page(summary, run.read_games(run.read_settings()), game))
        elif name == "charts":
            from .charts import save_charts

            save_charts(summary, path)
        elif path.suffix.lower() == ".sgf":
            _write(path, (text for _, text in _as_sgf(run)))
        else:
            path.mkdir(parents=True, exist_ok=True)
            for record, text in _as_sgf(run):
                name = re.sub(r"\W", "_", record.id)[:64]
                (path / f"{record.round:05}-{name}.sgf").write_text(text, "utf-8")
    return not options.json


def _game_to_draw(run: RunFolder, spec: str | None) -> Game | str:
    """The run's own, or else why there is none. One that `spec` names must have its rules."""
    settings = run.read_settings()
    if spec is not None:
        return _with_the_rules_of(run, spec)
    if shipped := built_in_game(settings.game):
        return shipped
    # A run may come from anyone, so it chooses no code but a file of the folder where it began.
    here, began_in = Path.cwd().resolve(), [one["directory"] for one in run.read_history()[-1:]]
    files = [Path(name).resolve() for name in game_file(settings) if began_in == [str(here)]]
    if settings.game["name"].startswith(OPEN_SPIEL) or any(here in one.parents for one in files):
        with contextlib.suppress(ValueError):
            return _with_the_rules_of(run, settings.game["name"])
    return "give report the run's game with --game, to see it on its board"


def _with_the_rules_of(run: RunFolder, spec: str) -> Game:
    stored, found = run.read_settings().game, describe_game(game := make_game(spec))
    if is_users_game(stored):
        rules = identify(game).rules
        is_same = stored.get("rules", rules) == rules  # an earlier release stored no hash
    else:
        is_same = found == stored
    if not is_same:
        raise ValueError(f"{spec} is not the game of {run.path}, or its rules have changed")
    return game


def _write(path: Path, text: str | Iterator[str]) -> None:
    pieces = [text] if isinstance(text, str) else text
    if path == STDOUT:
        print(*pieces, sep="", end="")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, (piece.encode(errors="replace") for piece in pieces))


def _as_sgf(run: RunFolder) -> Iterator[tuple[GameRecord, str]]:
    settings = run.read_settings()
    game = built_in_game(settings.game)
    assert isinstance(game, Go)
    for record in run.read_games(settings):
        try:
            state = replay(game, record.moves)
        except ValueError as error:
            raise ValueError(f"game {record.id} in {run.path}: {error}") from None
        assert isinstance(state, GoState)
        result = ""
        if state.outcome is None and record.winner is not None:
            result = f"{'BW'[record.winner]}+{_ENDINGS.get(record.reason, 'F')}"
        yield record, to_sgf(state, *record.players, result, rules=TROMP_TAYLOR)
