"""The commands."""

import contextlib
import math
import re
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ....agents.go.review import without_pass
from ....envs import Go
from ....envs.go.handicap import fixed_handicap, free_handicap
from ....envs.go.notation import move_name, parse_move
from ....envs.go.rule_sets import CHINESE, RULE_SETS, TROMP_TAYLOR, RuleSet, name_in_record
from ....envs.go.sgf import read_record, score_text
from ....envs.go.state import steps_of
from ...console.text import printable
from .clock import Clocks
from .game import GtpGame, Terms
from .live import Watch, read_watch
from .player import GtpPlayer
from .protocol import SYNTAX_ERROR, GtpProtocol, read_integer, read_player, read_real, read_seconds


class GtpServer(GtpProtocol):
    """The arguments are the flags of `python -m arena gtp`."""

    def __init__(
        self,
        spec: str,
        seed: int,
        ko: str | None = None,
        *,
        rules: str | None = None,
        all_alive: bool = False,
        pass_early: bool = False,
        resign: float | None = None,
        version: str | None = None,
    ) -> None:
        super().__init__()
        self._ko, self._all_alive, self._version = ko, all_alive, version
        self._player, self._clocks = GtpPlayer(spec, seed, resign), Clocks()
        self._has_named_rules, unstated = bool(rules), TROMP_TAYLOR if all_alive else CHINESE
        self._game = GtpGame(self._first_terms(RULE_SETS[rules] if rules else unstated))
        if pass_early or (self._game.terms.rules.counts_territory and not all_alive):
            self._player.pass_early()
        if not self._player.searches:  # a client chooses its commands from the list
            del self._commands["lz-analyze"], self._commands["lz-genmove_analyze"]

    def do_name(self) -> str:
        return printable(f"Jigo {self._player.label}")

    def do_version(self) -> str:
        return printable(self._version or metadata.version("jigo"))

    def do_set_random_seed(self, seed: str) -> None:
        self._player.seed(read_integer(seed))

    def do_boardsize(self, size: str) -> None:
        terms = replace(self._game.fresh_terms(), size=read_integer(size))
        try:
            self._player.check(terms.game)
        except ValueError:
            raise ValueError("unacceptable size") from None
        self._game.lay_out(terms, [])
        self._new_game()

    def do_clear_board(self) -> None:
        self._game.lay_out(self._game.fresh_terms(), [])
        self._new_game()

    def do_komi(self, komi: str) -> None:
        self._game.amend(replace(self._game.terms, komi=read_real(komi)))
        self._player.new_game()

    def do_kgs_rules(self, name: str) -> None:
        known = [key for key, rules in RULE_SETS.items() if not rules.all_alive]
        if name.lower() not in known:
            raise ValueError(f"unknown rules: use {', '.join(known)}")
        rules = self._with_flags(RULE_SETS[name.lower()])
        self._game.amend(replace(self._game.terms, rules=rules, records_rules=None))
        self._has_named_rules = True
        self._player.new_game()
        if not self._all_alive:  # a server that names its rules also settles the dead stones
            self._player.pass_early()

    def do_fixed_handicap(self, count: str) -> str:
        return self._place_handicap(fixed_handicap(self._size, read_integer(count)))

    def do_place_free_handicap(self, count: str) -> str:
        fits = 2 <= read_integer(count) < self._size**2
        return self._place_handicap(free_handicap(self._size, int(count)) if fits else None)

    def do_set_free_handicap(self, *vertices: str) -> None:
        points = [self._vertex(text, "bad vertex list") for text in vertices]
        area = self._size**2
        if not 2 <= len(points) < area or len(set(points) - {area}) < len(points):
            raise ValueError("bad vertex list")
        self._place_handicap(points)

    def do_play(self, colour: str, vertex: str) -> None:
        player = read_player(colour)
        is_vertex = re.fullmatch(r"[A-HJ-Z][0-9]{1,2}", vertex, re.IGNORECASE)
        action = self._vertex(vertex, "illegal move" if is_vertex else SYNTAX_ERROR)
        self._game.play(player, action)

    def do_undo(self) -> None:
        self._game.undo()

    def do_genmove(self, colour: str) -> str:
        return self._make_move(read_player(colour))

    def do_kgs_genmove_cleanup(self, colour: str) -> str:
        return self._make_move(read_player(colour), cleans_up=True)

    def do_reg_genmove(self, colour: str) -> str:
        return self._name(self._choose(read_player(colour)))

    def do_lz_genmove_analyze(self, *arguments: str) -> None:
        watch = read_watch(arguments, self._game.state.to_play, self._stream)
        self._stream(f"play {self._make_move(watch.player, watch)}")

    def do_lz_analyze(self, *arguments: str) -> None:
        watch = read_watch(arguments, self._game.state.to_play, self._stream)
        rules = self._game.terms.count
        state = rules.for_search(self._game.turn_of(watch.player))
        state = state if rules.all_alive else without_pass(state)
        self._stream()
        self._player.ponder(state, watch, self._watch_for_input())

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        self._clocks.configure(read_seconds(main), read_seconds(period), read_integer(stones))

    def do_kgs_time_settings(self, system: str, main: str = "0", *overtime: str) -> None:
        """Of Japanese byo-yomi, only one period is used."""
        period, count = (*overtime, "0", "0")[:2]
        settings = {
            "none": ("0", "0", "0"),
            "absolute": (main, "0", "0"),
            "byoyomi": (main, period, "1") if read_integer(count) else (main, "0", "0"),
            "canadian": (main, period, count),
        }
        if system.lower() not in settings:
            raise ValueError(SYNTAX_ERROR)
        self.do_time_settings(*settings[system.lower()])

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        self._clocks.report(read_player(colour), read_seconds(seconds), read_integer(stones))

    def do_final_score(self) -> str:
        return score_text(self._game.judge().score)

    def do_final_status_list(self, status: str) -> str:
        if status not in ("alive", "dead", "seki"):
            raise ValueError(SYNTAX_ERROR)
        statuses = dict.fromkeys(self._game.state.board.ravel().nonzero()[0].tolist(), "alive")
        life = self._game.judge()
        statuses |= dict.fromkeys(life.dead, "dead") | dict.fromkeys(life.seki, "seki")
        return self._names(stone for stone in statuses if statuses[stone] == status)

    def do_showboard(self) -> str:
        return f"\n{self._game.state}"

    def do_loadsgf(self, path: str, before_move: str | None = None) -> str:
        limit = math.inf if before_move is None else max(read_integer(before_move) - 1, 0)
        try:
            record = read_record(Path(path))
            state = record.state(int(min(limit, record.move_count)))
            game, rules = state.game, self._game.terms.rules
            may_count = not (self._has_named_rules or self._all_alive)
            own = RULE_SETS.get(name_in_record(record.rules) or "") if may_count else None
            terms = Terms(game.board_size, game.komi, rules, game.ko == "simple", own)
            self._player.check(terms.game)
            self._game.lay_out(terms, steps_of(state))
        except ValueError:
            raise ValueError("cannot load file") from None
        self._new_game()
        return ("black", "white")[state.to_play]

    @property
    def _size(self) -> int:
        return self._game.terms.size

    def _with_flags(self, rules: RuleSet) -> RuleSet:
        return rules._replace(ko=self._ko or rules.ko, all_alive=self._all_alive)

    def _first_terms(self, rules: RuleSet) -> Terms:
        """19x19, unless the agent plays only some other size."""
        largest = Terms(19, Go().komi, self._with_flags(rules))
        try:
            self._player.check(largest.game)
        except ValueError:
            for terms in (replace(largest, size=size) for size in range(2, 19)):
                with contextlib.suppress(ValueError):
                    self._player.check(terms.game)
                    return terms
            raise
        return largest

    def _new_game(self) -> None:
        self._player.new_game()
        self._clocks.restart()

    def _place_handicap(self, points: list[int] | None) -> str:
        if self._game.state.board.any():
            raise ValueError("board not empty")
        if points is None:
            raise ValueError("invalid number of stones")
        self._game.state.set_up(black=points, to_play=1)
        return self._names(points)

    def _choose(
        self, player: int, watch: Watch | None = None, cleans_up: bool = False
    ) -> int | None:
        state = self._game.turn_of(player)
        seconds = self._clocks.allowance(player, int((state.board == 0).sum()))
        return self._player.choose(state, self._game.terms.count, seconds, watch, cleans_up)

    def _make_move(self, player: int, watch: Watch | None = None, cleans_up: bool = False) -> str:
        started = time.perf_counter()
        action = self._choose(player, watch, cleans_up)
        if action is not None:
            self._game.play(player, action)
        self._clocks.charge(player, time.perf_counter() - started)
        return self._name(action)

    def _vertex(self, text: str, complaint: str) -> int:
        try:
            return parse_move(text, self._size)
        except ValueError:
            raise ValueError(complaint) from None

    def _name(self, action: int | None) -> str:
        return "resign" if action is None else move_name(action, self._size)

    def _names(self, points: Iterable[int]) -> str:
        return " ".join(map(self._name, points))
