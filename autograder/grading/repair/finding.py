"""Finds each of an assignment's notebooks among a submission's files, whatever they are called."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from autograder.assignments.masters import Assignment, MasterNotebook
from autograder.course.files import Files, looks_like_notebook
from autograder.grading.repair.matching import Matching
from autograder.grading.repair.reading import StudentCell, Unreadable, read_cells
from autograder.grading.repair.rebuild import Rebuilt, rebuild
from autograder.records.reasons import because

_MAX_CANDIDATES = 20


@dataclass
class Found:
    file: str
    rebuilt: Rebuilt
    rivals: list[str]  # other copies, with other answers


def find_notebook(assignment: Assignment, master: MasterNotebook, files: Files) -> Found | None:
    """None if no file could be it. Raises `Unreadable` if some could, and none is."""
    own_name = f"{master.name}.ipynb"
    others = {f"{notebook.name}.ipynb" for notebook in assignment.notebooks} - {own_name}
    names = [name for name in files if looks_like_notebook(name) and PurePosixPath(name).name not in others]
    names = names or [name for name in files if name not in others and b'"cell_type"' in files[name][:2000]]
    readable: dict[str, Rebuilt] = {}
    failures = []
    for name in sorted(names, key=lambda name: (name != own_name, name))[:_MAX_CANDIDATES]:
        try:
            cells = read_cells(files[name])
            if name == own_name or not _suits_another(assignment, master, cells):
                readable[name] = rebuild(master, cells)
        except Unreadable as error:
            failures.append((name, error))
    if not readable:
        if failures:
            raise Unreadable(because("in-file", failures[0][1].reason, file=failures[0][0]))
        return None
    # The right name wins, unless that file is the untouched download.
    best = max(
        readable, key=lambda name: (name == own_name and bool(readable[name].answers), len(readable[name].answers))
    )
    chosen = readable[best]
    if best != own_name:
        chosen.repairs.insert(0, because("renamed", file=best, name=own_name))
    rivals = [name for name, other in readable.items() if not set(other.answers) <= set(chosen.answers)]
    return Found(best, chosen, rivals + [name for name, _ in failures if name == own_name])


def _suits_another(assignment: Assignment, master: MasterNotebook, cells: list[StudentCell]) -> bool:
    others = [Matching(each, cells).likeness for each in assignment.notebooks if each is not master]
    return bool(others) and max(others) > Matching(master, cells).likeness
