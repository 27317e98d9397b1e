"""The cells that are the same for everyone run once, in a confined process that students' are then forked from."""

import atexit
import stat
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from autograder.course.files import walk_files
from autograder.sandbox.pool import warm_process
from autograder.sandbox.protocol import Job, Outcome, Setup
from autograder.sandbox.supervisor import Origin, Supervisor

_MOST_KEPT = 12  # when idle, for grading and for practice; each holds its data in memory


class Shared:
    def __init__(self) -> None:
        self.outcomes: list[Outcome] = []
        self.origin: Origin | None = None
        self.users, self.lock = 0, threading.Lock()
        self._process: Supervisor | None = None
        self._retired: list[Supervisor | None] = []
        self._safe_steps: int | None = None

    def prepare(self, job: Job) -> None:
        """A cell after which a fork would go wrong has spoilt the process, so a new one stops before that cell."""
        if self.origin and (self.origin.parent.is_lost or self.origin.warm is not warm_process(job.setup)):
            self._retired.append(self._process)  # its forks' folders lie in its own, and some may still be running
            self._process, self.origin, self.outcomes = None, None, []
        count = job.shared_steps if self._safe_steps is None else self._safe_steps
        while count and not self.origin:
            process = Supervisor(job, is_shared=True)
            try:
                for step in job.steps[:count]:
                    outcome = process.run(step, job.limits.cell_seconds)
                    if outcome.stop or not outcome.reply.is_forkable or not _can_be_copied(process, job):
                        count = len(self.outcomes)
                        break
                    self.outcomes.append(outcome)
                else:
                    self._process, self.origin = process, process.share()
            finally:
                if not self.origin:
                    process.close()
                    self.outcomes = []
        self._safe_steps = count

    def close(self) -> None:
        for process in filter(None, [*self._retired, self._process]):
            process.close()


def _can_be_copied(process: Supervisor, job: Job) -> bool:
    """Students' notebooks are written into each copy with the grader's rights, so no link may lie on their way."""
    modes = {process.scratch.home / name: info.st_mode for name, info in walk_files(process.scratch.home)}
    places = (process.scratch.work(job.assignment) / name for name in job.notebooks)
    are_in_place = all(stat.S_ISREG(modes.get(place, 0)) for place in places) and not process.scratch.home.is_symlink()
    return are_in_place and all(stat.S_ISLNK(it) or (stat.S_ISREG(it) and it & stat.S_IRUSR) for it in modes.values())


_shared: OrderedDict[tuple[Setup, str], Shared] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def shared_start(job: Job) -> Iterator[tuple[Origin | None, list[Outcome]]]:
    """What to fork from, with the outcomes of the steps that it has done."""
    if not (job.shared_steps and job.setup.confined):  # only the warden can give a fork its own copy of the folder
        yield None, []
        return
    with _lock:
        shared = _shared.setdefault(key := (job.setup, job.shared_key), Shared())
        shared.users += 1
        _shared.move_to_end(key)
        _close_idle([it for it in _shared if it[0].niceness == job.setup.niceness][:-_MOST_KEPT])
    try:
        with shared.lock:
            shared.prepare(job)
            start = shared.origin, shared.outcomes[:]
        yield start
    finally:
        with _lock:
            shared.users -= 1


def forget_shared() -> None:
    """For when the machine has changed: a shared cell may have missed a library that is there now."""
    with _lock:
        _close_idle(list(_shared))


def _close_idle(keys: list[tuple[Setup, str]]) -> None:
    for key in (key for key in keys if not _shared[key].users):
        _shared.pop(key).close()


@atexit.register
def _close_all() -> None:
    for shared in _shared.values():
        shared.close()
