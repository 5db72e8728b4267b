"""Agents, made from specs such as "mcts:sims=300", and the searches and nets behind them."""

import os

if __name__ != "jigo.agents":
    raise ImportError(f"import this package as 'jigo.agents', not as {__name__!r}")

from .agent import Agent
from .go.life import Life, judge_life
from .nets.loading import load_net
from .outside.batched_policy import BatchedPolicy
from .search.analysis import Analysis
from .search.batch.search import BatchSearch
from .search.budget import Budget
from .solver.solution import Solution, solve
from .specs import make_agent

__all__ = [
    "Agent",
    "Analysis",
    "BatchSearch",
    "BatchedPolicy",
    "Budget",
    "Life",
    "Solution",
    "judge_life",
    "load_net",
    "make_agent",
    "solve",
]

# ONNX Runtime reads this as it is imported, which is later. Child processes inherit it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
