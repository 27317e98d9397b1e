"""The parts of IPython that a kernel replaces, made to report to the recorder."""

import ast
import re
import warnings
from typing import Any

import comm
from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager

from autograder.sandbox.outputs import Recorder
from autograder.sandbox.protocol import Display, Value

recorder = Recorder()
_MAY_BE_MAGIC = re.compile(r"[%!?]|^\s*[,;/]")


class Compiler(CachingCompiler):
    cell_index = 0

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return f"<cell {self.cell_index}>"


class Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Plain Python has no magics, and parsing it is far quicker than looking for them."""
        if not any(map(_MAY_BE_MAGIC.search, lines)):
            return lines
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("".join(lines))
        except (SyntaxError, ValueError):
            return super().do_token_transforms(lines)
        return lines


class ValueHook(DisplayHook):
    def write_output_prompt(self) -> None:
        """A notebook draws its own prompts."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        recorder.show(Value, format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        recorder.show(Display, data)

    def clear_output(self, wait: bool = False) -> None:
        recorder.clear(wait)


class Comm(comm.DummyComm):
    def publish_msg(self, msg_type: str, data: Any = None, *args: Any, **kwargs: Any) -> None:
        if isinstance(data, dict) and isinstance(state := data.get("state"), dict) and "msg_id" in state:
            (recorder.widgets.add if state["msg_id"] else recorder.widgets.discard)(self.comm_id)
