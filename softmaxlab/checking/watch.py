"""Notices ruled-out calls as they happen, so that their spelling does not matter."""

import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from softmaxlab.checking import wire
from softmaxlab.checking.classes import classes_used
from softmaxlab.checking.exercise import Function, Rule
from softmaxlab.checking.plain import is_plain

LIBRARIES = ("torch", "scipy", "sklearn")


class Watch:
    """A profiler sees every library and every thread. Torch also reports what it runs without a frame."""

    def __init__(self, rules: Sequence[Rule], candidate: Any, namespace: dict[str, Any]) -> None:
        self.found: tuple[str, str, int] | None = None  # the first ruled-out name, and the student's file and line
        self._rules, self._namespace, self._paused = rules, namespace, False
        self._pattern = re.compile("|".join(rule.functions for rule in rules if rule.functions) or "(?!)")
        self._modules = tuple(f"{module}." for rule in rules for module in rule.modules)
        self._direct = any(rule.direct for rule in rules)
        self._by_code: dict[int, tuple[CodeType, str]] = {}  # holding the code keeps its id from being reused
        self._allowed: set[str] = set()
        self._in_candidate = self._candidates_name(candidate) if rules else ""
        if rules and not self._direct and is_plain(candidate, namespace, self._pattern, self._modules):
            self._rules = rules = ()
        uses_torch = rules and not self._direct and "torch" in sys.modules
        self._mode = wire.adapter("torch").Reporter(self._allowed, self._consider) if uses_torch else nullcontext()

    def call(self, function: Function, /, *args: Any, **kwargs: Any) -> Any:
        if not self._rules:
            return function(*args, **kwargs)
        self.found = self.found or ((self._in_candidate, "", 0) if self._in_candidate else None)
        profiler, thread_profiler, profile = sys.getprofile(), threading.getprofile(), self._profile
        with self._mode:
            threading.setprofile(profile)
            sys.setprofile(profile)
            try:
                return function(*args, **kwargs)
            finally:
                sys.setprofile(profiler if callable(profiler) else None)
                threading.setprofile(thread_profiler)

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Another exercise is running, under rules of its own."""
        was, self._paused = self._paused, True
        profiler = sys.getprofile() if self._rules else None
        if profiler:
            sys.setprofile(None)
        try:
            yield
        finally:
            self._paused = was
            if callable(profiler):
                sys.setprofile(profiler)

    def _profile(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "call":
            code = frame.f_code
            known = self._by_code.get(id(code))
            if known is None:
                known = self._by_code[id(code)] = code, self._ruled_out_name(frame)
            if known[1]:
                self._report(known[1], frame if frame.f_globals is self._namespace else frame.f_back)
        elif event == "c_call" and function.__name__ not in self._allowed:
            self._consider(function.__name__, frame)

    def _consider(self, name: str, frame: FrameType) -> None:
        if self._pattern.search(name):
            self._report(name, frame)
        else:
            self._allowed.add(name)

    def _candidates_name(self, candidate: Any) -> str:
        """The answer may be nothing but another name for what is ruled out."""
        name = str(getattr(candidate, "__name__", ""))
        if self._direct and isinstance(candidate, type):
            bases = (it.__name__ for it in candidate.__mro__ if it.__module__ != self._namespace.get("__name__"))
            return next(filter(self._pattern.search, bases), "")
        if self._direct and getattr(candidate, "__globals__", None) is not self._namespace:
            return name if self._pattern.search(name) else ""
        return self._compiled_name([candidate])

    def _ruled_out_name(self, frame: FrameType) -> str:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        if frame.f_globals is self._namespace:
            classes = filter(self._pattern.search, classes_used(frame) if self._direct else ())
            return next(classes, "") or self._compiled_name(_named_in(frame))
        if f"{module}.".startswith(self._modules):
            return module
        if (self._direct or module.partition(".")[0] in LIBRARIES) and self._pattern.search(code.co_name):
            return code.co_name if self._direct else f"{module}.{code.co_name}"
        return ""

    def _compiled_name(self, values: list[Any]) -> str:
        return next(
            (name for value in values for name in _compiled_operations(value) if self._pattern.search(name)), ""
        )

    def _report(self, name: str, frame: FrameType | None) -> None:
        if self._paused or self.found or (self._direct and not (frame and frame.f_globals is self._namespace)):
            return
        while frame and frame.f_globals is not self._namespace:
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return  # importing a library is not calling it
            frame = frame.f_back
        self.found = (name, frame.f_code.co_filename, frame.f_lineno) if frame else (name, "", 0)


def _named_in(frame: FrameType) -> list[Any]:
    """Return what the names in a function are bound to, as far as that is known when it starts."""
    names = frame.f_code.co_names
    bound = [frame.f_globals.get(name) for name in names] + list(frame.f_locals.values())
    modules = [*names, *(value.__name__ for value in bound if isinstance(value, ModuleType))]
    for library, holder in (("scipy", "scipy.special"), ("numpy", "numpy")):
        if holder in sys.modules and any(module.startswith(library) for module in modules):
            bound += [vars(sys.modules[holder]).get(name) for name in names if name not in frame.f_globals]
    return bound


def _compiled_operations(value: Any) -> list[str]:
    """Calling a ufunc or TorchScript raises no event, so a running function that names one counts as calling it."""
    if isinstance(value, np.ufunc):
        return [value.__name__]
    return wire.adapter("torch").compiled_operations(value) if "torch" in sys.modules else []
