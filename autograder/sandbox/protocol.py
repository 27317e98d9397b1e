"""What goes into the sandbox and what comes out. Everything that comes out is untrusted."""

import socket
import struct
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from autograder.course.settings import Limits

HEADER = struct.Struct("!I")
READY = b"\0"  # any other greeting is the reason why a process could not start
MOST_NOTED = 50  # in one cell
MOST_CORES = 4  # as a notebook is told, so that `n_jobs=-1` stays within its limit on processes
Stop = Literal["time", "memory", "disk", "crash", "notebook-time"]
Cause = Literal[
    "library",
    "gpu",
    "input",
    "network",
    "file",
    "program",
    "variable",
    "refused",
    "processes",
    "memory",
    "disk",
    "crash",
]


class Setup(Struct, frozen=True):
    """Chooses a warm process. It holds no secret and no student's work."""

    libraries: tuple[str, ...]
    hidden: tuple[str, ...]  # unreadable even inside the installation or a data folder; if relative, in `softmaxlab`
    confined: bool = True
    data: tuple[tuple[str, str], ...] = ()  # read-only folders: the name within the course, if any, and the real path
    variables: tuple[tuple[str, str], ...] = ()
    niceness: int = 0  # above 0, its notebooks give way to others for the cores and memory


class RunCell(Struct, tag=True):
    index: int
    source: str
    is_lenient: bool = False  # a statement that fails only here is passed over
    draws: bool = True  # whether anyone will see its figures


class Observe(Struct, tag=True):
    """Calls one of the student's functions. The second time, it sees the variables as they were the first time."""

    exercise: str
    request: bytes
    seconds: float = 0.0  # the exercise's own limit, if it has one


Step = RunCell | Observe


class Job(Struct):
    setup: Setup
    limits: Limits
    files: dict[str, bytes]
    steps: list[Step]
    assignment: str = "work"  # names the folder
    shared_steps: int = 0  # so many at the start are the same, with the same files, in every job with this key
    shared_key: str = ""
    notebooks: dict[str, bytes] = {}  # the student's; `files` has each, empty, for the shared steps


class Start(Struct):
    scratch: str
    assignment: str
    limits: Limits
    is_shared: bool


class Share(Struct, tag=True):
    """No more steps will come, only requests for forks."""


class Watch(Struct):
    """Puts a child in the warden's care."""

    pid: int
    scratch: str
    limits: Limits
    is_shared: bool
    copied_from: str  # the scratch folder of the shared cells, if it is forked from them


class Obstacle(Struct, frozen=True):
    """Something that a notebook wanted, and may have had at home."""

    cause: Cause
    subject: Annotated[str, Meta(max_length=200)] = ""


class Failure(Struct):
    name: str
    text: str
    frames: list[tuple[int, int]]  # cell index and line, outermost first
    obstacle: Obstacle | None = None


class Stream(Struct, tag="stream", tag_field="output_type"):
    name: Literal["stdout", "stderr"]
    text: str


class Display(Struct, tag="display_data", tag_field="output_type"):
    data: dict[str, str]
    metadata: dict[str, int] = {}


class Value(Display, tag="execute_result"):
    execution_count: None = None


class Error(Struct, tag="error", tag_field="output_type"):
    ename: str
    evalue: str
    traceback: list[str]


Output = Stream | Display | Value | Error


class Reply(Struct):
    outputs: list[Output] = []
    failure: Failure | None = None
    observation: bytes = b""
    skipped: Annotated[list[Failure], Meta(max_length=MOST_NOTED)] = []
    # Libraries and programs that were not there, even if no error came of it.
    wanted: Annotated[list[Obstacle], Meta(max_length=MOST_NOTED)] = []
    is_forkable: bool = False
    has_undrawn_figure: bool = False


class Outcome(Struct):
    reply: Reply
    stop: Stop | None = None  # set by the supervisor, so it can be trusted
    refused: list[Obstacle] = []  # the warden's, whether or not they ended in an error


def send(channel: socket.socket, message: Any) -> None:
    body = msgspec.msgpack.encode(message)
    channel.sendall(HEADER.pack(len(body)) + body)
