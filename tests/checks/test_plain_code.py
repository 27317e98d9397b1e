"""Code that runs without the profiler must not slip past a rule that the profiler would have held it to."""

import json

import pytest
import torch

from softmaxlab.checking import observe, wire

LOSS = "def f(O, y): return F.cross_entropy(O, y)"


def ruled_out(rule, answer):
    checks = f"from softmaxlab.checking import Exercise, Rule\nIT = Exercise('f', {{}}, list, (Rule({rule}),))"
    call = {"arguments": {"O": wire.pack(torch.eye(2)), "y": wire.pack(torch.arange(2))}}
    request = {"exercise": "f", "custom_checks": checks, "tensors": True, "weights": [], "calls": [call]}
    exec(answer, namespace := {"torch": torch, "F": torch.nn.functional, "__name__": "__main__"})
    [facets] = json.loads(observe(wire.dumps(request), namespace).splitlines()[0])
    assert "error" not in facets
    return facets.get("ruled_out")


@pytest.mark.parametrize(
    ("rule", "answer", "found"),
    [
        ("'sigmoid'", LOSS, None),
        ("'_loss'", LOSS, "cross_entropy_loss"),
        ("modules=('torch.nn.functional',)", LOSS, "torch.nn.functional"),
        ("'softmax'", "def f(O, y): return f.exp(O, 1)\nf.exp = torch.softmax", "softmax"),
        ("'softmax'", "def f(O, y): return F.grad.exp(O, 1)\nF.grad.exp = torch.softmax", "softmax"),
    ],
)
def test_a_call_under_another_name_is_found(monkeypatch, rule, answer, found):
    monkeypatch.setattr(torch.nn.grad, "exp", torch.exp, raising=False)  # so that it is taken away afterwards
    assert ruled_out(rule, answer) == found
