import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from helpers import Nim, go_position, seeded, tictactoe_position
from jigo.agents import Budget, load_net, make_agent
from jigo.envs import TicTacToe


class LikesSquare5(torch.nn.Module):
    """The side to move is lost if the other holds square 5, unless it is in training mode."""

    def __init__(self, layout="last"):
        super().__init__()
        shape = {"last": (3, 3, 2), "first": (2, 3, 3), "flat": (18,)}[layout]
        self.mask = torch.nn.Parameter(torch.zeros(shape))
        self.mask.data.view(-1)[14 if layout == "first" else 11] = -0.9
        self.batch_sizes = []

    def forward(self, seen):
        self.batch_sizes.append(len(seen))
        return (seen * self.mask).flatten(1).sum(1, keepdim=True) * float(not self.training)


@pytest.mark.parametrize("layout", ["last", "first", "flat"])
def test_a_users_torch_module_in_any_layout(layout):
    module = LikesSquare5(layout)
    agent = seeded("mcts-value:sims=40,batch=4", TicTacToe(), net=module)
    assert load_net(module).value(tictactoe_position(5)) == pytest.approx(-0.9)
    assert agent.act(tictactoe_position()) == 5
    assert (module.training, max(module.batch_sizes)) == (True, 4)


@pytest.mark.filterwarnings("ignore")
def test_a_users_onnx_file_with_a_fixed_batch_and_a_module_by_spec():
    torch.onnx.export(LikesSquare5().eval(), (torch.zeros(1, 3, 3, 2),), "own.onnx", dynamo=False)
    for net in ("own.onnx", f"{__file__}:LikesSquare5"):
        assert seeded(f"mcts-value:sims=40,net={net}", TicTacToe()).act(tictactoe_position()) == 5


class Answers(torch.nn.Module):
    def __init__(self, answer):
        super().__init__()
        self.forward = lambda seen: answer(len(seen))


def test_a_users_policy_gives_the_priors_in_a_users_game():
    module = Answers(lambda n: (torch.tensor([[0.0, 0, 9]] * n), torch.zeros(n)))
    state = Nim(50).new_state()

    def visits(prior):
        analysis = make_agent(f"mcts-value:prior={prior}", net=module).analyse(state, Budget(31))
        return {move.action: move.visits for move in analysis.top_moves}

    assert visits("policy") == {2: 30}
    assert min(visits("uniform").values()) >= 8


def test_a_typo_in_forward_is_shown_with_its_own_traceback():
    class Typo(torch.nn.Conv2d):
        def forward(self, seen):
            return super().forward(seen).flaten(1)

    with pytest.raises(
        ValueError, match=r"flaten.*test_users_nets.py, line \d+: return super"
    ) as caught:
        seeded("mcts-value", TicTacToe(), net=Typo(2, 1, 3))
    assert isinstance(caught.value.__cause__, AttributeError)


def likes_the_centre(seen):
    return np.zeros(len(seen)), np.tile(np.log([1, 1, 1, 1, 9, 1, 1, 1, 1]), (len(seen), 1))


def test_a_function_is_a_net_and_the_analysis_has_its_priors():
    for net in (likes_the_centre, f"{__file__}:likes_the_centre"):
        agent = make_agent("mcts-value:sims=41,solve=false,observation=flat", net=net)
        found = agent.analyse(tictactoe_position(0), top=9)
        assert found.priors == pytest.approx(np.array([0, 1, 1, 1, 9, 1, 1, 1, 1]) / 16)
        assert found.top_moves[0].prior == pytest.approx(9 / 16)
        for move in found.top_moves:
            assert found.policy[move.action] == pytest.approx(move.visits / 40)
        values = [found.policy[one.action] * (2 * one.win_rate - 1) for one in found.top_moves]
        assert found.root_value == pytest.approx(sum(values))


def test_mix_blends_in_playouts():
    module, state = Answers(torch.zeros), go_position("", size=9, komi=-100)
    for mix in (0, 0.25, 1):
        assert make_agent(f"mcts-value:mix={mix},sims=9", net=module).analyse(state).value == mix


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda n: torch.zeros(n, 4), "must give values of shape"),
        (lambda n: (torch.zeros(n), torch.zeros(n, 8)), "must give values of shape"),
        (lambda n: torch.full((n,), 2.0), r"outside \[-1, 1\]"),
        (lambda n: (torch.zeros(n), torch.full((n, 9), torch.nan)), "NaN"),
        (lambda n: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_net_that_answers_wrongly_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        seeded("mcts-value", TicTacToe(), net=Answers(answer))


class Normalised(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.dropout = torch.nn.BatchNorm1d(18), torch.nn.Dropout().eval()

    def forward(self, seen):
        time.sleep(0.0005)  # so that the threads overlap
        return self.norm(seen.flatten(1)).mean(1).tanh()


def test_threads_and_agents_that_share_a_module_leave_it_as_it_was():
    module = Normalised()
    agents = [
        seeded("mcts-value:threads=2,seconds=0.3,observation=flat", TicTacToe(), net=module)
        for _ in range(2)
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: agent.act(tictactoe_position()), agents))
    assert module.norm.num_batches_tracked == 0
    assert [part.training for part in module.modules()] == [True, True, False]
