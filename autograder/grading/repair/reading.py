"""Reads a student's notebook leniently: only cells and their text matter, so only those must be sound."""

import json
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from autograder.course.language import as_text
from autograder.course.python_source import bindings, parses
from autograder.records.reasons import Reason, because
from softmaxlab.setup_cell import MARK, with_empty_kit, without_kit

MAX_NOTEBOOK_BYTES = 50 << 20
MAX_CELLS = 2000
MAX_CODE_CHARACTERS = 5_000_000
_MAX_JOINS = 8
_FENCED = re.compile(r"^```[^\n]*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_PICTURE = re.compile(r"[A-Za-z0-9+/=\s]*")
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Unreadable(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(eq=False)
class StudentCell:
    source: str
    cell_type: str = "code"
    grade_id: str = ""
    cell_id: str = ""
    was_locked: bool = False
    is_skipped: bool = False
    pictures: dict[str, dict[str, str]] = field(default_factory=dict)  # nbformat's attachments
    joins: int = 0
    ran_cleanly: bool = False  # as saved

    @property
    def code(self) -> str:
        """The text as Python, even if the cell was turned into Markdown."""
        fenced = [] if self.cell_type == "code" else _FENCED.findall(self.source)
        return "\n".join(fenced) if fenced else self.source


def read_cells(content: bytes) -> list[StudentCell]:
    if not content.strip():
        raise Unreadable(because("empty"))
    if len(content) > MAX_NOTEBOOK_BYTES:
        raise Unreadable(because("too-large", megabytes=MAX_NOTEBOOK_BYTES >> 20))
    try:
        notebook = json.loads(with_empty_kit(content), strict=False)
    except UnicodeDecodeError as error:
        raise Unreadable(because("not-text")) from error
    except (ValueError, RecursionError) as error:
        raise Unreadable(because("not-json", line=getattr(error, "lineno", 1))) from error
    cells = _part(notebook, "cells", list)
    if not cells:
        raise Unreadable(because("no-cells"))
    if len(cells) > MAX_CELLS:
        raise Unreadable(because("many-cells", count=MAX_CELLS))
    read = [_read_cell(cell) for cell in cells]
    if sum(len(cell.source) for cell in read if cell.cell_type == "code") > MAX_CODE_CHARACTERS:
        raise Unreadable(because("much-code", count=f"{MAX_CODE_CHARACTERS:,}"))
    return _join_splits(read)


def without_kit_cell(content: bytes) -> bytes:
    """For the sandbox, where another notebook may run it."""
    with suppress(ValueError, RecursionError):
        if MARK.encode() in content:
            notebook = json.loads(with_empty_kit(content), strict=False)
            for cell in _part(notebook, "cells", list):
                if MARK in (source := _text(cell, "source")):
                    cell["source"] = without_kit(source)
            return json.dumps(notebook).encode()
    return content


def _part(container: Any, key: str, kind: type) -> Any:
    value = container.get(key) if isinstance(container, dict) else None
    return value if isinstance(value, kind) else kind()


def _text(container: Any, key: str) -> str:
    """nbformat stores text whole or as a list of lines."""
    text = _part(container, key, str) or "".join(line for line in _part(container, key, list) if isinstance(line, str))
    return as_text(text)


def _read_cell(cell: Any) -> StudentCell:
    metadata = _part(cell, "metadata", dict)
    marking = _part(metadata, "nbgrader", dict)
    cell_type = _text(cell, "cell_type")
    pictures = {
        as_text(name): {kind: "".join(_text(bundle, kind).split())}
        for name, bundle in _part(cell, "attachments", dict).items()
        for kind in PICTURE_TYPES
        if _text(bundle, kind) and _PICTURE.fullmatch(_text(bundle, kind))
    }
    return StudentCell(
        source=re.sub(r"\r+\n?", "\n", without_kit(_text(cell, "source"))).removeprefix("\ufeff"),
        cell_type=cell_type if cell_type in ("markdown", "raw") else "code",
        grade_id=_text(marking, "grade_id"),
        cell_id=_text(cell, "id"),
        was_locked=bool(marking.get("locked") or marking.get("grade")) and not marking.get("solution"),
        is_skipped="skip-execution" in _part(metadata, "tags", list),
        pictures=pictures,
        ran_cleanly=bool(_part(cell, "execution_count", int))
        and not any(_text(each, "output_type") == "error" for each in _part(cell, "outputs", list)),
    )


def _join_splits(cells: list[StudentCell]) -> list[StudentCell]:
    """Puts back together code that was split in the middle of a statement or a function."""
    joined: list[StudentCell] = []
    for cell in cells:
        if not cell.source.strip() and not cell.grade_id:
            continue
        if joined and joined[-1].joins < _MAX_JOINS and _continues(joined[-1], cell):
            first = joined.pop()
            owner = first if first.grade_id or not cell.grade_id else cell
            cell = replace(owner, source=f"{first.source}\n{cell.source}", joins=first.joins + 1)
        joined.append(cell)
    return joined


def _continues(first: StudentCell, second: StudentCell) -> bool:
    if {first.cell_type, second.cell_type} != {"code"} or first.was_locked or second.was_locked:
        return False
    if first.grade_id and second.grade_id and first.grade_id != second.grade_id:
        return False
    if parses(second.source) and parses(first.source):
        return False
    whole = f"{first.source}\n{second.source}"
    statement = next((line for line in second.source.split("\n") if line.strip() and line.strip()[0] != "#"), "")
    if not statement[:1].isspace():
        return parses(whole)
    if not parses(first.source):
        return True
    # IPython runs an evenly indented cell, so a pasted function is whole as it is.
    is_pasted_function = statement.split()[0] == "def" and len(bindings(textwrap.dedent(second.source))) == 1
    return parses(whole) and not (is_pasted_function and "return" in first.source)
