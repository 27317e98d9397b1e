"""An IPython shell that treats cells as ipykernel does, without its sockets and its start-up."""

import builtins
import getpass
import re
import subprocess
import sys
import traceback
from types import SimpleNamespace
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.course.language import as_text
from autograder.sandbox.outputs import Recorder
from autograder.sandbox.protocol import Display, Error, Failure, Reply, RunCell, Value

_CELL_NAME = re.compile(r"<cell (\d{1,6})>")
_MAX_FRAMES, _MAX_TEXT = 20, 2000
recorder = Recorder()


class _Compiler(CachingCompiler):
    cell_index = 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<cell {self.cell_index}>"


class _ValueHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook draws its own prompts."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        recorder.show(Value, format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        recorder.show(Display, data)

    def clear_output(self, wait: bool = False) -> None:
        recorder.clear(wait)


class Shell(InteractiveShell):
    kernel: SimpleNamespace

    @classmethod
    def create(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        shell = cls.instance(
            config=config, compiler_class=_Compiler, displayhook_class=_ValueHook, display_pub_class=_Publisher
        )
        shell.kernel = SimpleNamespace(shell=shell)  # how libraries tell a notebook from a terminal
        builtins.input = getpass.getpass = _refuse_input
        return shell

    async def run_step(self, step: RunCell) -> Reply:
        self.compile.cell_index = step.index
        needs_loop = ("await" in step.source or "async" in step.source) and self._is_async(step.source)
        if needs_loop:
            transformed = self.transform_cell(step.source)
            result = await self.run_cell_async(step.source, store_history=True, transformed_cell=transformed)
            self.events.trigger("post_execute")
        else:
            result = self.run_cell(step.source, store_history=True)
        error = result.error_before_exec if result.error_before_exec is not None else result.error_in_exec
        return Reply(recorder.take(), None if error is None else describe(error))

    def _is_async(self, source: str) -> bool:
        try:
            return self.should_run_async(source, transformed_cell=self.transform_cell(source))
        except SyntaxError:
            return False

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """IPython's own takes longer than grading a whole notebook."""
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            failure = describe(error)
            lines = [f"<cell {cell}>, line {line}" for cell, line in failure.frames]
            recorder.fail(Error(failure.name, failure.text, [*lines, f"{failure.name}: {failure.text}"]))

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()

    def _format_exception_for_storage(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}

    def system_piped(self, cmd: str) -> None:
        """`!command`, with stderr merged into stdout as a kernel's terminal does."""
        done = subprocess.run(self.var_expand(cmd, depth=1), shell=True, stderr=subprocess.STDOUT)
        self.user_ns["_exit_code"] = done.returncode

    system = system_piped

    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` calls this; there is no window to open."""

    def ask_exit(self) -> None:
        """`exit()` does not end a notebook."""

    def init_virtualenv(self) -> None:
        """The warm process already runs in the right environment."""


def describe(error: BaseException) -> Failure:
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 0))
    frames = [(int(match[1]), line or 0) for name, line in places if (match := _CELL_NAME.fullmatch(name))]
    try:
        text = as_text(error)[:_MAX_TEXT]
    except Exception:
        text = ""
    return Failure(as_text(type(error).__name__)[:100], text, frames[-_MAX_FRAMES:])


def _refuse_input(*args: Any, **kwargs: Any) -> NoReturn:
    raise StdinNotImplementedError("nobody can type an answer while a notebook is graded")
