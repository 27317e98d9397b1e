"""One notebook in the warden's care: its processes, its view of the files, and word to its supervisor."""

import contextlib
import ctypes
import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autograder.sandbox.protocol import Obstacle, Watch
from autograder.sandbox.scratch import Scratch
from autograder.sandbox.tracing import Call, checked, libc
from autograder.sandbox.view import View

HERE = -100  # in place of a folder's descriptor
_OPENAT2, _NO_MAGIC_LINKS = 437, 2


class Outside(Exception):
    """The file is not this notebook's."""


class NamedANotebook(Exception):
    """A shared cell named a notebook, which differs from student to student."""


class Ward:
    def __init__(self, watch: Watch, notices: socket.socket, readable: tuple[str, ...], real: list[Path]) -> None:
        self.watch, self._notices, self.readable = watch, notices, readable
        source = Scratch(Path(watch.copied_from)) if watch.copied_from else None
        self.view = View(watch.pid, Scratch(Path(watch.scratch)), source, real)
        self.tasks = {watch.pid}
        self.forking: set[int] = set()  # tasks that may start another, and have not yet
        self.stand_ins: dict[int, Path] = {}  # by the task that is opening it

    def tell(self, obstacle: Obstacle) -> None:
        with contextlib.suppress(OSError):  # a flood of them says no more than the first
            self._notices.send(msgspec.msgpack.encode(obstacle), socket.MSG_DONTWAIT)

    def actual(self, path: str) -> str:
        """Every path that a call names comes through here."""
        if self.watch.is_shared and path.endswith(".ipynb"):
            raise NamedANotebook
        return self.view.actual(path)

    @contextlib.contextmanager
    def own(self, call: Call, folder: int, path: str, flags: int = 0) -> Iterator[str]:
        """Holds the file open, and gives a name that means that very file whatever is renamed meanwhile."""
        if by_descriptor := re.fullmatch(r"/proc/self/fd/(\d+)", path):
            folder, path = int(by_descriptor[1]), ""
        with contextlib.ExitStack() as stack:
            start = f"/proc/{call.task}/cwd" if folder == HERE else f"/proc/{call.task}/fd/{folder}"
            stack.callback(os.close, descriptor := os.open(start, os.O_PATH))
            if path:  # not through /proc, where the warden may see more than the notebook
                how = struct.pack("QQQ", os.O_PATH | flags, 0, _NO_MAGIC_LINKS)
                actual = os.fsencode(self.actual(path))
                descriptor = checked(libc.syscall(_OPENAT2, descriptor, actual, how, ctypes.c_size_t(len(how))))
                stack.callback(os.close, descriptor)
            if not (held := Path(f"/proc/self/fd/{descriptor}")).readlink().is_relative_to(self.view.home):
                raise Outside
            yield str(held)


def group_of(task: int) -> int:
    with contextlib.suppress(ProcessLookupError):
        return os.getpgid(task)
    return 0


def status_of(task: int, field: str) -> int:
    with contextlib.suppress(OSError, ValueError):
        return int(Path(f"/proc/{task}/status").read_text(errors="replace").partition(f"\n{field}:")[2].split()[0])
    return 0
