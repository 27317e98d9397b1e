"""The columns of nbgrader's tables that we use, declared here since importing nbgrader takes seconds.

nbgrader's own models create the tables, and a test compares these with them.
"""

from typing import Any
from uuid import uuid4

from sqlalchemy import Boolean, Column, Connection, DateTime, Enum, Float, Interval, MetaData, String, Table, Text
from sqlalchemy import bindparam as bound

metadata = MetaData()


def _table(table: str, /, **types: Any) -> Table:
    columns = (Column(name, kind, default=False if kind is Boolean else None) for name, kind in types.items())
    return Table(table, metadata, Column("id", String, primary_key=True), *columns)


_TYPE, _SOURCE_TYPE = (Enum("code", "markdown", name=name) for name in ("grade_cell_type", "source_cell_type"))
course = _table("course")
student = _table("student", first_name=String, last_name=String, email=String)
assignment = _table("assignment", name=String, duedate=DateTime, course_id=String)
notebook = _table("notebook", name=String, assignment_id=String, kernelspec=String)
base_cell = _table("base_cell", name=String, notebook_id=String, type=String)
grade_cell = _table("grade_cells", max_score=Float, cell_type=_TYPE)
task_cell = _table("task_cells", max_score=Float, cell_type=_TYPE)
solution_cell = _table("solution_cells")
source_cell = _table(
    "source_cell", name=String, notebook_id=String, cell_type=_SOURCE_TYPE, locked=Boolean, source=Text, checksum=String
)
submission = _table(
    "submitted_assignment", assignment_id=String, student_id=String, timestamp=DateTime, extension=Interval
)
submitted_notebook = _table(
    "submitted_notebook", assignment_id=String, notebook_id=String, flagged=Boolean, late_submission_penalty=Float
)
_SCORES = dict.fromkeys(["auto_score", "manual_score", "extra_credit"], Float)
grade = _table("grade", notebook_id=String, cell_id=String, needs_manual_grade=Boolean, **_SCORES)
comment = _table("comment", notebook_id=String, cell_id=String, auto_comment=Text, manual_comment=Text)


def put(connection: Connection, table: Table, keys: str, rows: list[dict[str, Any]]) -> list[str]:
    """Adds or updates rows, which are told apart by the columns named in `keys`, and returns their ids."""
    if not rows:
        return []
    names, ids, new, changed = keys.split(), [], [], []
    query = table.select().where(*(table.c[name].in_({row[name] for row in rows}) for name in names))
    known = {tuple(row[name] for name in names): row for row in connection.execute(query).mappings()}
    for row in rows:
        old = known.get(tuple(row[name] for name in names))
        ids.append(old["id"] if old else row.get("id", uuid4().hex))
        if old is None:
            new.append({"id": ids[-1], **row})
        elif any(old[column] != value for column, value in row.items()):
            changed.append({"row": ids[-1], **row})
    if new:
        connection.execute(table.insert(), new)
    if changed:
        connection.execute(table.update().where(table.c.id == bound("row")), changed)
    return ids
