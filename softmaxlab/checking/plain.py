"""Tells code that provably makes no ruled-out call, so that it can run without a profiler, several times faster.

Plain code reaches only torch's compiled operations, `math` and harmless builtins, each under its own name. Anything
else, an alias or a patched attribute included, is watched as it runs.
"""

import builtins
import math
import opcode
import re
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, GetSetDescriptorType, MethodDescriptorType
from typing import Any

_BUILTINS = "abs all any bool enumerate float int isinstance len list max min print range round sum tuple zip"
_ATTRIBUTES = "append values indices"  # of lists, and of what `max` gives
# Torch's own, and the modules that they run in. Each calls only what the caller has named, or the name given here.
_IN_PYTHON = ("no_grad", "backward", "softmax", "log_softmax", "cross_entropy")
_ENTERED = ("torch.nn.functional.", "torch._tensor.", "torch.autograd.grad_mode.", "torch.autograd.graph.")
_ALSO_CALLS = {"cross_entropy": "cross_entropy_loss"}
_COMPILED = (BuiltinFunctionType, MethodDescriptorType, GetSetDescriptorType)
_CONSTANTS = (int, float, str, type(None))
_IMPORT = opcode.opmap["IMPORT_NAME"]
_CLAIMED = {"gi_frame", "cr_frame", "ag_frame", "tb_frame", "format"}  # ways from any object to any other
_HARMLESS = {name: getattr(builtins, name) for name in _BUILTINS.split()}


def is_plain(function: Any, namespace: dict[str, Any], ruled_out: re.Pattern[str], closed: tuple[str, ...]) -> bool:
    """`closed` are the modules that are ruled out, each with a final dot."""
    torch = sys.modules.get("torch")
    if torch is None or any(module.startswith(closed) for module in _ENTERED):
        return False
    modules = [torch, torch.nn.functional, torch.nn.grad, math]
    waiting, seen = [function], set[str]()
    while waiting:
        value = waiting.pop()
        if (
            isinstance(value, FunctionType)
            and value.__globals__ is namespace
            and not (value.__closure__ or vars(value))
        ):
            waiting += [value.__code__, *(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        elif isinstance(value, CodeType):
            if _IMPORT in value.co_code[::2] or not _CLAIMED.isdisjoint(value.co_names):
                return False
            waiting += [const for const in value.co_consts if isinstance(const, CodeType)]
            for name in set(value.co_names) - seen:
                seen.add(name)
                is_ruled_out = ruled_out.search(name) or ruled_out.search(_ALSO_CALLS.get(name, name))
                if name.startswith("_") or is_ruled_out or not _is_known(name, namespace, modules):
                    return False
                waiting += [namespace[name]] if name in namespace else []
        elif type(value) not in _CONSTANTS and all(value is not module for module in modules):
            return False
    return True


def _is_known(name: str, namespace: dict[str, Any], modules: list[Any]) -> bool:
    """The name may be a global, a builtin or an attribute, so it must be harmless as each."""
    torch = modules[0]
    found = [vars(it)[name] for it in [*modules, *torch.Tensor.__mro__[:2]] if name in vars(it)]
    if not all(_is_operation(it, name, torch) for it in found):
        return False
    if name in namespace:
        return True
    if hasattr(builtins, name):
        return _HARMLESS.get(name) is getattr(builtins, name)
    return bool(found) or name in _ATTRIBUTES.split()


def _is_operation(value: Any, name: str, torch: Any) -> bool:
    if isinstance(value, (float, torch.dtype)) or value is torch.dtype:
        return True
    if name in ("torch", "math") and value is sys.modules[name]:
        return True
    if value is torch.nn.grad:  # as `F.grad`, it only shares a name with a tensor's gradient
        return True
    is_own = name in _IN_PYTHON and getattr(value, "__module__", "").startswith("torch.")
    return (isinstance(value, _COMPILED) or is_own) and value.__name__ == name
