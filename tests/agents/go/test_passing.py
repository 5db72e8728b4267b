import pytest
import torch

from helpers import arena, seeded
from jigo.agents import Budget
from jigo.envs import Go
from jigo.envs.game import replay
from jigo.envs.go.handicap import free_handicap


@pytest.mark.parametrize("spec", ["mcts-value", "mcts-value:net=go-1", "rave:sims=2000", "mcts"])
@pytest.mark.parametrize(("size", "stones"), [(9, 3), (9, 9), (5, 4), (9, 20)])
def test_white_answers_handicap_stones_with_a_stone(spec, size, stones):
    state = Go(size, 0.5).new_state()
    state.set_up(black=free_handicap(size, stones), to_play=1)
    assert seeded(spec, state.game).act(state) < size**2


def test_white_answers_a_fixed_handicap_over_gtp():
    commands = "boardsize 9\nkomi 0.5\nfixed_handicap 3\ngenmove w\n"
    assert arena("gtp", "mcts-value", input=commands).stdout.split()[-1][-1].isdigit()


class LikesToPass(torch.nn.Module):
    def __init__(self, logit):
        super().__init__()
        self.logits = torch.tensor([0.0] * 25 + [logit])

    def forward(self, seen):
        return torch.zeros(len(seen)), self.logits.expand(len(seen), -1)


@pytest.mark.parametrize("logit", [3, 4, 50])
@pytest.mark.parametrize("solve", ["true", "false"])
@pytest.mark.parametrize("moves", [[12, 13, 7], [12, 25]], ids=["early", "behind, after a pass"])
def test_a_pass_that_will_be_refused_gets_no_visits(logit, solve, moves):
    state = replay(Go(5, 30), moves)
    agent = seeded(f"mcts-value:solve={solve}", state.game, net=LikesToPass(logit))
    analysis = agent.analyse(state, Budget(100), top=26)
    assert analysis.action != 25
    assert sum(move.visits for move in analysis.top_moves if move.action != 25) == 99


def test_the_opponent_is_not_expected_to_pass_early_either():
    state = replay(Go(5), [12, 13, 7])
    agent = seeded("mcts-value", state.game, net=LikesToPass(9))
    lines = [move.line for move in agent.analyse(state, Budget(300), top=26).top_moves]
    assert max(map(len, lines)) > 1
    assert not any(25 in line for line in lines)
