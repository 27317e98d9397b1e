"""Runs a candidate on a request's inputs and reports plain data. It knows no expected value.

An observation is two lines of JSON: the facets of each case, and notes on the candidate's code.
"""

import dis
import inspect
import linecache
import sys
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib import import_module
from types import CodeType
from typing import Any

import numpy as np

from softmaxlab.checking import wire
from softmaxlab.checking.earlier import Earlier
from softmaxlab.checking.exercise import Exercise, Rule, defined_in
from softmaxlab.checking.isolation import Transcript, own_state, reset_torch, seed_generators, silence
from softmaxlab.checking.watch import Watch

MAX_TEXT = 300
MAX_NAMES = 500
_ABSENT = object()


@dataclass
class Request:
    exercise: str
    calls: list[dict[str, Any]]
    weights: list[float]
    module: str = ""  # that defines the `Exercise`
    custom_checks: str = ""  # or the source that does; with neither, the cases are all there is
    tensors: bool = False  # arrays reach the function as tensors
    ruled_out: str = ""
    earlier: list[str] = field(default_factory=list)  # the functions above it that are exercises
    solutions: list[str] = field(default_factory=list)  # their source, in a secret request only
    kept: list[str] = field(default_factory=list)  # those for which the solution does not stand in
    borrowed: list[str] = field(default_factory=list)  # the notebook's other names that the cases use
    imports: list[str] = field(default_factory=list)  # what the statement's examples take for granted
    unruled: bool = False  # for an author's wrong answer
    seed: int = 0

    def definition(self) -> Exercise:
        if self.module or self.custom_checks:
            return (defined_in(vars(import_module(self.module))) if self.module else custom(self.custom_checks))[
                self.exercise
            ]
        rules = (Rule(self.ruled_out, direct=True),) if self.ruled_out else ()
        return Exercise(self.exercise, {}, lambda draw: (), rules)


@lru_cache(maxsize=8)
def custom(source: str) -> dict[str, Exercise]:
    """Return the exercises that a course's own checks.py defines."""
    names: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, "checks.py", "exec"), names)
    return defined_in(names)


def observe(request: Request, namespace: dict[str, Any]) -> bytes:
    if request.tensors:
        wire.adapter("torch")
    observer = _Observer(request, namespace)
    earlier = Earlier(
        [it for it in request.earlier if it not in request.kept], request.solutions, namespace, observer.watch
    )
    with silence(), own_state(), earlier.watched(observer.candidate):
        seed_generators(request.seed)
        cases = [observer.case(inputs) for inputs in request.calls]
    notes = {"used": sorted(earlier.used), "names": sorted(_names_in(observer.candidate, namespace))[:MAX_NAMES]}
    return wire.dumps(cases) + b"\n" + wire.dumps(notes | {"unread": _unread(observer.candidate)[:MAX_NAMES]})


def returned(result: Any) -> dict[str, Any]:
    """The facets of a returned value, for an exercise's own `observe`."""
    return {"result": result, "type": _type_name(result)}


class _Observer:
    def __init__(self, request: Request, namespace: dict[str, Any]) -> None:
        self._request, self._namespace, self._exercise = request, namespace, request.definition()
        self.candidate = namespace.get(request.exercise, _ABSENT)
        self.watch = Watch(() if request.unruled else self._exercise.ruled_out, self.candidate, namespace)
        self._scope: dict[str, Any] = {}
        self._broken: wire.Facets | None = None  # the error that left the scope incomplete
        self._is_last_line = False

    def case(self, inputs: dict[str, Any]) -> wire.Facets:
        if self.candidate is _ABSENT:
            return {"error": f"NameError: the exercise {self._exercise.name} is not defined"}
        if inputs.get("continues") and self._broken:
            return self._broken
        self.watch.found, self._broken, self._is_last_line = None, None, False
        try:
            facets = self._run(inputs) if "code" in inputs else self._call(inputs)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            facets = {"error": _error_text(error), "where": _student_line(error, self._namespace)}
            if self._is_last_line:
                facets["raised"] = [kind.__name__ for kind in type(error).__mro__]
            else:
                self._broken = facets
        if self.watch.found:
            name, filename, line = self.watch.found
            facets |= {"ruled_out": name, "where": _quote(filename, line)}
        return facets

    def _inputs(self, packed: dict[str, Any]) -> dict[str, Any]:
        return {name: wire.unpack(value, self._request.tensors) for name, value in packed.items()}

    def _call(self, inputs: dict[str, Any]) -> wire.Facets:
        reset_torch(self._request.seed)
        exercise, arguments, tracked = self._exercise, self._inputs(inputs.get("arguments", {})), inputs.get("gradient")
        for name in tracked or ():
            # Not a leaf, so that changing it in place is reported as that and not as a broken gradient.
            arguments[name] = arguments[name].requires_grad_().clone()
        before = {name: _state(value) for name, value in arguments.items() if name not in exercise.changes}
        function = partial(self.watch.call, self.candidate)
        if exercise.observe:
            setting = self._inputs(inputs.get("setting", {}))
            if inspect.isfunction(self.candidate) and self._request.module:
                seen = exercise.observe(function, **arguments, **setting)
            else:  # it may look at the candidate itself, or call the methods of what that makes
                seen = self.watch.call(exercise.observe, self.candidate, **arguments, **setting)
        else:
            keywords = {name: arguments[name] for name in inputs.get("by_name", ())}
            seen = returned(function(*(value for name, value in arguments.items() if name not in keywords), **keywords))
            if tracked:
                found = wire.adapter("torch").gradients(
                    seen["result"], self._request.weights, [arguments[name] for name in tracked]
                )
                seen |= {f"gradient:{name}": gradient for name, gradient in zip(tracked, found, strict=True)}
        facets = {key: wire.pack(value) for key, value in seen.items()}
        facets["changed"] = ", ".join(name for name, state in before.items() if _state(arguments[name]) != state)
        return facets

    def _run(self, inputs: dict[str, Any]) -> wire.Facets:
        is_example = inputs.get("is_example")
        if not inputs.get("continues"):
            seed_generators(self._request.seed)
            names = self._namespace.keys() if is_example else self._namespace.keys() & self._request.borrowed
            self._scope = {name: self._namespace[name] for name in names}
            for line in self._request.imports if is_example else ():
                exec(line, self._scope)
            self._scope[self._exercise.name] = self.candidate
        arguments = self._inputs(inputs.get("arguments", {}))
        before = {name: _state(value) for name, value in arguments.items()}
        self._scope.update(arguments)
        # An example may itself use what the function may not.
        run = (lambda how, *rest: how(*rest)) if is_example else self.watch.call
        *statements, last = inputs["code"]
        for statement in statements:
            run(exec, statement, self._scope)
        self._is_last_line = True
        with redirect_stdout(printed := Transcript()):
            result = run(eval, last, self._scope)
        facets = {"result": run(wire.pack, result) if inspect.isgenerator(result) else wire.pack(result)}
        changed = [name for name, state in before.items() if _state(arguments[name]) != state]
        facets |= {"type": _kind_name(result), "changed": ", ".join(changed)}
        if result is None or inputs.get("in_place"):
            facets |= {f"after:{name}": wire.pack(arguments[name]) for name in changed}
        return facets | ({"printed": printed.lines()} if result is None else {})


def _is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _state(value: Any) -> Any:
    if _is_tensor(value):
        return wire.adapter("torch").state(value)
    if isinstance(value, (list, tuple)):
        return [_state(item) for item in value]
    if type(value) is np.ndarray and value.dtype.kind in "biufc":
        return value.shape, value.dtype, value.tobytes()
    return wire.dumps(wire.Packer(room=np.inf).pack(value))  # as text, so that NaN equals itself


def _type_name(value: Any, depth: int = 0) -> str:
    if _is_tensor(value):
        return f"Tensor ({str(value.dtype).removeprefix('torch.')})"
    if isinstance(value, list) and depth < 2:
        return f"list[{', '.join(sorted({_type_name(item, depth + 1) for item in value[:100]}))}]"
    if isinstance(value, float):
        return "float"
    return "None" if value is None else f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")


def _kind_name(value: Any) -> str:
    """A type as a statement would name it: NumPy's integers are numbers too, and a Counter is a dict."""
    if isinstance(value, (bool, np.bool_)):
        return "bool"
    if isinstance(value, (int, float, np.number)):
        return "number"
    if value is None or _is_tensor(value):
        return _type_name(value)
    return next((it for it in (str, list, tuple, dict, set) if isinstance(value, it)), type(value)).__name__


def _names_in(candidate: Any, namespace: dict[str, Any]) -> set[str]:
    """Return the names in the candidate's code, and in the notebook's functions that it names."""
    names: set[str] = set()
    waiting = [candidate]
    while waiting:
        value = waiting.pop()
        if isinstance(value, type) and value.__module__ == namespace.get("__name__"):
            waiting += [it for it in vars(value).values() if inspect.isfunction(it)]
        elif inspect.isfunction(value) and value.__module__ == namespace.get("__name__"):
            waiting.append(getattr(inspect.unwrap(value), "__code__", None))
        elif isinstance(value, CodeType):
            keywords = [it for const in value.co_consts if isinstance(const, tuple) for it in const]
            new = {it for it in (*value.co_names, *keywords) if isinstance(it, str)} - names
            names |= new
            waiting += [const for const in value.co_consts if isinstance(const, CodeType)]
            waiting += [namespace[name] for name in new if name in namespace]
    return names


def _unread(candidate: Any) -> list[str]:
    """Return the parameters that a function's code never mentions."""
    code = getattr(inspect.unwrap(candidate), "__code__", None) if inspect.isfunction(candidate) else None
    return _unread_in(code) if isinstance(code, CodeType) else []


@lru_cache(maxsize=64)
def _unread_in(code: CodeType) -> list[str]:
    operands = [it.argval for it in dis.get_instructions(code) if it.opcode in dis.haslocal + dis.hasfree]
    mentioned = {name for it in operands for name in (it if isinstance(it, tuple) else [it])}
    return [name for name in code.co_varnames[: code.co_argcount] if name not in mentioned]


def _error_text(error: BaseException) -> str:
    lines = "".join(traceback.format_exception_only(error)).strip().split("\n")
    is_cut = lines[0].endswith(":")  # torch lists on further lines what it expected
    return " ".join(line.strip() for line in lines[: 4 if is_cut else 1])[:MAX_TEXT]


def _student_line(error: BaseException, namespace: dict[str, Any]) -> str:
    own = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is namespace]
    return _quote(own[-1][0].f_code.co_filename, own[-1][1]) if own else ""


def _quote(filename: str, line: int) -> str:
    source = linecache.getline(filename, line).strip()
    return f"{line}: {source}"[:MAX_TEXT] if source else ""
