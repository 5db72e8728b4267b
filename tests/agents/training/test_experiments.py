"""What a researcher changes: the recipe, the loss, the optimiser, the start and the end."""

import csv
import dataclasses
import json
import shlex
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
import torch
from new_nets import new_trainable
from torch import nn

from jigo.agents import load_net
from jigo.agents.training import Learner, Recipe, ReplayBuffer, default_loss, self_play, train
from jigo.agents.training.plan import Plan, Stage
from jigo.agents.training.plan_file import read_plan
from jigo.agents.training.run_folder import load_checkpoint
from jigo.arena.cli import main
from jigo.arena.cli.train import make_parser
from jigo.envs import ConnectFour, TicTacToe

GAME = TicTacToe()
SMALL = {"games": 8, "simulations": 4, "batch_size": 16, "opponents": (), "progress": False}


class Three(nn.Module):
    """Its third output is a guess at the number of legal moves."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Linear(18, 16), nn.Dropout(0.1), nn.ReLU())
        self.heads, self.extra = nn.Linear(16, 10), nn.Linear(16, 2)

    def forward(self, seen):
        outputs = self.heads(hidden := self.body(seen))
        return outputs[:, 0].tanh(), outputs[:, 1:], self.extra(hidden)


def counting(outputs, batch):
    error = outputs[2][:, 0] - batch["masks"].sum(1) + torch.rand(())
    return {"usual": default_loss(outputs, batch), "count": error.square().mean()}


class Counted(torch.optim.SGD):
    """It keeps plain numbers, in its state and in its group."""

    def step(self):
        (group,), own = self.param_groups, self.state[self.param_groups[0]["params"][0]]
        group["calls"], own["count"] = group.get("calls", 0) + 1, own.get("count", 0) + 2
        group["lr"] /= group["calls"] + own["count"]
        super().step()


def make_counted(parameters):
    return Counted(parameters, lr=0.5, momentum=0.9)


def log_of(folder):
    with Path(folder, "log.csv").open() as file:
        return list(csv.DictReader(file))


def stored(folder):
    return json.loads(Path(folder, "training.json").read_text())


@pytest.mark.slow
def test_a_users_loss_and_optimiser_train_resume_and_start_another_run():
    own, whole, resumed = {"loss": counting, "optimizer": make_counted}, Three(), Three()
    train(GAME, whole, out="whole", rounds=4, **own, **SMALL)
    train(GAME, Three(), out="parts", rounds=4, callback=lambda one: one.round == 2, **own, **SMALL)
    assert len(log_of("parts")) == 2
    with pytest.raises(ValueError, match="its own optimizer, Counted: give it to train again"):
        train(GAME, resumed, resume="parts", loss=counting)
    net = train(GAME, resumed, resume="parts", **own)
    assert all(one.equal(resumed.state_dict()[name]) for name, one in whole.state_dict().items())
    assert not whole.extra.weight.equal(Three().extra.weight)
    assert float(log_of("parts")[-1]["count loss"]) < float(log_of("parts")[1]["count loss"])
    assert "loss=counting, optimizer=Counted" in net.origin["command"]
    assert not {"komi", "sizes", "blocks", "channels"} & {
        *stored("parts"),
        *stored("parts")["recipe"],
    }

    with pytest.warns(UserWarning, match="returns 3 outputs, and the default loss ignores"):
        later = train(GAME, started := Three(), out="later", start="parts", rounds=1, **SMALL)
    assert all(one.equal(started.state_dict()[name]) for name, one in whole.state_dict().items())
    assert later.origin["earlier_commands"] == [net.origin["command"]]


@pytest.mark.slow
def test_a_resumed_run_may_change_its_recipe_and_the_folder_says_from_when(capsys):
    flags = "--recipe alphazero --games 4 --sims 3 --blocks 1 --channels 4 --no-heuristics"
    flags += " --opponents random --td-lambda none --rounds 2 --out run"
    assert main(["train", "value", *flags.split()]) == 0
    assert "% of 4 v random" in capsys.readouterr().out
    assert log_of("run")[0]["games v random"] == "4"
    first = Recipe.alphazero(games=4, simulations=3, blocks=1, channels=4, td_lambda=None)
    first = first.replace(opponents=["random"])
    assert Recipe(**stored("run")["recipe"]) == first
    words = shlex.split(load_net("run").origin["command"])[4:]
    named = vars(make_parser().parse_args(words))
    changes = {name: named[name] for name in named.keys() & vars(first).keys()}
    assert Recipe.for_game(GAME, **changes) == first

    resume = ["train", "value", "--resume", "run", "--rounds", "4"]
    for refused in ("--channels 8", "--seed 1"):
        assert main([*resume, *refused.split()]) == 2
        assert "cannot resume with other settings" in capsys.readouterr().err
    assert main([*resume, "--games", "6", "--optimizer", "muon"]) == 0
    assert main(resume) == 0
    second = Stage(first.replace(games=6, optimizer="muon"), from_round=3)
    assert read_plan(Path("run")).stages == (Stage(first), second)
    assert [row["games"] for row in log_of("run")] == ["4", "8", "14", "20"]
    assert load_net("run").origin["changes"] == ["from round 3: --games 6 --optimizer muon"]
    assert "optimiser1/0/step" in load_checkpoint(Path("run"))[0]


@pytest.mark.slow
def test_minutes_end_a_run_and_anneal_it(monkeypatch):
    def pass_a_minute(_):
        now[0] += 60

    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    train(GAME, Three(), out="run", minutes=8, loss=counting, callback=pass_a_minute, **SMALL)
    shares = [float(row["rate share"]) for row in log_of("run")]
    assert shares == pytest.approx([1, 1, 1, 1, 0.7625, 0.525, 0.2875, 0.05])


def test_a_long_run_anneals_over_its_last_part_and_a_trial_does_not():
    def shares(rounds, **changes):
        plan = Plan(
            "", (Stage(Recipe(anneal_share=0.5, final_rate=0.1).replace(**changes)),), rounds
        )
        return [plan.rate_share(number, 0) for number in (20, rounds // 2, rounds * 3 // 4, rounds)]

    assert shares(20) == shares(100, anneal_share=0) == [1] * 4
    assert shares(100) == pytest.approx([1, 1, 0.55, 0.1])
    assert shares(100, anneal=(11, 30)) == pytest.approx([0.55, 0.1, 0.1, 0.1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": lambda outputs, batch: outputs[0]}, "must return a tensor of one number"),
        ({"loss": lambda outputs, batch: batch.values.sum()}, "that depends on the net"),
        ({"loss": lambda outputs, batch: batch.policy}, r"raised AttributeError.*line \d"),
        ({"optimizer": list}, "must make a torch optimiser"),
        ({"optimizer": torch.optim.LBFGS}, "LBFGS"),
        ({"callback": 3}, "callback must be a function"),
        ({"td_lamda": 1}, "no 'td_lamda': did you mean td_lambda"),
        ({"recipe": {"window": 3}}, "must be a Recipe"),
    ],
)
def test_a_bad_experiment_is_refused_before_anything_is_written(options, message):
    with pytest.raises(ValueError, match=message):
        train(GAME, Three(), out="run", **{"loss": counting} | options, **SMALL)
    assert not list(Path().iterdir())


# Each field that bears on a round, with another value and whatever it needs to matter.
PUCT = {"method": "puct"}
CHANGES = {
    "games": (9, {}),
    "method": ("puct", {}),
    "simulations": (9, {}),
    "considered": (2, {}),
    "value_scale": (1.0, {}),
    "c": (9.0, PUCT),
    "dirichlet_alpha": (9.0, PUCT),
    "noise_share": (1.0, PUCT),
    "temperature_moves": (0, PUCT),
    "late_temperature": (9.0, {}),
    "random_openings": (0.0, {}),
    "opening_moves": (1, {}),
    "kept_share": (1.0, {}),
    "surprise_weight": (0.0, {}),
    "decided_value": (0.0, {}),
    "decided_simulations": (2, {"decided_value": 0.0}),
    "decided_share": (1.0, {"decided_value": 0.0}),
    "td_lambda": (0.1, {}),
    "result_share": (1.0, {}),
    "window": (1, {}),
    "uses": (0.3, {}),
    "augment": (False, {}),
    "batch_size": (7, {}),
    "value_loss": ("squared", {}),
    "value_weight": (0.1, {}),
    "extra_weight": (0.0, {}),
    "optimizer": ("adamw", {}),
    "learning_rate": (0.1, {}),
    "weight_decay": (9.0, {}),
    "max_gradient": (1e-9, {}),
    "ramp_steps": (0, {}),
    "half_rate_steps": (1, {}),
    "average_steps": (1, {}),
}


@pytest.fixture(scope="module")
def untrained():
    trainable = new_trainable(ConnectFour(), blocks=1, channels=4)
    return trainable.module, trainable.as_net(trainable.export(trainable.module, {}), "new")


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_each_number_of_the_recipe_changes_what_is_learned(untrained, name):
    def learned(recipe):
        learner, buffer = Learner(deepcopy(module), recipe), ReplayBuffer(game, net, recipe)
        for seed in range(2):
            buffer.add(self_play(game, net, recipe, seed))
        learner.learn(buffer.batches())
        return learner.average.stem.matrix

    (module, net), game, (value, needs) = untrained, ConnectFour(), CHANGES[name]
    recipe = Recipe(games=4, simulations=8, batch_size=32, opening_moves=4, **needs)
    assert learned(recipe).equal(learned(recipe))
    assert not learned(recipe).equal(learned(dataclasses.replace(recipe, **{name: value})))


def test_a_lambda_of_1_makes_the_result_the_target():
    for fading, is_result in ((1.0, True), (None, False)):
        recipe, net = Recipe(games=16, td_lambda=fading), load_net("tictactoe")
        buffer = ReplayBuffer(GAME, net, recipe)
        buffer.add(self_play(GAME, net, recipe))
        batch = next(buffer.batches())
        assert np.array_equal(batch.values, batch.results) == is_result


def test_every_field_is_explained_in_the_commands_help(capsys):
    with pytest.raises(SystemExit):
        main(["train", "value", "--help"])
    text = " ".join(capsys.readouterr().out.split())
    for name in vars(Recipe()):
        assert f"--{name.replace('_', '-')}" in text
        assert f" {name}: " in Recipe.__doc__
    assert "1 makes it the game's result" in text
