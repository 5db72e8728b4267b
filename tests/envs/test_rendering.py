import pickle
import sys

import gymnasium
import numpy as np
import pettingzoo
import pygame
import pytest

import jigo.envs  # noqa: F401


def started(env_id, mode, moves, **options):
    env = pettingzoo.make("aec", env_id, render_mode=mode, screen_height=300, **options)
    env.reset(options={"moves": moves})
    return env


def test_ansi():
    env = started("jigo/go-v0", "ansi", [1, 5], board_size=3)
    assert env.render() == "   A B C\n 3 . X .\n 2 . . O\n 1 . . ."


@pytest.mark.parametrize(
    ("env_id", "options"), [("jigo/tictactoe-v0", {}), ("jigo/go-v0", {"board_size": 3})]
)
def test_the_picture_is_not_transposed(env_id, options):
    empty, top_right = (started(env_id, "rgb_array", m, **options).render() for m in ([], [2]))
    assert (empty.shape, empty.dtype) == ((300, 300, 3), np.uint8)
    rows, columns = (empty != top_right).any(axis=2).nonzero()
    assert rows.max() < 150 < columns.min()


def test_human_shows_each_move_in_a_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = started("jigo/tictactoe-v0", "human", [2])
    env.step(3)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    assert (shown == started("jigo/tictactoe-v0", "rgb_array", [2, 3]).render()).all()
    assert pickle.loads(pickle.dumps(env)).game_state.moves == [2, 3]
    env.close()
    assert not pygame.display.get_init()


def test_human_prints_where_there_is_no_pygame(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygame", None)
    monkeypatch.delitem(sys.modules, "jigo.envs.rendering.window", raising=False)
    with pytest.warns(UserWarning, match="pygame-ce"):
        started("jigo/tictactoe-v0", "human", [2])
    assert capsys.readouterr().out == ". . X\n. . .\n. . .\n\n"


def test_gymnasium_collects_frames():
    env = gymnasium.make("jigo/Go-v0", board_size=5, seat=0, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(12)
    assert [frame.shape for frame in env.render()] == [(800, 800, 3)] * 2
