"""The device that a run learns on."""

import contextlib
from collections.abc import Iterator

import psutil
import torch

from ..users.loading import describe

_BYTES_A_PROCESS = 2**31


def chosen_device(name: str | None) -> torch.device:
    """By default CUDA, if torch finds it. On MPS, batch norm fails in channels-last memory."""
    chosen = name or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        # A device may be listed, and even add, where its driver or its libraries cannot learn.
        board = torch.ones(1, 1, 3, 3, device=chosen, requires_grad=True)
        loss = torch.conv2d(board, board).flatten(1).mm(board[0, 0, :1]).sum()
        torch.autograd.grad(loss, board)[0].cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = f"torch cannot use the device {chosen!r}: {describe(error)[:200]}"
        raise ValueError(f"{cause}. To do without it, give the device cpu") from None
    return board.device


def has_bfloat16(device: torch.device) -> bool:
    is_nvidia = device.type == "cuda" and bool(torch.version.cuda)
    return is_nvidia and torch.cuda.get_device_capability(device) >= (8, 0)


def playing_processes(device: torch.device, jobs: int) -> int:
    """With a quick net, threads would wait for the GIL. Each process needs memory of its own."""
    if device.type != "cuda" or jobs == 1:
        return 0
    free = min(torch.cuda.mem_get_info(device)[0], psutil.virtual_memory().available)
    return min(jobs, max(int(free) // _BYTES_A_PROCESS - 1, 0))  # the learner has one share


@contextlib.contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """It puts the generators back afterwards. `torch.manual_seed` would reseed every GPU's."""
    is_cuda = device.type == "cuda"
    with torch.random.fork_rng([device] * is_cuda):
        torch.default_generator.manual_seed(seed)
        if is_cuda:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield
