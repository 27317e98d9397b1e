"""A graded notebook as plain parts, so that nothing a student's code printed can act in a marker's browser."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from autograder.course.folder import Course
from autograder.records.attempts import executed_notebooks
from autograder.records.weighing import Weighed

_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Part(NamedTuple):
    kind: Literal["markdown", "code", "output", "picture"]
    text: str


def listings_of(course: Course, weighed: Weighed | None) -> dict[str, list[Part]]:
    executed = executed_notebooks(course, weighed.result) if weighed and weighed.result else {}
    return {name: list(_parts(notebook)) for name, notebook in executed.items()}


def _parts(notebook: bytes) -> Iterator[Part]:
    for cell in json.loads(notebook)["cells"]:
        yield Part("markdown" if cell["cell_type"] == "markdown" else "code", "".join(cell["source"]))
        yield from map(_output, cell.get("outputs", []))


def _output(output: dict[str, Any]) -> Part:
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return Part("picture", f"data:{kind};base64,{''.join(data[kind])}")
    text = "".join(output.get("text") or data.get("text/plain", "")) or "\n".join(output.get("traceback", []))
    return Part("output", _COLOUR.sub("", text))
