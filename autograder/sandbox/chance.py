"""Random numbers across a fork: a seeded generator must continue exactly, and an unseeded one must differ."""

import contextlib
import functools
import os
import pickle
import random
import sys
from collections.abc import Callable, Collection
from typing import Any, NamedTuple


class _Generator(NamedTuple):
    """One that a whole program shares, by its module."""

    state: Callable[[Any], object]
    reseed: Callable[[Any], object]
    seeder: str


_GENERATORS = {
    "random": _Generator(lambda it: it.getstate(), lambda it: it.seed(), "seed"),
    "numpy.random": _Generator(
        lambda it: pickle.dumps(it.get_state()), lambda it: it.seed(int.from_bytes(os.urandom(4))), "seed"
    ),
    "torch": _Generator(lambda it: it.get_rng_state().tolist(), lambda it: it.default_generator.seed(), "manual_seed"),
}


def reseed(but: Collection[str] = ()) -> None:
    """Otherwise every student would draw the same numbers."""
    for name, generator in _GENERATORS.items():  # a walk over `sys.modules` would make a fork copy a page for each
        if name in sys.modules and name not in but:
            generator.reseed(sys.modules[name])


def _state(name: str) -> object:
    return _GENERATORS[name].state(sys.modules[name]) if name in sys.modules else None


class Chance(contextlib.ExitStack):
    """Watches the shared cells, until it is closed, for any number that should have differed for each student."""

    def __init__(self) -> None:
        super().__init__()
        self.seeded: set[str] = set()
        self._unseeded = {name: _state(name) for name in _GENERATORS}
        self._fresh_seeds = 0
        for name in _GENERATORS.keys() & sys.modules.keys():
            self._before(sys.modules[name], _GENERATORS[name].seeder, functools.partial(self._seeding, name))
        self._before(random.Random, "seed", lambda _, *given: self._count(not any(it is not None for it in given)))
        self._before(os, "urandom", lambda *_: self._count(True))
        self._before(random.SystemRandom, "random", lambda *_: self._count(True))
        self._before(random.SystemRandom, "getrandbits", lambda *_: self._count(True))
        if numpy := sys.modules.get("numpy.random.bit_generator"):
            self._replace(numpy, "randbits", self._numpy_entropy)

    @property
    def has_played_a_part(self) -> bool:
        return self._fresh_seeds > 0 or any(self._was_drawn_from(name) for name in _GENERATORS)

    def _was_drawn_from(self, name: str) -> bool:
        return name not in self.seeded and _state(name) != self._unseeded[name]

    def _seeding(self, name: str, *given: object) -> None:
        self._count(self._was_drawn_from(name) or not given or given[0] is None)
        self.seeded.add(name)

    def _count(self, is_fresh: bool) -> None:
        self._fresh_seeds += is_fresh

    def _numpy_entropy(self, bits: int) -> int:
        """`RandomState(7)` asks for a fresh seed too, but drops it before the same call returns."""
        asked_at = _place_of_caller()

        def drop(_: int) -> None:
            self._fresh_seeds -= _place_of_caller() == asked_at

        self._fresh_seeds += 1
        return type("Entropy", (int,), {"__del__": drop})(int.from_bytes(random._urandom(bits // 8)))  # type: ignore[attr-defined]

    def _before(self, owner: object, name: str, notice: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def noticed(*arguments: Any, **options: Any) -> Any:
            notice(*arguments, *options.values())
            return original(*arguments, **options)

        self._replace(owner, name, noticed)

    def _replace(self, owner: object, name: str, value: object) -> None:
        self.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def _place_of_caller() -> tuple[int, int]:
    frame = sys._getframe(2)
    return id(frame.f_code), frame.f_lasti
