"""Arranges this process's memory so that forking it costs less."""

import ctypes
import re
import sys
from pathlib import Path

from autograder.sandbox.tracing import libc

_COLLAPSE, _LARGE_PAGE_BYTES = 25, 2 << 20
_ANONYMOUS = re.compile(rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", re.MULTILINE)
_SMALL_SIZES, _FILLED_BYTES = range(8, 480, 16), 1 << 18  # one for each of the allocator's size classes
_fillers: list[bytes] = []


def fill_gaps() -> None:
    """Python puts a new object in any gap among the old ones, and a fork would copy a page for each."""
    for size in _SMALL_SIZES:
        _fillers.extend(bytes(size) for _ in range(_FILLED_BYTES // sys.getsizeof(bytes(size))))


def use_large_pages() -> None:
    """A fork shares and gives back these faster. Linux before 6.1 declines, as does one that is short of memory."""
    for found in _ANONYMOUS.finditer(Path("/proc/self/maps").read_bytes()):
        start, end = int(found[1], 16), int(found[2], 16)
        if end - start >= _LARGE_PAGE_BYTES:
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _COLLAPSE)
