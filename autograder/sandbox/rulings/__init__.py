"""The warden's ruling on each call that the filter stops.

A ruling that matters rests on registers alone, or the warden makes the call itself on a file that it holds open. What
it reads from the caller's memory, another thread could change before the kernel reads it.
"""

import errno
import os
import signal
import struct
from collections.abc import Callable

from autograder.sandbox.rulings import files, processes, sockets
from autograder.sandbox.syscalls import number_of
from autograder.sandbox.tracing import Call
from autograder.sandbox.ward import NamedANotebook, Outside, Ward

RULINGS: dict[str, Callable[[Ward, Call, str], int | None]] = {**files.RULINGS, **processes.RULINGS, **sockets.RULINGS}
_NAMES = {number_of(name): name for name in RULINGS}


def rule_on(ward: Ward, call: Call) -> int | None:
    """The call's result, or None to let the kernel make it."""
    try:
        return RULINGS[_NAMES[call.number]](ward, call, _NAMES[call.number])
    except NamedANotebook:  # an error could be caught; this way, sharing starts again and stops before the cell
        os.killpg(ward.watch.pid, signal.SIGKILL)
        return -errno.EACCES
    except Outside:
        return -errno.EACCES
    except OSError as error:
        return -(error.errno or errno.EINVAL)
    except (ValueError, OverflowError, struct.error):
        return -errno.EINVAL
