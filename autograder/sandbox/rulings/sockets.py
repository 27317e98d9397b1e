"""A notebook's processes may talk to each other through sockets in its own folder, and to nobody else."""

import errno
import os
import signal
import socket
import struct

from autograder.sandbox.protocol import Obstacle
from autograder.sandbox.tracing import Call, checked, libc
from autograder.sandbox.ward import HERE, Ward, status_of

_PIDFD_OPEN, _PIDFD_GETFD = 434, 438  # the same on every processor; conda's Python has no `os.pidfd_open`
_CONNECT_SECONDS = 0.02


def _make_socket(ward: Ward, call: Call, name: str) -> int | None:
    if call.integer(0) == socket.AF_UNIX and call.integer(1) & 0xF == socket.SOCK_STREAM:
        return None
    if call.integer(0) == socket.AF_INET:  # libraries try IPv6 as they load, with no wish to use it
        ward.tell(Obstacle("network"))
    return -errno.EPERM


def _bind(ward: Ward, call: Call, name: str) -> int | None:
    """Landlock judges the path. A name with no file that slips past this is of no use, as `_listen` refuses it."""
    if not (path := _socket_path(call)):
        return -errno.EPERM
    if (actual := ward.actual(path)) != path:
        call.change(1, address := struct.pack("H", socket.AF_UNIX) + os.fsencode(actual))
        call.change(2, len(address))
    return None


def _listen(ward: Ward, call: Call, name: str) -> int:
    with _socket_of(ward, call) as theirs:
        if not isinstance(theirs.getsockname(), str):  # it has no file, so Landlock had no say
            return -errno.EPERM
        theirs.listen(socket.SOMAXCONN)
    return 0


def _connect(ward: Ward, call: Call, name: str) -> int:
    if not (path := _socket_path(call)):
        return -errno.EPERM
    with ward.own(call, HERE, path) as held, _socket_of(ward, call) as theirs:
        address = struct.pack("H108s", socket.AF_UNIX, held.encode())
        signal.setitimer(signal.ITIMER_REAL, _CONNECT_SECONDS, _CONNECT_SECONDS)  # other notebooks are waiting
        try:
            return checked(libc.connect(theirs.fileno(), address, len(address)))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _socket_path(call: Call) -> str:
    return os.fsdecode(call.read(1, min(call.integer(2), 110))[2:].partition(b"\0")[0])


def _socket_of(ward: Ward, call: Call) -> socket.socket:
    process = checked(libc.syscall(_PIDFD_OPEN, status_of(call.task, "Tgid"), 0))
    try:
        descriptor = checked(libc.syscall(_PIDFD_GETFD, process, call.integer(0), 0))
    except PermissionError:  # as in a container without SYS_PTRACE
        ward.tell(Obstacle("refused"))
        raise
    finally:
        os.close(process)
    try:
        return socket.socket(fileno=descriptor)
    except OSError:
        os.close(descriptor)
        raise


RULINGS = {"socket": _make_socket, "bind": _bind, "listen": _listen, "connect": _connect}
