import random
import subprocess
from itertools import takewhile

import numpy as np
import pytest

from helpers import rarely_passing_move, vertex
from jigo.envs import Go, IllegalMove
from jigo.envs.game import legal_actions
from jigo.envs.go.notation import move_name

FLAGS = {
    "positional": ["--positional-superko"],
    "situational": ["--situational-superko"],
    "simple": ["--simple-ko"],
}
GAMES_BY_SIZE = {2: 100, 3: 100, 4: 50, 5: 20, 9: 3, 13: 1, 19: 1}
GNUGO_MEMORY = 480  # it forgets the earliest positions after 500 moves


@pytest.mark.slow
@pytest.mark.parametrize("ko", FLAGS)
def test_every_move_agrees(gnugo_path, ko):
    command = [gnugo_path, "--mode", "gtp", "--chinese-rules", *FLAGS[ko]]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as gnugo:

        def ask(line):
            print(line, file=gnugo.stdin, flush=True)
            status, *words = " ".join(takewhile(str.strip, gnugo.stdout)).split()
            assert status == "=", (line, words)
            return words

        rng, refusals = random.Random(0), set()
        for size, games in GAMES_BY_SIZE.items():
            for _ in range(games):
                game = Go(size, ko=ko, max_moves=min(8 * size**2, GNUGO_MEMORY))
                refusals |= compare_game(ask, game, rng)
    # The games must have met the rule that is being tested.
    assert "it retakes a ko at once" in refusals
    assert any("superko" in reason for reason in refusals) == (ko != "simple")


def compare_game(ask, game, rng):
    def points(question):
        return sorted(vertex(name, size) for name in ask(question))

    size, state, refusals = game.board_size, game.new_state(), set()
    ask(f"boardsize {size}")
    ask("clear_board")
    while state.outcome is None:
        colour = ("black", "white")[state.to_play]
        assert legal_actions(state)[:-1] == points(f"all_legal {colour}"), state.moves
        for refused in np.flatnonzero((state.board.ravel() == 0) & ~state.legal_mask()[:-1]):
            with pytest.raises(IllegalMove) as caught:
                state.play(refused)
            refusals.add(caught.value.reason)
        action = rarely_passing_move(state, rng)
        state.play(action)
        ask(f"play {colour} {move_name(action, size)}")
        for name, stone in (("black", 1), ("white", -1)):
            assert np.flatnonzero(state.board == stone).tolist() == points(f"list_stones {name}")
    return refusals
