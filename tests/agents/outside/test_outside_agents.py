"""Other frameworks' agents, and users' own games."""

import dataclasses
import json
import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import FlattenObservation, TransformObservation
from pettingzoo.test import api_test
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from helpers import ROOT, Nim, play_game, seeded, tictactoe_position
from jigo.agents import make_agent
from jigo.agents.users.loading import import_object
from jigo.arena.cli import main
from jigo.envs import Go, TicTacToe, check_game
from jigo.envs.game import observation_dict, replay

EXAMPLE = ROOT / "tests/data/ced97f0/connect_four.py"  # a plain Game, with a Python State
ConnectFour, ConnectFourState = (
    import_object(str(EXAMPLE), name) for name in ("ConnectFour", "ConnectFourState")
)


@pytest.mark.parametrize(
    ("algorithm", "layout"),
    [
        (MaskablePPO, "dict"),
        (PPO, "flat"),
        (DQN, "channels_first"),
        (QRDQN, "dict"),
        (ARS, "flat"),
        (TRPO, "flat"),
        (PPO, "FlattenObservation"),
    ],
)
def test_an_sb3_checkpoint_plays_what_its_model_predicts(algorithm, layout):
    is_wrapped = layout == "FlattenObservation"
    env = gymnasium.make("jigo/TicTacToe-v0", observation="dict" if is_wrapped else layout, seat=1)
    wrapped = FlattenObservation(env) if is_wrapped else env
    policy = "MultiInputPolicy" if layout == "dict" else "MlpPolicy"
    model = algorithm(
        policy, wrapped, seed=0, **({"zero_policy": False} if algorithm is ARS else {})
    )
    model.save("model")
    agent, compared = seeded("sb3:path=model", TicTacToe()), 0
    for seed in range(20):
        observation, _ = wrapped.reset(seed=seed)
        masks = {"action_masks": env.action_masks()} if algorithm is MaskablePPO else {}
        predicted = model.predict(observation, deterministic=True, **masks)[0]
        assert env.action_masks()[agent.act(env.game_state)]
        if env.action_masks()[predicted]:
            assert agent.act(env.game_state) == predicted
            compared += 1
    assert compared > 10
    with pytest.raises(ValueError, match="takes observations of shape"):
        seeded("sb3:path=model.zip", Go(5))


@pytest.mark.filterwarnings("ignore:.*illegal")
@pytest.mark.parametrize("layout", ["dict", "flat"])
def test_an_sb3_model_sees_observations_as_vecnormalize_gave_them(layout):
    env = gymnasium.make("jigo/TicTacToe-v0", observation=layout, seat=1)
    normalised = VecNormalize(DummyVecEnv([lambda: env]))
    policy = "MultiInputPolicy" if layout == "dict" else "MlpPolicy"
    model = MaskablePPO(policy, normalised, n_steps=64, n_epochs=1, seed=0).learn(64)
    model.save("model")
    normalised.save("statistics.pkl")
    with pytest.raises(ValueError, match=r"trained under VecNormalize.*vecnormalize=FILE"):
        make_agent("sb3:path=model")
    raw = seeded("sb3:path=model,norm_obs=false", TicTacToe())
    agent, moves = seeded("sb3:path=model,vecnormalize=statistics.pkl", TicTacToe()), []
    for seed in range(30):
        observation = normalised.normalize_obs(env.reset(seed=seed)[0])
        predicted, _ = model.predict(
            observation, deterministic=True, action_masks=env.action_masks()
        )
        assert agent.act(env.game_state) == predicted
        moves.append(raw.act(env.game_state) == predicted)
    assert not all(moves)

    other = gymnasium.make("jigo/Go-v0", board_size=3, observation=layout)
    VecNormalize(DummyVecEnv([lambda: other])).save("other.pkl")
    Path("list.pkl").write_bytes(pickle.dumps([]))
    for name, message in (
        ("other.pkl", "for other observations"),
        ("list.pkl", "not written by VecNormalize.save"),
        ("model.zip", "loading model.zip raised"),
        ("absent.pkl", "there is no .*absent.pkl"),
    ):
        with pytest.raises(ValueError, match=message):
            make_agent(f"sb3:path=model,vecnormalize={name}")


def test_sb3_models_that_cannot_play_are_refused_with_the_reason():
    env = gymnasium.make("jigo/TicTacToe-v0")
    renamed = gymnasium.spaces.Dict(board=env.observation_space["observation"])
    for model, message in (
        (RecurrentPPO("MultiInputLstmPolicy", env), "RecurrentPPO"),
        (SAC("MlpPolicy", "Pendulum-v1", buffer_size=1), "actions are Box"),
        (PPO("MlpPolicy", "FrozenLake-v1"), "observations are Discrete"),
        (PPO("MultiInputPolicy", TransformObservation(env, dict, renamed)), "'board'"),
    ):
        model.save("model")
        with pytest.raises(ValueError, match=message):
            make_agent("sb3:path=model")


@pytest.mark.filterwarnings("ignore")
def test_an_onnx_policy_with_or_without_a_mask():
    class Masked(torch.nn.Linear):
        def forward(self, mask, seen):
            return super().forward(seen.flatten(1)) * mask, seen.sum()

    plain, masked, state = torch.nn.Linear(18, 9), Masked(18, 9), tictactoe_position(4, 0)
    torch.onnx.export(plain, (torch.zeros(1, 18),), "plain.onnx", dynamo=False)
    torch.onnx.export(
        masked, (torch.zeros(1, 9), torch.zeros(1, 3, 3, 2)), "masked.onnx", dynamo=False
    )
    seen = torch.from_numpy(observation_dict(state, 0)["observation"]).flatten().float()
    for name, model in (("plain", plain), ("masked", masked)):
        scores = torch.nn.Linear.forward(model, seen).detach().numpy()
        best = np.where(state.legal_mask(), scores, -np.inf).argmax()
        assert seeded(f"onnx:path={name}.onnx", state.game).act(state) == best
    sampler = seeded("onnx:path=plain.onnx,deterministic=false", state.game)
    assert {sampler.act(state) for _ in range(200)} == {1, 2, 3, 5, 6, 7, 8}


@pytest.mark.parametrize("adapter", ["sb3", "onnx"])
def test_a_broken_model_is_explained(adapter):
    Path("model").write_bytes(b"PK nonsense")
    with pytest.raises(ValueError, match=r"model.*(cut off|zip)"):
        make_agent(f"{adapter}:path=model")


@pytest.mark.parametrize("game", [TicTacToe(), Go(5, 0.5), Go(3, 0.5, "simple")], ids=str)
def test_openspiel_beats_random_and_repeats_itself(game):
    agents = [make_agent("openspiel:sims=200"), make_agent("random")]
    games = [play_game(game, agents, seed) for seed in (0, 0, 1, 2, 3)]
    assert games[0].moves == games[1].moves
    assert sum(state.outcome.winner == 0 for state in games) >= 4


@pytest.mark.parametrize("setup", [{"black": [12]}, {"empty": [0]}, {"to_play": 0}], ids=str)
def test_openspiel_refuses_a_position_that_moves_alone_did_not_make(setup):
    state = replay(Go(5), [0])
    agent = seeded("openspiel:sims=2", state.game)
    state.set_up(to_play=1)  # which changes nothing
    assert state.legal_mask()[agent.act(state)]
    state.set_up(**setup)
    with pytest.raises(ValueError, match="setup stones"):
        agent.act(state)


@pytest.mark.parametrize("game", [TicTacToe(), Go(4), ConnectFour()], ids=str)
def test_sound_games_pass_the_checker(game):
    assert check_game(game, games=5) is None


@pytest.mark.parametrize(
    ("method", "replacement", "message"),
    [
        ("copy", lambda self: self, "playing on a copy changed the original"),
        ("legal_mask", lambda self: np.ones(7, bool), "still has legal moves|IllegalMove"),
        ("observe", lambda self, player: np.zeros(len(self.moves)), "changed its shape"),
        ("observe", lambda self, player: np.random.rand(2), "refused move changed"),
        ("observe", lambda self, player: [0], "NumPy arrays"),
    ],
)
def test_the_checker_names_the_broken_promise(method, replacement, message, monkeypatch):
    monkeypatch.setattr(ConnectFourState, method, replacement)
    with pytest.raises(ValueError, match=f"ConnectFour breaks the contract after .*({message})"):
        check_game(ConnectFour())


def test_the_checker_wants_illegal_move():
    with pytest.raises(ValueError, match=r"play\(-1\) should raise IllegalMove"):
        check_game(Nim(5))


@pytest.mark.filterwarnings("ignore")
def test_a_users_game_gets_both_environments():
    api_test(pettingzoo.make("aec", "jigo/game-v0", game=ConnectFour()), 100)
    check_env(gymnasium.make("jigo/Game-v0", game=ConnectFour(), opponent="minimax"))
    diagonal = replay(dataclasses.replace(ConnectFour(), rows=4), [0, 1, 1, 2, 3, 2, 2, 3, 6, 3, 3])
    assert (diagonal.outcome.winner, diagonal.outcome.reason) == (0, "four in a row")


@pytest.mark.slow
def test_a_users_game_from_the_command_line(capsys):
    shutil.copy(EXAMPLE, "four.py")
    agents = ["--agents", "random", "minimax", "mcts:sims=30", "--jobs", "1"]
    assert (
        main(["--game", "four.py:ConnectFour:columns=5", *agents, "--games", "2", "--out", "run"])
        == 0
    )
    capsys.readouterr()
    assert main(["--resume", "run", "--games", "6", "--json"]) == 0
    last = json.loads(capsys.readouterr().out)["standings"][-1]
    assert (last["name"], last["games"], last["forfeits"]) == ("random", 12, 0)
