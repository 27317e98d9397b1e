"""The warm process. It imports the libraries once and forks a child for each notebook."""

import asyncio
import contextlib
import gc
import importlib.util
import itertools
import multiprocessing
import os
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.sandbox import child, figures
from autograder.sandbox.forking import serve_forks
from autograder.sandbox.frontend import recorder
from autograder.sandbox.memory import fill_gaps, use_large_pages
from autograder.sandbox.protocol import MOST_CORES, RunCell, Setup
from autograder.sandbox.shell import ZMQInteractiveShell

if TYPE_CHECKING:
    from autograder.sandbox.confine import Confinement

_ENDED_FIRST = 1000  # when the machine runs out of memory
_USUAL_MAGICS = ("matplotlib", "time", "load_ext", "config")
_LOADED_AT_FIRST_USE = {"numpy": "numpy.random", "matplotlib.pyplot": "matplotlib_inline.backend_inline"}


def main(control: socket.socket, setup: Setup, confinement: "Confinement | None") -> None:
    gc.disable()
    shell = _warm_up(setup)
    gc.freeze()  # or each child's collector would touch, and so copy, every page
    figures.rehearse()
    fill_gaps()
    gc.freeze()
    gc.enable()
    use_large_pages()
    if setup.niceness:
        _give_way(setup.niceness)
    serve_forks(control, lambda channel: child.live(channel, shell, confinement))


def _give_way(niceness: int) -> None:
    """Where Linux shares the cores out by session, `nice` counts only within one. Each warden has its own."""
    os.nice(niceness)
    for setting, value in {"autogroup": niceness, "oom_score_adj": _ENDED_FIRST}.items():
        with contextlib.suppress(OSError):
            Path("/proc/self", setting).write_text(str(value))


def _warm_up(setup: Setup) -> ZMQInteractiveShell:
    cores = min(os.cpu_count() or 1, MOST_CORES)
    os.cpu_count = lambda: cores
    recorder.take_over_python()
    shell = ZMQInteractiveShell.create()
    for library in sorted(setup.libraries, key=lambda name: name.startswith("softmaxlab")):  # it looks at the others
        _preload(library, setup.hidden)
    for library in (part for whole, part in _LOADED_AT_FIRST_USE.items() if whole in sys.modules):
        _preload(library, setup.hidden)
    if "softmaxlab" in setup.libraries:
        importlib.import_module("softmaxlab.checking").preload()
    for name in _USUAL_MAGICS:  # IPython loads each at its first use
        shell.find_line_magic(name)
    loop = asyncio.new_event_loop()
    for source in ["def warm(x):\n    return x\nprint(warm(1))\nwarm(1)", "warm()", "del warm"] * 4:
        loop.run_until_complete(shell.run_step(RunCell(0, source)))
    loop.close()
    shell.reset()
    shell.user_ns.update(__spec__=None, __loader__=None, __package__=None, __doc__=None)  # `reset` dropped them
    # From 3.14 the default is a fork server, whose workers cannot see a notebook's functions. It may still be chosen.
    multiprocessing.context._default_context._default_context = multiprocessing.get_context("fork")  # type: ignore[attr-defined]
    return shell


def _preload(library: str, hidden: tuple[str, ...]) -> None:
    """A master names these, and this process is not confined. So never a program, nor a module among its own files."""
    with contextlib.suppress(Exception):  # the cell that imports it will say what is wrong
        for name in itertools.accumulate(library.split("."), "{}.{}".format):
            if name not in sys.modules:
                origin = Path(getattr(importlib.util.find_spec(name), "origin", None) or "/")
                is_own = "-packages/" not in str(origin) and any(map(origin.resolve().is_relative_to, hidden))
                if origin.stem == "__main__" or (is_own and name.partition(".")[0] != "softmaxlab"):
                    return
                importlib.import_module(name)
