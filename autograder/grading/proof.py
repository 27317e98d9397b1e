"""A release is proved when the solutions pass every test, and an untouched notebook passes none."""

from typing import NamedTuple

from autograder.course.language import tr
from autograder.grading.notebook import NotebookGrader
from autograder.grading.repair.rebuild import as_written
from autograder.records.facts import Flaws


class Proof(NamedTuple):
    flaws: Flaws
    problems: list[str]


def prove(grader: NotebookGrader) -> Proof:
    unpassable, free, problems = [], [], []
    for master in grader.assignment.notebooks:
        solved, blank = (grader.grade(as_written(master, each), grader.assignment.support) for each in (True, False))
        for cell in (cell for cell in solved.result.cells if cell.role == "test" and cell.lost_points):
            unpassable.append(f"{master.name}/{cell.id}")
            problems.append(tr("The solution fails {id}: {message}", id=cell.id, message=cell.message))
        for cell in (cell for cell in blank.result.cells if cell.role == "test" and cell.score):
            free.append(f"{master.name}/{cell.id}")
            message = tr("An untouched notebook earns points from {id}. Is ### BEGIN SOLUTION missing?")
            problems.append(message.format(id=cell.id))
    return Proof(Flaws(tuple(unpassable), tuple(free)), problems)
