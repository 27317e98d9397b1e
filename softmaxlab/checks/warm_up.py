"""Importing this goes once through what the checks and typical answers use, since torch sets much up at first call.

The grader does so before it forks. No function here is an answer, and students' kits leave the module out.
"""

import sys
from typing import Any

import torch
import torch.nn.functional as F
from torch import nn

from softmaxlab import checks
from softmaxlab.authoring.files import draw_round
from softmaxlab.checking import observe
from softmaxlab.checking.sheet import Sheet
from softmaxlab.checks import project


def _library_train(model: nn.Module, batches: Any, lr: float, num_epochs: int) -> None:
    if "torch._dynamo" not in sys.modules:  # a second and 90 MB, which only masters with an optimizer ask for
        return
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    X, y = next(iter(batches))
    F.cross_entropy(model(X), y).backward()
    optimizer.step()
    optimizer.zero_grad()


def _common_operations(X: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
    if X.ndim == 2:
        labels = X.argmax(1)
        F.cross_entropy(X.softmax(1) @ X.T @ X.log_softmax(1) + X.logsumexp(1, True), F.one_hot(labels).argmax(1))
    picked = X[torch.arange(len(X))].float()
    return torch.where(picked > 0, (picked - picked.amax()).exp().sum().log(), picked.abs() ** 2 / picked.max()).mean()


def _run() -> None:
    others = {"train": _library_train, "build_model": lambda d, q: nn.Sequential(nn.Flatten(), nn.Linear(d, q))}
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # a thread pool would not survive a fork
    try:
        for name, exercise in checks.exercises().items():
            if exercise is project.FIT_CLASSIFIER:  # its held-out images cannot be read here
                project.messy_split()
                continue
            sheet = Sheet(
                "", name, [], {}, {}, draw_round(exercise, "warm-up"), {"module": checks.HOMES[name], "tensors": True}
            )
            observe(sheet.request(sheet.public), {name: others.get(name, _common_operations)})
    finally:
        torch.set_num_threads(threads)


_run()
