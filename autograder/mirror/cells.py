"""Makes nbgrader's notebooks and cells match a release, even after students have submitted."""

import json

from sqlalchemy import Connection, select

from autograder.assignments.masters import Assignment, MasterNotebook
from autograder.mirror.rows import assignment_row
from autograder.records import nbgrader_tables as t

_KINDS = {"GradeCell": ("grade", t.grade_cell), "SolutionCell": ("solution", t.solution_cell)}
_KINDS["TaskCell"] = ("task", t.task_cell)


def register_cells(connection: Connection, course_id: str, assignment: Assignment) -> set[str]:
    """Returns the places of the cells that are new or changed, unless all are."""
    row_id = assignment_row(connection, course_id, assignment.name)
    rows = [
        {"assignment_id": row_id, "name": each.name, "kernelspec": json.dumps(each.metadata.get("kernelspec", {}))}
        for each in assignment.notebooks
    ]
    notebooks = dict(zip(t.put(connection, t.notebook, "assignment_id name", rows), assignment.notebooks, strict=True))
    source = t.source_cell.c
    checksums = select(t.notebook.c.name + "/" + source.name, source.checksum)
    checksums = checksums.where(t.notebook.c.id == source.notebook_id, t.notebook.c.assignment_id == row_id)
    before = set(connection.execute(checksums))
    for notebook_id in connection.scalars(select(t.notebook.c.id).filter_by(assignment_id=row_id)).all():
        _register(connection, notebook_id, notebooks.get(notebook_id))
        if notebook_id not in notebooks:
            connection.execute(t.submitted_notebook.delete().filter_by(notebook_id=notebook_id))
            connection.execute(t.notebook.delete().filter_by(id=notebook_id))
    return {place for place, _ in set(connection.execute(checksums)) - before if before}


def _register(connection: Connection, notebook_id: str, notebook: MasterNotebook | None) -> None:
    kept = []
    for cell in (cell for cell in (notebook.cells if notebook else ()) if cell.is_solution or cell.is_locked):
        key, cell_type = {"notebook_id": notebook_id, "name": cell.id}, cell.graded["cell_type"]
        source = {"cell_type": cell_type, "locked": cell.is_locked, "source": cell.graded["source"]}
        kept += t.put(connection, t.source_cell, "notebook_id name", [key | source | {"checksum": cell.checksum}])
        for kind, (flag, table) in _KINDS.items():
            if cell.marking.get(flag):
                kept += t.put(connection, t.base_cell, "notebook_id name type", [key | {"type": kind}])
                scoring = {} if kind == "SolutionCell" else {"max_score": cell.points, "cell_type": cell_type}
                t.put(connection, table, "id", [{"id": kept[-1], **scoring}])
    for owner in (t.base_cell, t.source_cell):
        gone = set(connection.scalars(select(owner.c.id).filter_by(notebook_id=notebook_id))) - set(kept)
        columns = (t.grade.c.cell_id, t.comment.c.cell_id, *(table.c.id for _, table in _KINDS.values()), owner.c.id)
        for column in columns if gone else ():
            connection.execute(column.table.delete().where(column.in_(gone)))
