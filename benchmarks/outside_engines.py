"""The shipped nets against other people's programs: BitBully, GRhino and a Go engine."""

import argparse
import random

from jigo.agents import make_agent
from jigo.agents.matches import play_game
from jigo.agents.outside.gtp_engine import Engine
from jigo.arena.evaluation import evaluate
from jigo.arena.stats.intervals import wilson_interval
from jigo.envs import ConnectFour, Go, Othello
from jigo.envs.declared import action_name, parse_action
from jigo.envs.game import replay
from jigo.envs.go.handicap import fixed_handicap

COLOURS = "black", "white"


class Perfect:
    """BitBully. It draws among the moves that win soonest, or else that hold out longest."""

    def __init__(self) -> None:
        import bitbully

        self._board, self._solver, self._draws = (
            bitbully.Board,
            bitbully.BitBully(),
            random.Random(0),
        )

    def act(self, state) -> int:
        scores = self._solver.score_all_moves(self._board.from_moves(list(state.moves)))
        best = max(scores.values())
        return self._draws.choice(sorted(one for one in scores if scores[one] == best))


class Rhino:
    def __init__(self, command: str, level: int) -> None:
        self._engine = Engine([command, f"--level={level}"], timeout=600)

    def act(self, state) -> int:
        if state.legal_mask()[-1]:
            return len(state.legal_mask()) - 1
        self._engine.ask("clear_board")
        for number, action in enumerate(state.moves):
            if (name := action_name(state, action)) != "pass":  # it works those out itself
                self._engine.ask(f"play {COLOURS[number % 2]} {name}")
        return parse_action(state, self._engine.ask(f"genmove {COLOURS[state.to_play]}"))


def connect_four(spec: str, games: int) -> None:
    game, agent, perfect = ConnectFour(), make_agent(spec), Perfect()
    print("| Seat | Games | Distinct | Wins | Draws | Losses | Mean moves |\n" + "|---" * 7 + "|")
    for seat, title in enumerate(("First", "Second")):
        lines, winners = [], []
        for seed in range(games):
            agent.reset(game, seed)
            acts, state = (agent.act, perfect.act)[:: 1 - 2 * seat], game.new_state()
            winners.append(play_game(game, state, acts).winner)
            lines.append(tuple(state.moves))
        counts = " | ".join(str(winners.count(one)) for one in (seat, None, 1 - seat))
        length = sum(map(len, lines)) / games
        print(f"| {title} | {games} | {len(set(lines))} | {counts} | {length:.1f} |", flush=True)


def othello(spec: str, games: int, command: str, levels: list[int]) -> None:
    print("| GRhino's level | Games | Wins | Draws | Score, % |\n|---|---|---|---|---|")
    for level in levels:
        pair = evaluate(Othello(), spec, Rhino(command, level), games, openings=4, seed=11)
        score = "{:.1f} ({:.1f}-{:.1f})".format(pair.score, *pair.score_interval)
        print(f"| {level} | {games} | {pair.wins} | {pair.draws} | {score} |", flush=True)


def go(spec: str, games: int, engine: str, handicaps: list[int]) -> None:
    """On 19x19, as Black with a handicap."""
    game, agents = Go(19, komi=0.5), [make_agent(spec), make_agent("gtp", cmd=engine)]
    print("| Stones | Games | Wins, % |\n|---|---|---|")
    for stones in handicaps:
        wins = 0
        for seed in range(games):
            for agent in agents:
                agent.reset(game, seed)
            moves = [move for stone in fixed_handicap(19, stones) for move in (stone, 19**2)]
            acts = [agent.act for agent in agents]
            wins += play_game(game, replay(game, moves[:-1]), acts).winner == 0
        share = "{:.1f} ({:.1f}-{:.1f})".format(100 * wins / games, *wilson_interval(wins, games))
        print(f"| {stones} | {games} | {share} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["connect-four", "othello", "go"])
    parser.add_argument("--agent", default="mcts-value:sims=600")
    parser.add_argument("--games", type=int, default=100, help="for each seat, level or handicap")
    parser.add_argument("--rhino", default="/usr/games/gtp-rhino")
    parser.add_argument("--levels", type=int, nargs="+", default=[3, 4])
    parser.add_argument("--engine", help="the command of the Go engine")
    parser.add_argument("--stones", type=int, nargs="+", default=[3, 4, 6])
    options = parser.parse_args()
    if options.game == "go":
        go(options.agent, options.games, options.engine, options.stones)
    elif options.game == "othello":
        othello(options.agent, options.games, options.rhino, options.levels)
    else:
        connect_four(options.agent, options.games)


if __name__ == "__main__":
    main()
