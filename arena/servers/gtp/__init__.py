"""Any agent as an engine for version 2 of the Go Text Protocol."""

from .server import GtpServer

__all__ = ["GtpServer"]
