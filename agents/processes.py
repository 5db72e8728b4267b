"""Child processes that cannot outlive us."""

import os
import subprocess
from typing import Any

# The guard leads the group, and kills it when our end of its pipe closes. That happens however we
# end, and it reaches grandchildren and processes that are stuck in native code.
_GUARD = ("/bin/sh", "-c", "read _; kill -KILL 0")


class ProcessGroup:
    """Its members do not hear the terminal's Ctrl-C. Without POSIX, it does nothing."""

    def __init__(self) -> None:
        self._guard = None
        if os.name == "posix":
            null = subprocess.DEVNULL
            self._guard = subprocess.Popen(
                _GUARD, stdin=subprocess.PIPE, stdout=null, stderr=null, process_group=0
            )
        self.id = self._guard.pid if self._guard else None

    def start(self, command: list[str], **options: Any) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(command, process_group=self.id, **options)
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        guard, self._guard = self._guard, None
        if guard is not None:
            guard.communicate(b"\n")
