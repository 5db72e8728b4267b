"""Child processes that cannot outlive us."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from typing import Any

# The guard leads the group, and kills it when our end of its pipe closes. That happens however we
# end, and it reaches grandchildren and processes that are stuck in native code.
_GUARD = ("/bin/sh", "-c", 'read _; [ -z "$1" ] || rm -rf -- "$1"; kill -KILL 0', "guard")
# A socket's path may have 103 bytes on macOS, of which Ray adds 68.
_MAX_SOCKET_FOLDER_BYTES = 35


def has_posix() -> bool:
    return hasattr(os, "fork") and hasattr(os, "setpgid")


def split_command(command: str) -> list[str]:
    """Into words, by a shell's quotes. A backslash escapes only punctuation, under POSIX."""
    literal = r"(?<!\\)\\(?=[\w.])" if has_posix() else r"\\"
    return [word.replace("\0", "\\") for word in shlex.split(re.sub(literal, "\0", command))]


def folder_for_sockets() -> str:
    """The temporary folder, or /tmp if the path of a socket under it would be too long."""
    folder = tempfile.gettempdir()
    is_too_long = has_posix() and len(os.fsencode(folder)) > _MAX_SOCKET_FOLDER_BYTES
    return "/tmp" if is_too_long else folder


class ProcessGroup:
    """Its members do not hear the terminal's Ctrl-C. Without POSIX there is no such group.

    The folder `scratch` is deleted when the group ends.
    """

    def __init__(self, scratch: str = "") -> None:
        self._guard, self._scratch = None, scratch
        if has_posix():
            null = subprocess.DEVNULL
            self._guard = subprocess.Popen(
                (*_GUARD, scratch), stdin=subprocess.PIPE, stdout=null, stderr=null, process_group=0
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
        elif self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
