"""Installed as `jigo`, the parent of `jigo.envs`, `jigo.agents` and `jigo.arena`."""

from importlib import metadata

__version__ = metadata.version("jigo")
