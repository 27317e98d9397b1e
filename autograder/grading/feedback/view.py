"""Arranges a result for reading: each answer with its tests, its marks and its points."""

from dataclasses import dataclass, field

from autograder.records.results import CellResult, NotebookResult
from autograder.records.weighing import Line, Weighed


@dataclass
class Row:
    cell: CellResult
    line: Line
    repeats_previous: bool = False  # one mistake often fails several checks, and is explained once

    @property
    def score(self) -> float:
        return self.line.points or 0.0

    @property
    def max_score(self) -> float:
        return self.line.cell.points

    @property
    def state(self) -> str:
        if self.line.needs_marking:
            return "waiting"
        return "passed" if self.score >= self.max_score and (self.score or not self.cell.message) else "failed"


@dataclass
class Section:
    head: Row | None  # None for tests that follow no answer
    tests: list[Row] = field(default_factory=list)

    @property
    def scored(self) -> list[Row]:
        return [self.head] if self.head and self.head.cell.role != "answer" else self.tests

    @property
    def score(self) -> float:
        return sum(row.score for row in self.scored)

    @property
    def max_score(self) -> float:
        return sum(row.max_score for row in self.scored)

    @property
    def state(self) -> str:
        states = {row.state for row in self.scored}
        return next((state for state in ("waiting", "failed") if state in states), "passed")


def sections(notebook: NotebookResult, weighed: Weighed) -> list[Section]:
    found: list[Section] = []
    cells = {cell.id: cell for cell in notebook.cells}
    for line in (line for line in weighed.lines if line.cell.notebook == notebook.name):
        row = Row(cell := cells.get(line.cell.id) or CellResult(line.cell.id, line.cell.role), line)
        if cell.role != "test":
            found.append(Section(row))
            continue
        if not found or (found[-1].head and found[-1].head.cell.role != "answer"):
            found.append(Section(None))
        said = {each.cell.advice.hint or each.cell.message for each in found[-1].tests if each.state == "failed"}
        row.repeats_previous = (cell.advice.hint or cell.message) in said
        found[-1].tests.append(row)
    return found
