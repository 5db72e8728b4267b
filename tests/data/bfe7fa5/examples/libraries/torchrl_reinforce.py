"""REINFORCE in self-play, with TorchRL's wrapper around the AEC environment."""

import pettingzoo
import torch
from tensordict import TensorDict
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical

from jigo.arena.tournament import run_tournament  # any import from Jigo registers its ids

torch.manual_seed(0)
aec = pettingzoo.make("aec", "jigo/tictactoe-v0")
group = {"players": aec.possible_agents}
env = PettingZooWrapper(aec, use_mask=True, categorical_actions=True, group_map=group)
net = MLP(in_features=18, out_features=9, num_cells=[128], activation_class=torch.nn.ReLU)
optimiser = torch.optim.Adam(net.parameters(), 1e-2)


def policy_of(step: TensorDict) -> MaskedCategorical:
    logits = net(step["players", "observation", "observation"].flatten(-3).float())
    return MaskedCategorical(logits, mask=step["players", "action_mask"])


def act(step: TensorDict) -> TensorDict:
    return step.set(("players", "action"), policy_of(step).sample())


for _ in range(100):
    optimiser.zero_grad()
    for _ in range(16):
        game = env.rollout(9, act)
        results, moved = game["next", "players", "reward"][-1, :, 0], game["players", "mask"]
        (-results * policy_of(game).log_prob(game["players", "action"]))[moved].sum().backward()
    optimiser.step()


def play(seen: dict) -> int:
    logits = net(torch.from_numpy(seen["observation"]).flatten().float())
    return int(logits.masked_fill(torch.from_numpy(seen["action_mask"]) == 0, -torch.inf).argmax())


print(run_tournament(agents={"random": "random", "torchrl": play}, games=400))
