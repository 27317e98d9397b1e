"""Scores a classifier by its logits. A score with `inputs` gets weights and a bias, and works the logits out here."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from softmaxlab.checking import wire

# Of the logits and the labels.
METRICS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "accuracy": lambda O, y: np.mean(O.argmax(1) == y),
    "cross-entropy": lambda O, y: -np.mean(_log_softmax(O)[np.arange(len(y)), y]),
    "confidence gap": lambda O, y: abs(np.mean(np.exp(_log_softmax(O).max(1)) - (O.argmax(1) == y))),
}


def measure(score: dict[str, Any], result: Any) -> float | None:
    """Return None unless the untrusted result gives a finite logit for each label and class."""
    labels, classes = np.array(score["labels"]), score["classes"]
    if "inputs" in score:
        X = _pixels(score["inputs"]["base64"], len(labels))
        if not (isinstance(result, tuple) and list(map(_shape, result)) == [(X.shape[1], classes), (classes,)]):
            return None
        result = _product(score["inputs"]["base64"], len(labels), result[0].astype(np.float32).tobytes()) + result[1]
    if _shape(result) != (len(labels), classes) or not np.isfinite(result).all():
        return None
    return float(METRICS[score["metric"]](result.astype(float), labels))


def _log_softmax(O: np.ndarray) -> np.ndarray:
    shifted = O - O.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


@lru_cache(maxsize=1)  # the same weights are scored in several ways
def _product(base64: str, count: int, weights: bytes) -> np.ndarray:
    X = _pixels(base64, count)
    return X @ np.frombuffer(weights, np.float32).reshape(X.shape[1], -1)


def _shape(value: Any) -> tuple[int, ...] | None:
    return value.shape if isinstance(value, np.ndarray) and value.dtype.kind == "f" else None


@lru_cache(maxsize=1)
def _pixels(base64: str, count: int) -> np.ndarray:
    """The inputs are stored as bytes, and scaled to [0, 1]."""
    return wire.numbers({"base64": base64, "dtype": "u1", "shape": [count, -1]}) / np.float32(255)
