"""The training examples, each cut down to seconds."""

import subprocess
import sys

import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("maskable_ppo.py 1024", "ppo v minimax"),
        ("ppo.py --minutes 0.01 --games 4", "ppo v minimax"),
        ("ppo.py --game go --size 5 --minutes 0.01 --games 2", "ppo v level2"),
        ("two_methods.py --checkpoints 1 --updates 1 --games 20", "the mean of 3 seeds"),
        ("ablation.py --rounds 2 --games 20", "the mean of 3 seeds"),
        ("tiny5.py", "before training +0.0337, after -0."),
    ],
)
def test_the_examples_in_miniature(command, expected):
    name, *arguments = command.split()
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / name, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout
    assert "forfeited" not in done.stdout
