"""Agents for tic-tac-toe and Go, made from specs such as "mcts:sims=300"."""

if __name__ != "jigo.agents":
    raise ImportError(f"import this package as 'jigo.agents', not as {__name__!r}")

from .agent import Agent
from .batch_opponents import BatchedPolicy
from .nets.loading import load_net
from .search.analysis import Analysis
from .search.budget import Budget
from .specs import make_agent

__all__ = ["Agent", "Analysis", "BatchedPolicy", "Budget", "load_net", "make_agent"]
