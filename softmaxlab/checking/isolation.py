"""Keeps a check and the notebook around it from affecting each other."""

import io
import logging
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout

import numpy as np

from softmaxlab.checking import wire

MAX_PRINTED = 20_000  # characters of one call


class _Discard(io.TextIOBase):
    encoding = "utf-8"

    def write(self, text: str) -> int:
        return len(text)


class Transcript(_Discard):
    """Keeps the beginning of what is printed."""

    text = ""

    def write(self, text: str) -> int:
        if len(self.text) < MAX_PRINTED:
            self.text += text[: MAX_PRINTED - len(self.text)]
        return len(text)

    def lines(self) -> list[str]:
        return [line.rstrip() for line in self.text.rstrip().splitlines()]


@contextmanager
def silence() -> Iterator[None]:
    """Drop prints, warnings and logs: stock nbgrader gives no points to a test that writes to stderr."""
    handle = logging.Logger.handle  # `logging.disable` would visit each of torch's hundreds of loggers
    logging.Logger.handle = lambda *_: None  # type: ignore[method-assign,assignment]
    try:
        with redirect_stdout(_Discard()), redirect_stderr(_Discard()), warnings.catch_warnings():  # type: ignore[type-var]
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.Logger.handle = handle  # type: ignore[method-assign]


@contextmanager
def own_state() -> Iterator[None]:
    """Give the student's seeds and modes back afterwards."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with np.errstate(all="ignore"), wire.adapter("torch").own_state() if "torch" in sys.modules else nullcontext():
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    reset_torch(seed)


def reset_torch(seed: int) -> None:
    if "torch" in sys.modules:
        wire.adapter("torch").reset_state(seed)
