"""An agent's tic-tac-toe, judged in every position instead of in sampled games."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from ...agents.basic.ranking import best_actions, open_positions, rank_moves
from ...agents.matches import Fault
from ...envs import IllegalMove, Resignation, TicTacToe
from ...envs.game import legal_actions
from ...envs.tictactoe import TicTacToeState
from ..playing.players import CRASH, MEMORY, OUTPUT, TIMEOUT, Player
from ..runs.schedule import derive_seed

FIRST_TRIES = 3  # in every position, to tell whether the agent is random
MISTAKES_SHOWN = 3
_MOST_RESTARTS = 20
_RESULTS = ("loss", "draw", "win")

Marks = tuple[int, int]
Chances = dict[int | str, Fraction]  # by action, or by the cause of a forfeit
Chooser = Callable[[TicTacToeState], list[int]]


def uniform_policy(choices: Chooser) -> dict[Marks, Chances]:
    return {
        state.marks: dict.fromkeys(choices(state), Fraction(1, len(choices(state))))
        for state in open_positions()
    }


def sample_policy(
    player: Player, samples: int, seed: int, advance: Callable[[], None]
) -> tuple[dict[Marks, Chances], int]:
    """The agent's choices, each after a `reset` with its own seed, and the tries per position."""
    states, restarts = open_positions(), 0
    counts: dict[Marks, Counter[int | str]] = {state.marks: Counter() for state in states}
    for tries in range(1, samples + 1):
        for state in states:
            try:
                player.reset(derive_seed(seed, *state.marks, tries))
                after = state.copy()
                after.play(player.act(state))
                counts[state.marks][after.moves[-1]] += 1
            except (IllegalMove, Resignation) as error:
                counts[state.marks][str(error) or "it resigned"] += 1
            except Fault as fault:
                counts[state.marks][fault.cause] += 1
                restarts += fault.reason in (CRASH, MEMORY, OUTPUT, TIMEOUT)
                if restarts == _MOST_RESTARTS:
                    raise RuntimeError(
                        f"the agent failed {restarts} times: {fault.cause}"
                    ) from None
            advance()
        if tries >= FIRST_TRIES and all(len(choices) == 1 for choices in counts.values()):
            break
    shares = {
        marks: {choice: Fraction(count, tries) for choice, count in choices.items()}
        for marks, choices in counts.items()
    }
    return shares, tries


def audit(policy: dict[Marks, Chances]) -> dict[str, Any]:
    states = open_positions()
    mistakes = sorted(_mistakes(policy), key=lambda one: (-one["cost"], len(one["moves"])))
    best = sum(
        policy[state.marks].get(action, 0) for state in states for action in best_actions(state)
    )
    sound = len(states) - sum(mistake["chance"] for mistake in mistakes)
    opponents: dict[str, Chooser] = {"random": legal_actions, "perfect": best_actions}
    seats = {}
    for seat, name in enumerate(("first", "second")):
        seats[name] = {"losing_line": _shortest_loss(policy, seat)} | {
            opponent: _odds(policy, uniform_policy(choices), seat)
            for opponent, choices in opponents.items()
        }
    return {
        "positions": len(states),
        "best": float(best),
        "sound": float(sound),
        "mistakes": [
            one | {"chance": float(one["chance"]), "cost": float(one["cost"])}
            for one in mistakes[:MISTAKES_SHOWN]
        ],
        **seats,
    }


def _mistakes(policy: dict[Marks, Chances]) -> Iterator[dict[str, Any]]:
    """The choices that turn a win into less, or a draw into a loss, and all forfeits."""
    for state in open_positions():
        results = {move.action: (move.value > 0) - (move.value < 0) for move in rank_moves(state)}
        best = max(results.values())
        for choice, chance in policy[state.marks].items():
            result = results[choice] if isinstance(choice, int) else -1
            if result < best or isinstance(choice, str):
                yield {
                    "moves": state.moves,
                    "played": choice,
                    "chance": chance,
                    "best": best_actions(state),
                    "from": _RESULTS[best + 1],
                    "to": _RESULTS[result + 1],
                    "cost": chance * (best - result),
                }


def _after(state: TicTacToeState, action: int) -> TicTacToeState:
    state = state.copy()
    state.play(action)
    return state


def _odds(own: dict[Marks, Chances], theirs: dict[Marks, Chances], seat: int) -> dict[str, Any]:
    known: dict[Marks, Counter[str]] = {}

    def odds(state: TicTacToeState) -> Any:
        if state.outcome is not None:
            winner = state.outcome.winner
            return {"draw" if winner is None else "win" if winner == seat else "loss": Fraction(1)}
        if state.marks not in known:
            total: Any = Counter()
            for choice, chance in (own if state.to_play == seat else theirs)[state.marks].items():
                later = odds(_after(state, choice)) if isinstance(choice, int) else {"loss": 1}
                total.update({result: chance * share for result, share in later.items()})
            known[state.marks] = total
        return known[state.marks]

    found = odds(TicTacToe().new_state())
    return {
        **{result: float(found[result]) for result in reversed(_RESULTS)},
        "exact": {result: str(found[result]) for result in reversed(_RESULTS)},
    }


def _shortest_loss(policy: dict[Marks, Chances], seat: int) -> list[int | str] | None:
    """The moves of a game that the agent can lose. A forfeit's cause may end them."""
    states, seen = [TicTacToe().new_state()], set()
    for state in states:
        if state.outcome is not None:
            if state.outcome.winner == 1 - seat:
                return list(state.moves)
        elif state.marks not in seen:
            seen.add(state.marks)
            for choice in policy[state.marks] if state.to_play == seat else legal_actions(state):
                if isinstance(choice, str):
                    return [*state.moves, choice]
                states.append(_after(state, choice))
    return None
