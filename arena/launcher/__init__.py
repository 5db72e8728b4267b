"""Installed as `arena`, so that `python -m arena` works from any folder."""
