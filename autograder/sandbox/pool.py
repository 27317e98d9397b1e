"""Starts warm processes, one for each set of libraries, and asks them for children."""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autograder.course.errors import CourseError
from autograder.course.language import tr
from autograder.sandbox.protocol import READY, Setup

_WARM = (sys.executable, "-P", "-m", "autograder.sandbox.warm")
_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ")
_ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")


class SandboxUnavailable(CourseError):
    @classmethod
    def because(cls, cause: str) -> "SandboxUnavailable":
        message = tr(
            "Students' code cannot be confined here ({cause}), so it was not run. Grade on Linux 6.2 or later with "
            "Landlock and libseccomp: on Windows use WSL2, on macOS a Linux container or virtual machine. "
            "If this Linux machine is disposable and holds nothing secret, --no-sandbox grades unconfined."
        )
        return cls(message.format(cause=cause))


class WarmProcess:
    def __init__(self, setup: Setup) -> None:
        if sys.platform != "linux":
            raise SandboxUnavailable.because(f"this is {sys.platform}")
        self.scratch_root = Path(tempfile.mkdtemp(prefix="softmax-course-"))
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process = subprocess.Popen(
                [*_WARM, str(theirs.fileno()), msgspec.json.encode(setup)],
                pass_fds=[theirs.fileno()],
                env=_environment(self.scratch_root),
                cwd=self.scratch_root,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # it must outlive a killed grader, to clear up
            )
        self._lock = threading.Lock()
        self._greeting: bytes | None = None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    @contextlib.contextmanager
    def _talking(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except ConnectionError:
                self._process.wait()  # or a second try could be given this process while it dies
                raise

    def confirm_alive(self) -> None:
        """Asks it, since a process that is being killed can still look alive."""
        with self._talking():
            self._control.send(READY)
            if not self._control.recv(32):
                raise ConnectionError("the warm process ended")

    def fork(self, channel: socket.socket) -> int:
        with self._talking():
            if self._greeting is None:
                self._greeting = self._control.recv(4096)
            if self._greeting not in (READY, b""):
                raise SandboxUnavailable.because(self._greeting.decode())
            socket.send_fds(self._control, [b"fork"], [channel.fileno()])
            if not (answer := self._control.recv(32)):
                raise ConnectionError("the warm process ended")
            return int(answer)

    def end(self, pid: int) -> None:
        with contextlib.suppress(OSError):
            self._control.send(str(pid).encode())

    def close(self) -> None:
        self._control.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        self._control.close()


_warm: dict[Setup, WarmProcess] = {}
_warm_lock = threading.Lock()


def warm_process(setup: Setup) -> WarmProcess:
    """Returns at once; the libraries load in the background."""
    with _warm_lock:
        if setup not in _warm or not _warm[setup].is_alive():
            _warm[setup] = WarmProcess(setup)
        return _warm[setup]


@atexit.register
def close_all() -> None:
    with _warm_lock:
        while _warm:
            _warm.popitem()[1].close()


def _environment(home: Path) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        **dict.fromkeys(_ONE_THREAD, "1"),
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "HOME": str(home),
        "TMPDIR": str(home),
        "USER": "student",
        "LANG": "C.UTF-8",
        "CUDA_VISIBLE_DEVICES": "",
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "SOFTMAXLAB_JUDGE": "outside",
    }
