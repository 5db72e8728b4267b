"""Layouts, softmaxes and masks: a user's net or policy plays right, or is refused."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from helpers import seeded, tictactoe_position
from jigo.agents import BatchSearch, load_net, make_agent
from jigo.envs import Batch, Go, TicTacToe

SEVERAL = "several layouts.*observation=channels_last or observation=channels_first"


class Reshaped:
    """Tic-tac-toe, with its cells repeated to fill an observation of any shape."""

    def __init__(self, shape, state=None):
        self.shape, self.state = shape, state

    def new_state(self):
        return Reshaped(self.shape, TicTacToe().new_state())

    def copy(self):
        return Reshaped(self.shape, self.state.copy())

    def observe(self, player):
        return np.resize(self.state.observe(player), self.shape)

    to_play = property(lambda self: self.state.to_play)
    moves = property(lambda self: self.state.moves)
    outcome = property(lambda self: self.state.outcome)
    legal_mask = property(lambda self: self.state.legal_mask)
    play = property(lambda self: self.state.play)


def valued(*layers):
    torch.manual_seed(0)
    return nn.Sequential(*layers, nn.Flatten(), nn.Tanh())


@pytest.mark.parametrize(
    ("shape", "make"),
    [
        ((3, 3, 3), lambda: valued(nn.Conv2d(3, 1, 3))),
        ((8, 8, 8), lambda: valued(nn.Conv2d(8, 1, 8))),
        ((3, 3, 2), lambda: valued(nn.Flatten(), nn.Linear(18, 1))),
        ((3, 3, 2), lambda: valued(nn.LazyConv2d(1, 2), nn.AdaptiveAvgPool2d(1))),
    ],
)
def test_a_net_that_fits_several_layouts_is_refused_until_it_is_told_which(shape, make):
    game, module = Reshaped(shape), make()
    state = game.new_state()
    state.play(5)
    for use in (
        lambda: load_net(module).value(state),
        lambda: seeded("mcts-value", game, net=module),
        lambda: seeded("gumbel", game, net=module),
        lambda: BatchSearch(Batch(game, 2), module),
    ):
        with pytest.raises(ValueError, match=SEVERAL):
            use()
    value = load_net(module, observation="channels_first").value(state)
    planes = torch.tensor(state.observe(1)).permute(2, 0, 1)[None].float()
    assert value == pytest.approx(module(planes).item())


def test_a_net_that_answers_alike_in_every_layout_plays_until_it_learns():
    module = valued(nn.Flatten(), nn.Linear(18, 1))
    nn.init.zeros_(module[1].weight)
    search = BatchSearch(Batch(TicTacToe(), 2), module, 4)
    assert search.run().visits.sum() == 8
    nn.init.normal_(module[1].weight)
    with pytest.raises(ValueError, match=SEVERAL):
        search.run()


@pytest.mark.filterwarnings("ignore")
def test_a_policy_gets_the_same_check():
    model = nn.Sequential(nn.Conv2d(3, 9, 3), nn.Flatten())
    torch.onnx.export(model, (torch.zeros(1, 3, 3, 3),), "own.onnx", dynamo=False)
    with pytest.raises(ValueError, match=SEVERAL):
        seeded("onnx:path=own.onnx", Reshaped((3, 3, 3)))
    state = Reshaped((3, 3, 3)).new_state()
    state.play(5)
    scores = model(torch.tensor(state.observe(1)).permute(2, 0, 1)[None].float())[0].detach()
    best = np.where(state.legal_mask(), scores, -np.inf).argmax()
    assert make_agent("onnx:path=own.onnx,observation=channels_first").act(state) == best


class Head(nn.Linear):
    def __init__(self, last):
        super().__init__(18, 10)
        self.last = last

    def forward(self, seen):
        outputs = super().forward(seen)
        return outputs[:, 0].tanh(), self.last(outputs[:, 1:], 1)


@pytest.mark.filterwarnings("ignore")
def test_a_softmax_is_refused_wherever_it_would_be_taken_for_logits():
    game, module, state = TicTacToe(), Head(torch.softmax), tictactoe_position(4)
    torch.onnx.export(module, (torch.zeros(1, 18),), "own.onnx", dynamo=False)
    for use in (
        lambda: load_net(module).policy(state),
        lambda: seeded("mcts-value", game, net=module),
        lambda: seeded("gumbel:net=own.onnx", game),
        lambda: BatchSearch(Batch(game, 2), module).run(),
        lambda: seeded("onnx:path=own.onnx,deterministic=false", game),
    ):
        with pytest.raises(ValueError, match=r"probabilities where logits.*softmax"):
            use()
    assert abs(load_net(module).value(state)) < 1
    for spec in ("onnx:path=own.onnx", "mcts-value:net=own.onnx,prior=uniform,sims=9"):
        assert state.legal_mask()[seeded(spec, game).act(state)]
    assert load_net(Head(torch.log_softmax)).policy(state).sum() == pytest.approx(1)


def test_logits_that_add_up_to_1_by_chance_are_logits():
    def net(seen):
        return np.zeros(len(seen)), seen[:, :9]

    policy = load_net(net, observation="flat").policy(tictactoe_position(0))
    assert policy.max() == pytest.approx(np.e / (np.e + 7))


def test_minus_infinity_for_every_legal_move_is_an_even_policy():
    def net(seen):
        return np.zeros(len(seen)), np.tile([0] + [-np.inf] * 8, (len(seen), 1))

    assert load_net(net).policy(tictactoe_position(0)) == pytest.approx([0] + [1 / 8] * 8)


def test_pucts_priors_are_the_nets_own_also_in_a_tree_that_is_kept():
    def net(seen):
        return np.zeros(len(seen)), np.zeros((len(seen), 9))

    batch = Batch(TicTacToe(), 4)
    search = BatchSearch(batch, net, 32, "puct", observation="flat")
    for left in (9, 8, 7):
        found = search.run()
        assert found.priors == pytest.approx(batch.masks / left)
        batch.step(found.actions)


@pytest.mark.slow
def test_vecnormalize_for_rewards_alone_needs_no_statistics():
    def save(name, scale):
        env = gymnasium.make("jigo/TicTacToe-v0", observation="flat", seat=1)
        env = gymnasium.wrappers.TransformObservation(env, lambda seen: seen * scale, None)
        normalised = VecNormalize(DummyVecEnv([lambda: env]), norm_obs=False)
        MaskablePPO("MlpPolicy", normalised, n_steps=64, n_epochs=1).learn(64).save(name)

    save("whole", 1)
    save("halves", 0.5)  # which could as well have been normalised
    with pytest.raises(ValueError, match=r"VecNormalize.*norm_obs=false"):
        make_agent("sb3:path=halves")
    for spec in ("sb3:path=whole", "sb3:path=halves,norm_obs=false"):
        assert seeded(spec, TicTacToe()).act(tictactoe_position(0)) > 0


def test_none_still_means_a_nets_default():
    state, options = Go(9).new_state(), dict.fromkeys(["precision", "cache", "choice"])
    specs = ("mcts-value", options), ("mcts-value:net=go-3,precision=int8,cache=16,choice=lcb", {})
    first, second = (seeded(spec, state.game, **given).analyse(state) for spec, given in specs)
    assert first.top_moves == second.top_moves
