"""The same checks as an Otter autograder, so that `otter run` does the same work as the other graders."""

import json
import zipfile
from pathlib import Path

from autograder.actions.releasing import student_files
from autograder.assignments.compile import load_assignment
from autograder.course.folder import Course

_TEST = """from otter.test_files import test_case

OK_FORMAT = False
name = {name!r}
points = {points}

@test_case()
def test(env):
    exec({source!r}, env)
"""


def otter_commands(otter: Path, course: Course, name: str) -> list[list[str | Path]]:
    """One command for each submission in the course."""
    assignment = load_assignment(course, name)
    bundle = course.root / "autograder.zip"
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for path, content in student_files(course, assignment).items():
            if not path.endswith(".ipynb"):
                archive.writestr(f"files/{path}", content)
        for cell in assignment.notebooks[0].cells:
            if cell.role == "test":
                test = _TEST.format(name=cell.id, points=cell.points, source=cell.graded["source"])
                archive.writestr(f"tests/{cell.id}.py", test)
    notebooks = [course.path("submitted", name, student) / f"{name}.ipynb" for student in course.submitters(name)]
    for notebook in notebooks:
        _leave_checks_to_otter(notebook)
    return [
        [otter, "run", "--no-logo", "--autograder", bundle, "--output-dir", path.parent, path] for path in notebooks
    ]


def _leave_checks_to_otter(path: Path) -> None:
    """Otter would run the test cells as well as its tests, and the demonstrations that the others skip."""
    notebook = json.loads(path.read_bytes())
    notebook["cells"] = [
        cell
        for cell in notebook["cells"]
        if not cell["metadata"].get("tags") and not cell["metadata"].get("nbgrader", {}).get("grade")
    ]
    path.write_text(json.dumps(notebook))
