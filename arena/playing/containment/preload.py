"""What the fork server does once, so that no agent's process has to."""

import numba

from . import agent_process  # noqa: F401

numba.njit(lambda: None)()  # Numba sets itself up at its first call, in a third of a second
