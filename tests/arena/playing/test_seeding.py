import random
from pathlib import Path

import pytest
import torch

from helpers import saved_games
from jigo.arena.runs.schedule import derive_seed
from jigo.arena.tournament import run_tournament

AGENT = """
import random
def play(seen):
    legal = seen["action_mask"].nonzero()[0]
    draw = random.randrange(99)
    if len(legal) < 8:
        import torch
        draw += torch.randint(99, ()).item()
    return legal[draw % len(legal)]
"""


@pytest.mark.slow
def test_torch_that_is_first_imported_in_the_middle_of_a_game_has_the_games_seed():
    Path("late.py").write_text(AGENT)
    run_tournament(agents={"late": "late.py:play", "other": "random"}, games=4, jobs=1, out="run")
    games = saved_games("run")
    assert [game["forfeit"] for game in games] == [None] * 4
    for game in games:
        seat = game["players"].index("late")
        seed = derive_seed(game["seed"], seat)
        python, generator = random.Random(seed), torch.Generator().manual_seed(seed)
        for turn in range(seat, len(game["moves"]), 2):
            legal = sorted(set(range(9)) - set(game["moves"][:turn]))
            draw = python.randrange(99)
            if len(legal) < 8:
                draw += torch.randint(99, (), generator=generator).item()
            assert game["moves"][turn] == legal[draw % len(legal)]


@pytest.mark.slow
def test_torch_is_imported_once_for_all_the_agents_that_need_it():
    Path("early.py").write_text(
        "import sys\n"
        "with open('found', 'a') as log: print('torch' in sys.modules, file=log)\n"
        "import torch\n"
        "def play(seen): return seen['action_mask'].argmax()\n"
    )
    run_tournament(agents=dict.fromkeys("abc", "early.py:play"), games=2, jobs=1)
    assert Path("found").read_text().split() == ["True"] * 3
