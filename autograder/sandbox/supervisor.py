"""Watches one child: hands it steps, holds it to its limits, and distrusts its replies."""

import contextlib
import os
import select
import signal
import socket
import threading
import time
from typing import NamedTuple

import msgspec

from autograder.sandbox.forking import Parent
from autograder.sandbox.pool import WarmProcess, require_ready, warm_process
from autograder.sandbox.protocol import HEADER, Job, Obstacle, Outcome, Reply, Share, Start, Step, Stop, Watch, send
from autograder.sandbox.scratch import Scratch, remove_folder
from autograder.sandbox.usage import Usage, size_on_disk

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 1.0  # between interrupting a step and killing the child
_SEND_SECONDS = 60
_MAX_OBSERVATION_BYTES = 8 << 20
_MOST_NOTICES, _MOST_REFUSALS = 1000, 10
_read_reply = msgspec.msgpack.Decoder(Reply).decode


class Abandoned(Exception):
    """Whoever asked for the job no longer wants it."""


class Origin(NamedTuple):
    """A process that has run the shared cells."""

    warm: WarmProcess
    parent: Parent
    scratch: Scratch
    seconds_used: float


class Supervisor(contextlib.ExitStack):
    def __init__(self, job: Job, origin: Origin | None = None, is_shared: bool = False) -> None:
        super().__init__()
        self.is_alive = True
        self.seconds_used = origin.seconds_used if origin else 0.0
        self._max_reply = 4 * job.limits.output_kb * 1024 + _MAX_OBSERVATION_BYTES
        self._warm = origin.warm if origin else warm_process(job.setup)
        self._parent = origin.parent if origin else self._warm.parent
        self._events = select.poll()
        self._notices: socket.socket | None = None
        try:
            self._start(job, origin, is_shared)
        except BaseException:
            self.close()
            raise

    def _start(self, job: Job, origin: Origin | None, is_shared: bool) -> None:
        self._channel, theirs = socket.socketpair()
        self.enter_context(self._channel)
        with theirs:
            self._pid = self._parent.fork(theirs)
        self.callback(self._parent.end, self._pid)
        self.scratch = Scratch.inside(origin.scratch.root if origin else self._warm.scratch_root)
        self.callback(remove_folder, self.scratch.root)
        self.callback(self._signal, signal.SIGKILL)
        if origin:
            self.scratch.copy(origin.scratch)
        else:
            self.scratch.fill(job.assignment, job.files, job.setup.data)
        self.scratch.put(job.assignment, {} if is_shared else job.notebooks)
        if job.setup.confined:
            source = str(origin.scratch.root) if origin else ""
            self._hand_to_warden(Watch(self._pid, str(self.scratch.root), job.limits, is_shared, source))
        send(self._channel, Start(str(self.scratch.root), job.assignment, job.limits, is_shared))
        require_ready(self._channel.recv(4096))
        self._channel.settimeout(_SEND_SECONDS)
        given = size_on_disk(job.files | job.notebooks)
        self._usage = Usage(self._pid, self._warm.warden.pid, self.scratch.home, job.limits, given)
        self._events.register(self._channel, select.POLLIN)
        self._measured = time.monotonic()

    def _hand_to_warden(self, watch: Watch) -> None:
        self._notices, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.enter_context(self._notices)
        with theirs:
            self._warm.watch(watch, theirs)
        require_ready(self._notices.recv(4096))
        self._notices.setblocking(False)

    def share(self) -> Origin:
        send(self._channel, Share())
        return Origin(self._warm, Parent(self._channel), self.scratch, self.seconds_used)

    def run(self, step: Step, seconds: float, abandoned: threading.Event | None = None) -> Outcome:
        start = self._usage.now()
        received = bytearray()
        stop: Stop | None = None
        next_tick = min(start.wall + _TICK_SECONDS, self._measured + 5 * _TICK_SECONDS)  # most notebooks need none
        try:
            send(self._channel, step)
            while (reply := self._complete(received)) is None:
                if abandoned and abandoned.is_set():
                    raise Abandoned
                self._wait(received)
                if time.monotonic() < next_tick:
                    continue
                self._usage.read_clocks()
                excess = self._usage.excess()
                self._measured = time.monotonic()
                next_tick = self._measured + _TICK_SECONDS
                overtime = self._usage.seconds_since(start) - seconds
                if excess or (stop and overtime > _GRACE_SECONDS):
                    return self._lost(excess or "time")
                if overtime > 0 and not stop and self._complete(received) is None:
                    stop = "time"
                    self._signal(signal.SIGINT)
            return Outcome(reply, stop, self._refusals())
        except (OSError, EOFError, ValueError, RecursionError):  # it died, or what it sent was not a reply
            return self._lost(stop or "crash")
        finally:
            self.seconds_used += self._usage.seconds_since(start)

    def _wait(self, received: bytearray) -> None:
        if self._events.poll(_TICK_SECONDS * 1000):
            if not (chunk := self._channel.recv(1 << 16)):
                raise EOFError
            received += chunk
        elif self._usage.has_ended() and not self._events.poll(0):  # something that it started holds the channel open
            raise EOFError

    def _refusals(self) -> list[Obstacle]:
        notices: list[bytes] = []
        with contextlib.suppress(OSError):
            while self._notices and len(notices) < _MOST_NOTICES and (notice := self._notices.recv(4096)):
                notices.append(notice)
        return [msgspec.msgpack.decode(notice, type=Obstacle) for notice in dict.fromkeys(notices)][:_MOST_REFUSALS]

    def _complete(self, received: bytearray) -> Reply | None:
        if len(received) < HEADER.size:
            return None
        (size,) = HEADER.unpack_from(received)
        if size > self._max_reply:
            raise ValueError("reply too large")
        return _read_reply(received[HEADER.size :]) if len(received) >= HEADER.size + size else None

    def _lost(self, stop: Stop) -> Outcome:
        self.is_alive = False
        self._signal(signal.SIGKILL)
        self._warm.confirm_alive()  # if either took the child down with it, the student is not to blame
        self._parent.confirm_alive()
        return Outcome(Reply(), stop, self._refusals())

    def _signal(self, number: signal.Signals) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._pid, number)
