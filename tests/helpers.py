"""Positions, small games and commands that several test files use."""

import copy
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jigo.envs import Go, Outcome, TicTacToe
from jigo.envs.game import legal_actions, replay

ROOT = Path(__file__).parent.parent


def vertex(name, size):
    if name.lower() == "pass":
        return size * size
    return (size - int(name[1:])) * size + "ABCDEFGHJKLMNOPQRST".index(name[0])


def go_position(moves, size=5, **rules):
    return replay(Go(size, **rules), [vertex(name, size) for name in moves.split()])


def tictactoe_position(*moves):
    return replay(TicTacToe(), moves)


def rarely_passing_move(state, rng):
    """Random Go that lasts long enough to fill the board and repeat positions."""
    *points, passing = legal_actions(state)
    return rng.choice(points) if points and rng.random() > 0.04 else passing


def play_game(game, agents, seed):
    for seat, agent in enumerate(agents):
        agent.reset(game, 2 * seed + seat)
    state = game.new_state()
    while state.outcome is None:
        state.play(agents[state.to_play].act(state))
    return state


def arena(*arguments, **options):
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def saved_games(folder):
    lines = Path(folder, "games.jsonl").read_text().splitlines()
    return sorted(map(json.loads, lines), key=lambda record: record["id"])


@dataclass
class Nim:
    """A user's game: take 1 to `most` counters, and win by taking the last.

    With `again`, whoever takes exactly two moves once more.
    """

    counters: int
    most: int = 3
    again: bool = False

    def new_state(self):
        return NimState(self)


class NimState:
    def __init__(self, rules):
        self.rules, self.left = rules, rules.counters
        self.to_play, self.moves, self.outcome = 0, (), None

    def legal_mask(self):
        return np.arange(self.rules.most) < self.left

    def play(self, action):
        assert self.legal_mask()[action]
        self.left -= action + 1
        self.moves += (action,)
        if self.left == 0:
            self.outcome = Outcome(self.to_play, "took the last", None)
        if not (self.rules.again and action == 1):
            self.to_play = 1 - self.to_play

    def observe(self, player):
        return np.arange(self.rules.counters) < self.left

    def copy(self):
        return copy.copy(self)
