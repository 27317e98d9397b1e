"""Leads paths to the notebook's own folders, and makes for it the calls that Landlock cannot judge."""

import contextlib
import errno
import os
import stat
from pathlib import Path

from autograder.course.language import as_text
from autograder.sandbox.protocol import Obstacle
from autograder.sandbox.tracing import Call, checked, libc
from autograder.sandbox.ward import HERE, Outside, Ward

_PATH_FIRST = "open creat stat lstat statfs access readlink chdir mkdir rmdir unlink mknod execve"
_PATH_SECOND = "openat newfstatat statx faccessat faccessat2 readlinkat mkdirat unlinkat mknodat"
# Which arguments are paths. Landlock decides what these may touch.
_PATHS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys(_PATH_FIRST.split(), (0,)),
    **dict.fromkeys(_PATH_SECOND.split(), (1,)),
    **dict.fromkeys(["link", "symlink", "rename"], (0, 1)),
    **dict.fromkeys(["linkat", "renameat", "renameat2"], (1, 3)),
    "symlinkat": (0, 2),
}
_AT_SYMLINK_NOFOLLOW = 0x100


def _redirect(ward: Ward, call: Call, name: str) -> int | None:
    for index in _PATHS[name]:
        if (actual := ward.actual(path := call.path(index))) != path:
            call.change_path(index, actual)
    return None


def _open(ward: Ward, call: Call, name: str) -> int | None:
    [index] = _PATHS[name]
    path, flags = call.path(index), call.integer(index + 1)
    if flags & os.O_TRUNC and flags & os.O_ACCMODE not in (os.O_WRONLY, os.O_RDWR):
        return -errno.EACCES  # Landlock before Linux 6.2 would let this empty any readable file
    if stand_in := ward.view.stand_in(path, call.task):
        ward.stand_ins[call.task] = stand_in
        call.change_path(index, str(stand_in))
    elif (actual := ward.actual(path)) != path:
        call.change_path(index, actual)
    elif not flags & os.O_PATH and ward.view.is_withheld(path, ward.readable):
        ward.tell(Obstacle("file", as_text(path)[:200]))
    return None


def _name_folder(ward: Ward, call: Call, name: str) -> int | None:
    actual = str(Path(f"/proc/{call.task}/cwd").readlink())
    apparent = os.fsencode(ward.view.apparent(actual)) + b"\0"
    if not ward.watch.copied_from or actual.endswith(" (deleted)") or len(apparent) > call.arguments[1]:
        return None
    call.write(call.arguments[0], apparent)
    return len(apparent)


def _change_mode(ward: Ward, call: Call, name: str) -> int:
    folder = HERE if name == "chmod" else call.integer(0)
    path = "" if name == "fchmod" else call.path(int(name == "fchmodat"))
    mode = call.integer(2 if name == "fchmodat" else 1) & 0o777
    with contextlib.suppress(Outside), ward.own(call, folder, path) as held:
        Path(held).chmod(mode | stat.S_IRWXU * Path(held).is_dir())  # a folder must stay open to be measured
    return 0


def _change_times(ward: Ward, call: Call, name: str) -> int:
    times = call.read(2, 32).ljust(32, b"\0") if call.arguments[2] else None
    flags = os.O_NOFOLLOW if call.integer(3) & _AT_SYMLINK_NOFOLLOW else 0
    with contextlib.suppress(Outside), ward.own(call, call.integer(0), call.path(1), flags) as held:
        checked(libc.utimensat(HERE, held.encode(), times, 0))
    return 0


def _truncate(ward: Ward, call: Call, name: str) -> int:
    if call.arguments[1] > ward.watch.limits.disk_mb << 20:
        return -errno.EFBIG
    with ward.own(call, HERE, call.path(0)) as held:
        os.truncate(held, call.arguments[1])
    return 0


def _rename(ward: Ward, call: Call, name: str) -> int | None:
    """Landlock before Linux 5.19 refuses every move to another folder."""
    if name == "renameat2" and call.integer(4):
        return _redirect(ward, call, name)
    with contextlib.suppress(Outside), contextlib.ExitStack() as stack:
        ends = []
        for index in _PATHS[name]:
            parent, last = os.path.split(ward.actual(call.path(index)).rstrip("/"))
            folder = HERE if name == "rename" else call.integer(index - 1)
            ends.append(Path(stack.enter_context(ward.own(call, folder, parent)), last))
        ends[0].rename(ends[1])
        return 0
    return -errno.EACCES


RULINGS = {
    **dict.fromkeys(_PATHS, _redirect),
    **dict.fromkeys(["open", "openat"], _open),
    **dict.fromkeys(["chmod", "fchmod", "fchmodat"], _change_mode),
    **dict.fromkeys(["rename", "renameat", "renameat2"], _rename),
    "getcwd": _name_folder,
    "utimensat": _change_times,
    "truncate": _truncate,
}
