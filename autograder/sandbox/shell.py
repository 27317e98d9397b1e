"""An IPython shell that treats cells as ipykernel does, without its sockets and its start-up."""

import builtins
import contextlib
import dis
import getpass
import subprocess
import sys
import traceback
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

import comm
from IPython.core.error import StdinNotImplementedError
from IPython.core.interactiveshell import InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from traitlets.config import Config

from autograder.course.language import as_text
from autograder.sandbox.failures import CELL_NAME, describe
from autograder.sandbox.figures import Formatter, draw_chinese, draw_once
from autograder.sandbox.frontend import Comm, Compiler, Publisher, Transformer, ValueHook, recorder
from autograder.sandbox.obstacles import file_at_home
from autograder.sandbox.protocol import MOST_NOTED, Error, Failure, Obstacle, Reply, RunCell

_KERNELS_MODULE = "ipykernel.zmqshell"
_INSTALLATION = (str(Path(traceback.__file__).parent), *(path for path in sys.path if path.endswith("-packages")))
_NO_SUCH_PROGRAM = 127
_FOR_THE_BROWSER = ("autosave", "clear", "less", "more", "man", "connect_info", "qtconsole", "subshell")  # magics


class ZMQInteractiveShell(InteractiveShell):
    """Libraries tell a notebook from a terminal by this name, its module, `kernel`, or `IPKernelApp` in the config."""

    kernel: SimpleNamespace
    _step = RunCell(0, "")
    _draws_once = False
    _skipped: list[Failure]
    _wanted: list[Obstacle]
    _unbound: set[str]  # what skipped statements would have defined

    @classmethod
    def create(cls) -> "ZMQInteractiveShell":
        config = Config({"HistoryManager": {"enabled": False}, "IPKernelApp": {"parent_appname": ""}})
        shell = cls.instance(
            config=config, compiler_class=Compiler, displayhook_class=ValueHook, display_pub_class=Publisher
        )
        shell.kernel, shell._unbound = SimpleNamespace(shell=shell), set()
        shell._wanted, comm.create_comm = [], Comm
        shell.register_magics(StoreMagics)
        sys.modules[_KERNELS_MODULE] = module = ModuleType(_KERNELS_MODULE)  # the real one is slow to load
        vars(module)[cls.__name__] = cls
        shell.input_transformer_manager = Transformer()
        shell.set_hook("show_in_pager", lambda *_, **__: None)
        for name in _FOR_THE_BROWSER:
            shell.register_magic_function(lambda line: None, magic_name=name)
        builtins.input = getpass.getpass = shell.refuse_input
        return shell

    def init_display_formatter(self) -> None:
        self.display_formatter = Formatter(parent=self)
        self.configurables.append(self.display_formatter)

    def move_into(self, home: Path, work: Path) -> None:
        """`%cd`, `%store` and `%bookmark` keep notes in the profile."""
        self.db.root, self.home_dir, self.user_ns["_dh"][:] = home, str(home), [work]
        sys.meta_path.append(SimpleNamespace(find_spec=self.find_spec))

    async def run_step(self, step: RunCell) -> Reply:
        self._step, self._skipped, self._wanted = step, [], []
        self.compile.cell_index, Formatter.draws, Formatter.has_skipped = step.index, step.draws, False
        if not self._draws_once and (pyplot := sys.modules.get("matplotlib.pyplot")):
            draw_once(pyplot)
            draw_chinese()
            self._draws_once = True
        if autoreload := self.magics_manager and self.magics_manager.registry.get("AutoreloadMagics"):
            self._spare_libraries(autoreload._reloader.skip_modules)
        if self._is_async(step.source):
            transformed = self.transform_cell(step.source)
            result = await self.run_cell_async(step.source, store_history=True, transformed_cell=transformed)
            self.events.trigger("post_execute")
        else:
            result = self.run_cell(step.source, store_history=True)
        error = result.error_before_exec if result.error_before_exec is not None else result.error_in_exec
        reply = Reply(recorder.take(), None if error is None else describe(error))
        reply.skipped, reply.wanted, reply.has_undrawn_figure = self._skipped, self._wanted, Formatter.has_skipped
        return reply

    def _spare_libraries(self, skipped: dict[str, bool]) -> None:
        """They cannot change, and `%autoreload` would look at each of their files before each cell."""
        for name in sys.modules.keys() - skipped.keys():
            if str(getattr(sys.modules[name], "__dict__", {}).get("__file__")).startswith(_INSTALLATION):
                skipped[name] = True

    def want(self, obstacle: Obstacle) -> None:
        self._wanted += [obstacle] * (len(self._wanted) < MOST_NOTED and obstacle not in self._wanted)

    def refuse_input(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.want(Obstacle("input"))
        raise StdinNotImplementedError("nobody can type an answer while a notebook is graded")

    def find_spec(self, name: str, *_: object) -> None:
        """The last of the importers. Libraries try for many optional modules, so only a cell's own wish counts."""
        caller = next(
            it for it, _ in traceback.walk_stack(sys._getframe(1)) if "importlib" not in it.f_code.co_filename
        )
        if "." not in name and CELL_NAME.fullmatch(caller.f_code.co_filename):
            self.want(Obstacle("library", as_text(name)[:200]))

    def get_parent(self) -> dict[str, Any]:
        """With a request to name, an Output widget says when it starts and stops capturing."""
        return {"header": {"msg_id": "cell"}}

    async def run_code(self, code_obj: CodeType, result: Any = None, *, async_: bool = False) -> bool:
        """Runs one top-level statement, and tells whether the cell must stop."""
        has_failed = await super().run_code(code_obj, result, async_=async_)
        if not (has_failed and self._step.is_lenient and result and (error := result.error_in_exec)):
            return has_failed
        failure = describe(error)
        if not isinstance(error, NameError | TypeError):  # each library has its own error for a missing file
            failure.obstacle = failure.obstacle or file_at_home(code_obj.co_consts)
        if not (failure.obstacle or (isinstance(error, NameError) and error.name in self._unbound)):
            return True
        self._unbound |= {it.argval for it in dis.get_instructions(code_obj) if it.opname.startswith("STORE_")}
        self._skipped += [failure] * (len(self._skipped) < MOST_NOTED)
        result.error_in_exec = None
        return False

    def _is_async(self, source: str) -> bool:
        with contextlib.suppress(SyntaxError):
            return _may_await(source) and self.should_run_async(source, transformed_cell=self.transform_cell(source))
        return False

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        return _may_await(raw_cell) and super().should_run_async(raw_cell, **options)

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
        command = self.var_expand(cmd, depth=1)
        done = subprocess.run(command, shell=True, stderr=subprocess.STDOUT)
        self.user_ns["_exit_code"] = done.returncode
        if done.returncode == _NO_SUCH_PROGRAM:
            self.want(Obstacle("program", as_text(command.split()[0])[:200]))

    system = system_piped

    def enable_gui(self, gui: str | None = None) -> None:
        """`%matplotlib inline` calls this; there is no window to open."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[Any, Any]:
        """Without its window or widget, a backend can still keep figures open from cell to cell."""
        if gui in ("inline", "widget", "ipympl"):
            with contextlib.suppress(Exception):
                return super().enable_matplotlib(gui)
        return super().enable_matplotlib("agg" if gui else "inline")

    def ask_exit(self) -> None:
        """`exit()` does not end a notebook."""

    def init_virtualenv(self) -> None:
        """The warm process already runs in the right environment."""


def _may_await(source: str) -> bool:
    return "await" in source or "async" in source
