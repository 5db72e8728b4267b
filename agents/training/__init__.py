"""Training nets. It needs the `train` extra, though importing this package does not."""

from .call import train

__all__ = ["train"]
