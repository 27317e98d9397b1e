"""The tiny assignment: its master, what students write in it, and what that should score."""

import json
from typing import NamedTuple

ESSAY = "why"
SQUARES = {"right": "return x * x", "half": "return x * abs(x)", "wrong": "return 0", "other": "return 1"}
DOUBLES = {"right": "return x + x", "wrong": "return 0"}
ESSAYS = ["Because it grows.", "Signs cancel.", "It is an area."]
_SQUARE_TESTS = {
    "lenient": "assert square(3) == 9",
    "strict": "assert square(3) == square(-3) == 9",
    "broken": "assert square(3) == 10",  # the solution fails it, and so does the proof
}


class Work(NamedTuple):
    """An empty answer is left as it was handed out."""

    square: str = ""
    double: str = ""
    essay: str = ""

    def judged_by(self, cell: str) -> str:
        return {"test_square": self.square, "test_double": self.double, ESSAY: self.essay}[cell]


class Master(NamedTuple):
    square_test: str = "lenient"
    double_points: int = 6
    essay_points: int = 5

    @property
    def points(self) -> dict[str, int]:
        return {"test_square": 4, "test_double": self.double_points, ESSAY: self.essay_points}

    @property
    def total(self) -> int:
        return sum(self.points.values())

    def automatic(self, work: Work) -> dict[str, int]:
        squares = work.square == "right" or (work.square, self.square_test) == ("half", "lenient")
        return {"test_square": 4 * squares, "test_double": self.double_points * (work.double == "right")}


def master_file(master: Master) -> bytes:
    return notebook(Work("right", "right", "The model answer."), master)


def notebook(work: Work, master: Master, saved: int = 0) -> bytes:
    """Files that differ in `saved` have the same cells and different bytes."""

    def answer(name: str, body: str | None) -> dict:
        source = f"def {name}(x):\n    {body}" if body else "# YOUR CODE HERE\nraise NotImplementedError()"
        return _cell(name, source, solution=True)

    cells = [
        answer("square", SQUARES.get(work.square)),
        _cell("test_square", _SQUARE_TESTS[master.square_test], points=4),
        answer("double", DOUBLES.get(work.double)),
        _cell("test_double", "assert double(4) == 8", points=master.double_points),
        _cell(ESSAY, work.essay or "YOUR ANSWER HERE", solution=True, points=master.essay_points),
    ]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}, "saved": saved}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()


def _cell(name: str, source: str, solution: bool = False, points: int = 0) -> dict:
    graded = {"schema_version": 3, "grade_id": name, "grade": bool(points), "task": False}
    graded |= {"solution": solution, "locked": not solution} | ({"points": points} if points else {})
    kind = {"cell_type": "markdown"} if name == ESSAY else {"cell_type": "code", "outputs": [], "execution_count": None}
    return {**kind, "metadata": {"nbgrader": graded}, "source": source}
