"""Positions, small games and commands that several test files use."""

import copy
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

from jigo.agents import make_agent, matches
from jigo.envs import Go, IllegalMove, Outcome, TicTacToe
from jigo.envs.game import legal_actions, replay

ROOT = Path(__file__).parents[2]
NASTY_NAMES = ["<img src=x onerror=alert(1)>", '=1+1,"a"|*b* {{head}}', r"[x]\input{y} $_$ 5% & #"]
# A finished game of Go, with three dead stones. Black has 45 points, and White 36.
SETTLED = """
    .X.XXO.O. XXXXXOOOO ..X.XO.X. ..XXXOOOO .OOXXO.O. X.XXXOOOO XXX.XO..O .XXXXOOOO XX.XXO.O.
"""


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


def go_diagram(text, to_play=0, **rules):
    """A position from rows of X, O and dots."""
    marks = "".join(text.split())
    state = Go(round(len(marks) ** 0.5), **rules).new_state()
    black, white = ([at for at, mark in enumerate(marks) if mark == stone] for stone in "XO")
    state.set_up(black, white, to_play=to_play)
    return state


def random_position(game, moves, rng):
    state = game.new_state()
    while len(state.moves) < moves and len(points := legal_actions(state)[:-1]) > 0:
        state.play(rng.choice(points))
    return state


def seeded(spec, game, seed=0, **objects):
    agent = make_agent(spec, **objects)
    agent.reset(game, seed)
    return agent


def play_game(game, agents, seed):
    for seat, agent in enumerate(agents):
        agent.reset(game, 2 * seed + seat)
    ending = matches.play_game(game, game.new_state(), [agent.act for agent in agents])
    assert ending.state.outcome is not None, ending
    return ending.state


def arena(*arguments, **options):
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=600,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def find_program(name):
    """In CI a missing program fails the test. Elsewhere it skips it."""
    path = shutil.which(name) or shutil.which(name, path="/usr/games")
    if path is None:
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report(f"{name} is not installed (Debian: apt-get install {name})")
    return path


def random_actions(masks, random):
    return (random.random(masks.shape) * masks).argmax(1)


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
        if not self.legal_mask()[action]:
            raise IllegalMove("too few are left")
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
