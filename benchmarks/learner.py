"""The learner's samples a second on one core, beside torch's own convolutions and Muon."""

import argparse
import functools
import time
from unittest import mock

import numpy as np
import torch

from jigo.agents import load_net
from jigo.agents.training import learner, resnet
from jigo.agents.training.curriculum import Assignment
from jigo.agents.training.samples import Encoding, Minibatch
from jigo.agents.training.self_play import play_games
from jigo.envs import Go
from turns import HEADING, compare

POINTS = 256 * 81  # in a batch
STEPS = 3


def rate(batch: Minibatch, blocks: int, channels: int) -> float:
    actions, cpu = batch.policies.shape[-1], torch.device("cpu")
    pupil = learner.Learner(resnet.ResNet("go", blocks, channels), cpu, actions, 0.004)
    pupil.learn([batch])
    started = time.perf_counter()
    pupil.learn([batch] * STEPS)
    return STEPS * len(batch.inputs) / (time.perf_counter() - started)


def torchs_rate(*arguments: object) -> float:
    def muon(matrices: list, decay: float) -> torch.optim.Optimizer:
        return torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw")

    with (
        mock.patch.object(resnet, "can_fuse", return_value=False),
        mock.patch.object(learner, "Muon", muon),
    ):
        return rate(*arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns, random = parser.parse_args().turns, np.random.default_rng(0)
    torch.set_num_threads(1)
    print(HEADING)
    for size, blocks, channels in ((9, 6, 48), (19, 6, 48)):
        encoding = Encoding(Go(size), None)
        samples = encoding.samples(play_games(load_net("go"), Assignment(Go(size), [0, 1]), 2))
        rows = random.integers(len(samples.inputs), size=POINTS // size**2)
        arguments = encoding.minibatch(samples.take(rows), random), blocks, channels
        sides = (functools.partial(side, *arguments) for side in (rate, torchs_rate))
        compare(f"Learning, {size}x{size}, {blocks} blocks of {channels}", *sides, turns)


if __name__ == "__main__":
    main()
