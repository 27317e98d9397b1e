"""The exercises above the one that is checked, which it may call.

On the public cases they are the student's own, and their use is noted. On the secret ones, of which a student learns
only whether they passed, the solutions stand in for them, so that a wrong function costs its own points only.
"""

import inspect
import linecache
import symtable
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, update_wrapper
from types import CodeType
from typing import Any

from softmaxlab.checking.exercise import Function
from softmaxlab.checking.watch import Watch


class Earlier:
    def __init__(self, names: list[str], solutions: list[str], namespace: dict[str, Any], watch: Watch) -> None:
        self.used: set[str] = set()
        self._names, self._sources, self._namespace, self._watch = names, solutions, namespace, watch

    @contextmanager
    def watched(self, candidate: Any) -> Iterator[None]:
        helpers = _bound_beside(candidate) if self._names else []  # which only share an exercise's name
        names = [name for name in self._names if name not in helpers]
        own = {name: self._namespace[name] for name in names if name in self._namespace}
        self._namespace.update({name: self._in_place_of(name, own.get(name)) for name in names})
        try:
            yield
        finally:
            for name in names:
                self._namespace.pop(name, None)
            self._namespace.update(own)

    @cached_property
    def _solutions(self) -> dict[str, Any]:
        scope = dict(self._namespace)
        for source in self._sources:
            exec(_compiled(source), scope)
        return scope

    def _in_place_of(self, name: str, own: Any) -> Function:
        def students(*args: Any, **kwargs: Any) -> Any:
            if own is None:
                raise NameError(f"name '{name}' is not defined")
            self._namespace[name] = own  # or a recursion would be three times as deep
            try:
                return own(*args, **kwargs)
            finally:
                self._namespace[name] = call

        def call(*args: Any, **kwargs: Any) -> Any:
            self.used.add(name)
            try:
                with self._watch.pause():
                    return (self._solutions[name] if self._sources else students)(*args, **kwargs)
            except Exception:
                if not self._sources:
                    raise
            return students(*args, **kwargs)  # it may accept more than the contract asks for

        return update_wrapper(call, own) if inspect.isfunction(own) else call


@lru_cache(maxsize=64)
def _compiled(source: str) -> CodeType:
    return compile(source, "<string>", "exec")


def _bound_beside(candidate: Any) -> list[str]:
    """Return the names that the candidate's own cell defines or imports."""
    try:
        filename = inspect.unwrap(candidate).__code__.co_filename
        return _bound_in("".join(linecache.getlines(filename)))
    except (AttributeError, SyntaxError, ValueError):
        return []


@lru_cache(maxsize=64)
def _bound_in(source: str) -> list[str]:
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return [symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()]
