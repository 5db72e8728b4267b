"""An agent as GTP's player: its budget under a clock, when it passes, and when it resigns."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from ....agents import Agent, Analysis, Budget, judge_life, make_agent
from ....agents.basic.levels import LEVELS
from ....agents.go.endgame import cleanup_move, should_pass
from ....agents.go.life import compile_judgement
from ....agents.search.searcher import Searcher
from ....agents.specs import format_spec, parse_spec
from ....agents.users.loading import describe
from ....envs import Go, Resignation
from ....envs.go import GoState
from ....envs.go.rule_sets import RuleSet
from ...playing.players import reset_or_refuse
from ...runs.schedule import derive_seed
from .live import Watch, in_slices, ponder

_TOP_MOVES = 10
_FEWEST_SIMULATIONS = 32  # even with no time left: fewer give a move that is not worth making
_SECONDS_TO_JUDGE = 0.25  # with less for a move, judge the board only in answer to a pass
_HOPELESS_MOVES = 3  # in a row, before it resigns
_SOME_HOPE = 0.1  # a win rate


class GtpPlayer:
    def __init__(self, spec: str, seed: int, resign: float | None) -> None:
        self._spec, self._agent, self._resign = parse_spec(spec), make_agent(spec), resign
        self.label, self.searches = self._spec.label, isinstance(self._agent, Searcher)
        if resign is not None and not self.searches:
            raise ValueError(f"{spec!r} does not search, so it has no win rate to resign by")
        self._passes_early = False
        self._twin: Searcher | None = None
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed, self._games_played = seed, 0
        self.new_game()

    def new_game(self) -> None:
        self._ready_for: Go | None = None
        self._hopeless_moves = [0, 0]

    def check(self, game: Go) -> None:
        """Refuse a game that the agent cannot play. This also compiles the search."""
        reset_or_refuse(self._agent, self.label, game, 0)
        self.new_game()

    def pass_early(self) -> None:
        """From now on, leave dead stones on the board when the game is settled."""
        compile_judgement()  # ahead of any clock
        self._passes_early = True

    def choose(
        self,
        state: GoState,
        rules: RuleSet,
        seconds: float | None,
        watch: Watch | None = None,
        cleans_up: bool = False,
    ) -> int | None:
        """A legal action, or None to resign. `seconds` is what the clock allows."""
        started, passing = time.perf_counter(), state.game.board_size**2
        # By territory, each move that captures dead stones would cost a point.
        leaves_dead = self._passes_early or (rules.counts_territory and not rules.all_alive)
        is_early, is_answer = leaves_dead and not cleans_up, state.moves[-1:] == [passing]
        has_time = seconds is None or seconds > _SECONDS_TO_JUDGE
        looks = (is_early and has_time) or ((is_early or cleans_up) and is_answer)
        if looks and should_pass(state, rules):
            return cleanup_move(state) if cleans_up else passing
        if seconds is not None:
            seconds = max(seconds - (time.perf_counter() - started), 0)
        try:
            with _blamed_on_agent():
                analysis = self._think(rules.for_search(state), seconds, watch)
                state.copy().play(analysis.action)
        except Resignation:
            return None
        if not cleans_up and self._is_time_to_resign(state, analysis):
            return None
        if analysis.action == passing and cleans_up:
            return cleanup_move(state, [move.action for move in analysis.top_moves])
        if analysis.action == passing and is_early:
            return _instead_of_losing_pass(state, rules, analysis)
        return int(analysis.action)

    def ponder(self, state: GoState, watch: Watch, stop: threading.Event) -> None:
        with _blamed_on_agent():
            self._get_ready(state)
            ponder(self._tree_keeper(state), state, watch, stop)

    def _get_ready(self, state: GoState) -> None:
        if self._ready_for != state.game:  # a handicap changes its komi
            self._agent.reset(state.game, derive_seed(self._seed, self._games_played))
            self._games_played, self._ready_for = self._games_played + 1, state.game

    def _think(self, state: GoState, seconds: float | None, watch: Watch | None) -> Analysis:
        self._get_ready(state)
        agent: Agent = self._agent
        if not isinstance(agent, Searcher):
            return Analysis(agent.act(state.copy()), 0.0, 0, ())
        budget = self._budget(agent.budget, seconds)
        if watch is None:
            analysis = agent.analyse(state, budget, top=_TOP_MOVES)
        else:
            agent, top = self._tree_keeper(state), max(watch.moves, _TOP_MOVES)
            for analysis in in_slices(agent, state, budget, watch.seconds, top):
                shown = replace(analysis, top_moves=analysis.top_moves[: watch.moves])
                watch.report(shown, state.game.board_size)
        fewest = min(_FEWEST_SIMULATIONS, budget.simulations or _FEWEST_SIMULATIONS)
        if seconds is not None and analysis.simulations < fewest:
            analysis = agent.analyse(state, Budget(fewest), top=_TOP_MOVES)
        return analysis

    def _budget(self, own: Budget, seconds: float | None) -> Budget:
        if seconds is None:
            return own
        # An agent with no budget in its spec uses all the time that it is given.
        if not {"sims", "seconds"} & set(self._spec.options) and self._spec.name not in LEVELS:
            return Budget(seconds=seconds)
        return replace(own, seconds=min(seconds, own.seconds or math.inf))

    def _tree_keeper(self, state: GoState) -> Searcher:
        """Reports add up only in a tree that is kept, so an agent that keeps none has a twin."""
        spec, agent = self._spec, self._agent
        if spec.name not in ("rave", "mcts-value") or "reuse" in spec.options:
            plain = replace(spec, name="mcts") if spec.name in LEVELS else spec
            agent = self._twin or make_agent(format_spec(plain), reuse=True)
            assert isinstance(agent, Searcher)
            # It starts afresh, or it would be stronger than the agent that it stands in for.
            agent.reset(state.game, derive_seed(self._seed, self._games_played, len(state.moves)))
            self._twin = agent
        assert isinstance(agent, Searcher)
        return agent

    def _is_time_to_resign(self, state: GoState, analysis: Analysis) -> bool:
        rates = [move.win_rate for move in analysis.top_moves[:2] if move.visits]
        if self._resign is None or not rates:
            return False
        # The opening is no guide, least of all for White after a handicap.
        is_hopeless = max(rates) < self._resign and 3 * len(state.moves) >= state.board.size
        count = self._hopeless_moves[state.to_play] + 1 if is_hopeless else 0
        self._hopeless_moves[state.to_play] = count
        return count >= _HOPELESS_MOVES


def _instead_of_losing_pass(state: GoState, rules: RuleSet, analysis: Analysis) -> int:
    """A search passes on a count with every stone alive, which its own dead stones can flatter."""
    stones = (move for move in analysis.top_moves if move.action != analysis.action)
    best = next(stones, None)
    if best is not None and best.win_rate > _SOME_HOPE:
        lead = judge_life(state, rules=rules).score * (1 - 2 * state.to_play)
        if lead < 0:
            return best.action
    return analysis.action


@contextlib.contextmanager
def _blamed_on_agent() -> Iterator[None]:
    try:
        yield
    except (Resignation, BrokenPipeError):  # the second is a client that has gone
        raise
    except (Exception, SystemExit) as error:
        raise ValueError(f"the agent failed: {describe(error)[:300]}") from None
