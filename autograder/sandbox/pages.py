"""Gathers this process's memory into large pages, which a fork shares and gives back several times faster."""

import ctypes
import re
from pathlib import Path

from autograder.sandbox.tracing import libc

_COLLAPSE, _LARGE_PAGE_BYTES = 25, 2 << 20
_ANONYMOUS = re.compile(rb"^(\w+)-(\w+) rw-p \w+ 00:00 0 *(?:\[heap\])?$", re.MULTILINE)


def use_large_pages() -> None:
    """Only advice: Linux before 6.1 refuses it, and so does one that is short of memory."""
    for found in _ANONYMOUS.finditer(Path("/proc/self/maps").read_bytes()):
        start, end = int(found[1], 16), int(found[2], 16)
        if end - start >= _LARGE_PAGE_BYTES:
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), _COLLAPSE)
