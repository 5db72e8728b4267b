"""The learner's samples a second on one core, beside torch's own convolutions and Muon."""

import argparse
import functools
import time
from unittest import mock

import torch

from jigo.agents import load_net
from jigo.agents.training import Learner, Recipe, ReplayBuffer, optimizers, resnet, self_play
from jigo.agents.training.policy_head import PolicyHead
from jigo.agents.training.samples import Minibatch
from jigo.envs import Go
from turns import HEADING, compare

POINTS = 256 * 81  # in a batch
STEPS = 3


def rate(batch: Minibatch, blocks: int, channels: int) -> float:
    net = resnet.ResNet(batch.inputs.shape[1], blocks, channels, PolicyHead(passes=1))
    learner = Learner(net, Recipe())
    learner.learn([batch])
    started = time.perf_counter()
    learner.learn([batch] * STEPS)
    return STEPS * len(batch.inputs) / (time.perf_counter() - started)


def torchs_rate(*arguments: object) -> float:
    muon = functools.partial(torch.optim.Muon, adjust_lr_fn="match_rms_adamw")
    with (
        mock.patch.object(resnet, "can_fuse", return_value=False),
        mock.patch.object(optimizers, "Muon", muon),
    ):
        return rate(*arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    turns, net = parser.parse_args().turns, load_net("go")
    torch.set_num_threads(1)
    print(HEADING)
    for size, blocks, channels in ((9, 6, 48), (19, 6, 48)):
        recipe = Recipe(games=2, simulations=2, batch_size=POINTS // size**2)
        buffer = ReplayBuffer(Go(size), net, recipe)
        buffer.add(self_play(Go(size), net, recipe))
        arguments = next(buffer.batches()), blocks, channels
        sides = (functools.partial(side, *arguments) for side in (rate, torchs_rate))
        compare(f"Learning, {size}x{size}, {blocks} blocks of {channels}", *sides, turns)


if __name__ == "__main__":
    main()
