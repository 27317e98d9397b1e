"""Values as JSON. Nothing is ever pickled. `pack` and `unpack` run beside the code; `values.read` is the judge's side.

None, bool, int, float, str and list stand for themselves. Anything else is a dictionary whose key "is" names its kind.
"""

import binascii
import dataclasses
import datetime
import json
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any

import numpy as np

MAX_ITEMS = 200_000  # numbers and other items in one observed value
MAX_DEPTH = 40
MAX_OBSERVATION_BYTES = 8 * 2**20

Packed = Any
Facets = dict[str, Packed]  # what was seen in one case

# Values that their text describes exactly, and how to get each back.
ATOMS: dict[str, Callable[[str], Any]] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda text: datetime.timedelta(seconds=float(text)),
    "Decimal": Decimal,
    "Fraction": Fraction,
    "label": str,
}
# Types that travel as a plainer one, and how to make each from that and the details under its key "as".
TYPED: dict[str, Callable[..., Any]] = {
    "Counter": Counter,
    "OrderedDict": OrderedDict,
    "defaultdict": lambda items, factory: defaultdict(factory, items),
    "deque": deque,
    "namedtuple": lambda items, name, fields: namedtuple(name, fields)(*items),
    "frozenset": frozenset,
    "bytearray": bytearray,
    "range": lambda _, *ends: range(*ends),
    "Timestamp": lambda value: import_module("pandas").Timestamp(value),
    "Timedelta": lambda value: import_module("pandas").Timedelta(value),
    "Period": lambda text, frequency: import_module("pandas").Period(text, frequency),
    "Interval": lambda _, *ends: import_module("pandas").Interval(*ends),
}
_ADAPTERS = {"torch": "softmaxlab.checking.tensors", "pandas": "softmaxlab.checking.frames"}
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class TooLarge(ValueError):
    pass


def dumps(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def adapter(library: str) -> Any:
    return sys.modules.get(_ADAPTERS[library]) or import_module(_ADAPTERS[library])


def opaque(value: Any) -> Packed:
    """What stands for a value that cannot be compared. It equals nothing."""
    return {"is": "opaque", "text": type(value).__name__}


def atom(kind: str, text: str) -> Packed:
    return {"is": "atom", "type": kind, "text": text}


class Packer:
    """`other` packs what is of no known kind."""

    def __init__(self, other: Callable[[Any], Packed] = opaque, room: float = MAX_ITEMS) -> None:
        self._other, self._room, self._depth = other, room, 0

    def spend(self, items: int) -> None:
        self._room -= items
        if self._room < 0:
            raise TooLarge(f"more than {MAX_ITEMS:,} items")

    def pack(self, value: Any) -> Packed:
        kind = type(value)
        if value is None or kind is float or kind is bool:
            return value
        if kind is str:
            self.spend(len(value) // 16)
            return value
        for library in _ADAPTERS:
            if library in sys.modules and isinstance(value, adapter(library).TYPES):
                return adapter(library).pack(value, self)
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, np.generic):
            return self._numpy_scalar(value)
        return atom("label", str(value)) if isinstance(value, np.dtype) else self._python(value)

    def items(self, values: Any) -> list[Packed]:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooLarge(f"more than {MAX_DEPTH} levels")
        packed = []
        for value in values:
            self.spend(1)
            packed.append(self.pack(value))
        self._depth -= 1
        return packed

    def array(self, array: np.ndarray, kind: str = "array") -> Packed:
        if array.dtype.kind not in "biufc":
            items = self.items(np.asarray(array).ravel())
            return {"is": "objects", "dtype": array.dtype.str, "shape": list(array.shape), "items": items}
        self.spend(array.size)
        if np.ma.isMaskedArray(array):
            array = np.ma.filled(array.astype(float), np.nan)
        data = binascii.b2a_base64(array.tobytes(), newline=False).decode()
        packed = {"is": kind, "dtype": array.dtype.str, "shape": list(array.shape), "base64": data}
        if not array.flags.c_contiguous and min(array.strides) > 0:
            packed["strides"] = [stride // array.itemsize for stride in array.strides]
        return packed

    def _numpy_scalar(self, value: np.generic) -> Packed:
        if value.dtype.kind in "mM":
            return self.pack(value.astype(f"{value.dtype.kind}8[us]").item())
        if value.dtype.kind == "f" and value.itemsize != 8:
            return self.array(np.asarray(value), "scalar")
        return self.pack(value.item())

    def _python(self, value: Any) -> Packed:
        if isinstance(value, int):
            number = int.__index__(value)
            return number if number.bit_length() < 64 else atom("int", hex(number))
        if isinstance(value, (float, str)):
            return float.__float__(value) if isinstance(value, float) else self.pack(str.__str__(value)[:])
        if isinstance(value, complex):
            return self.array(np.asarray(value), "scalar")
        if isinstance(value, tuple):
            return {"is": "tuple", "items": self.items(value)}
        if isinstance(value, Mapping):
            return {"is": "dict", "keys": self.items(value), "items": self.items(value.values())}
        if isinstance(value, (list, range, deque, Iterator, MappingView)):
            return self.items(value)
        if isinstance(value, Set):
            return {"is": "set", "items": sorted(self.items(value), key=dumps)}
        if isinstance(value, (bytes, bytearray)):
            self.spend(len(value) // 8)
            return atom("bytes", value.hex())
        for kind in (datetime.datetime, datetime.date, datetime.time):
            if isinstance(value, kind):
                return atom(kind.__name__, value.isoformat())
        if isinstance(value, datetime.timedelta):
            return atom("timedelta", repr(value.total_seconds()))
        if isinstance(value, (Decimal, Fraction)):
            return atom("Decimal" if isinstance(value, Decimal) else "Fraction", str(value))
        if self._other is opaque and dataclasses.is_dataclass(type(value)):
            return self.pack({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        return self._other(value)


def pack(value: Any) -> Packed:
    """Pack what some code gave, whatever it is."""
    try:
        return Packer().pack(value)
    except TooLarge as error:
        return {"is": "opaque", "text": f"{type(value).__name__} of {error}"}


def numbers(packed: Packed) -> np.ndarray:
    """The read-only array in a packed array, tensor or scalar."""
    return np.frombuffer(binascii.a2b_base64(packed["base64"]), packed["dtype"]).reshape(packed["shape"])


def unpack(packed: Packed, as_tensors: bool = False) -> Any:
    """Make a new value like the one that was packed. With `as_tensors`, NumPy arrays come back as tensors."""
    if isinstance(packed, list):
        return [unpack(item, as_tensors) for item in packed]
    if not isinstance(packed, dict):
        return packed
    if "as" in packed:
        name, *details = unpack(packed["as"])
        return TYPED[name](unpack({key: it for key, it in packed.items() if key != "as"}, as_tensors), *details)
    kind = packed["is"]
    if kind == "tensor" or (kind == "array" and as_tensors):
        return adapter("torch").unpack(packed)
    if kind in ("array", "scalar"):
        return numbers(packed).item() if kind == "scalar" else numbers(packed).copy()
    if kind in ("series", "frame", "index"):
        return adapter("pandas").unpack(packed)
    if kind == "atom":
        return ATOMS[packed["type"]](packed["text"])
    if kind == "function":
        return _function(packed)
    items = unpack(packed["items"], as_tensors)
    if kind == "objects":
        return np.fromiter(items, object, len(items)).astype(packed["dtype"]).reshape(packed["shape"])
    if kind == "dict":
        return dict(zip(map(_hashable, unpack(packed["keys"])), items, strict=True))
    return tuple(items) if kind == "tuple" else set(map(_hashable, items))


def _hashable(value: Any) -> Any:
    return frozenset(value) if isinstance(value, set) else value


def _function(packed: Packed) -> Any:
    """An author's function or module. The judge refuses this kind in what a student's code gives."""
    scope = {name: unpack(value) for name, value in packed["needs"].items()}
    exec(packed["source"], scope)
    return scope[packed["name"]]
