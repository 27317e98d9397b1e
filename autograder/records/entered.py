"""What stands in nbgrader's tables, and what we last left there. A difference is something that a person entered."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, Table, func, select

from autograder.course.folder import Course
from autograder.records import nbgrader_tables as t
from autograder.records import schema
from autograder.records.facts import INHERITED, Cell, Mark, Release, Result, Role
from autograder.records.standing import Standing
from autograder.records.weighing import Weighed

REWRITE = "?"  # the digest of no standing
_ROLES: dict[str, Role] = {"GradeCell": "test", "SolutionCell": "answer", "TaskCell": "task"}


class Given(NamedTuple):
    score: float | None = None
    extra_credit: float | None = None
    comment: str = ""


class Entered(Struct, omit_defaults=True):
    """One submission."""

    timestamp: datetime | None = None
    extension: timedelta | None = None
    automatic: dict[str, tuple[int, float]] = {}  # how many automatic scores each notebook has, and their sum
    penalties: dict[str, float] = {}
    marks: dict[str, Given] = {}  # by place


class Mirrored(Struct, omit_defaults=True):
    entered: Entered | None = None
    result: int = 0  # the result and the attempt that nbgrader's tables show
    marked: int = 0
    shown: str = ""  # a digest of the standing that they were written from
    is_laid_out: bool = True  # the folders follow that standing too
    placed: int = 0  # the attempt in `submitted/`,
    stamp: str = ""  # and that folder as we last saw it
    executed: int = 0  # the result in `autograded/`
    has_feedback: bool = False  # of our making


def to_mirror(standing: Standing) -> tuple[Weighed | None, Weighed | None]:
    """The attempts for nbgrader's tables and for `submitted/`. Formgrader can mark only the one that it is shown."""
    first = next(iter([each for each, _ in standing.to_mark] or standing.contenders), standing.counting)
    marked = first if first and first.result else None
    return marked, standing.counting if standing.counting and not standing.counting.result else marked


def digest_of(standing: Standing) -> str:
    """Of all that nbgrader's tables and the folders show."""
    history, parts = standing.history, list[Any]()
    for each in filter(None, (*to_mirror(standing), standing.scored)):
        marks = [(line.mark and line.mark.id, line.needs_marking) for line in each.lines if line.mark or line.lapsed]
        parts += [each.attempt.number, each.time, each.result and each.result.id, each.penalties, marks]
    release = history.terms.release
    version = release and (INHERITED if release.keeps_inherited else release.version)
    parts += [standing.status, standing.reasons, history.deadline, history.terms.due, history.terms.maxima, version]
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:16] if standing.attempts else ""


def read_mirrored(connection: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Mirrored]:
    query = schema.mirrored.select().filter_by(assignment=assignment)
    query = query if students is None else query.where(schema.mirrored.c.student.in_(students))
    return {row.student: msgspec.json.decode(row.body, type=Mirrored) for row in connection.execute(query)}


def store_mirrored(connection: Connection, assignment: str, states: dict[str, Mirrored]) -> None:
    table = schema.mirrored
    if states:
        connection.execute(table.delete().filter_by(assignment=assignment).where(table.c.student.in_(states)))
        bodies = ({"student": who, "body": msgspec.json.encode(state).decode()} for who, state in states.items())
        connection.execute(table.insert().values(assignment=assignment), list(bodies))


def submission_rows(
    assignment: str, students: Collection[str] | None, *columns: Any, cells: Table | None = None
) -> Select:
    """Selects the student, the notebook's name and these columns; with `cells`, from its row for each cell."""
    notebooks = t.submitted_notebook
    source = t.submission.join(t.assignment, t.assignment.c.id == t.submission.c.assignment_id)
    source = source.join(notebooks, notebooks.c.assignment_id == t.submission.c.id)
    source = source.join(t.notebook, t.notebook.c.id == notebooks.c.notebook_id)
    if cells is not None:
        source = source.join(cells, cells.c.notebook_id == notebooks.c.id)
        source = source.join(t.base_cell, t.base_cell.c.id == cells.c.cell_id)
        columns = (t.base_cell.c.name, *columns)
    query = select(t.submission.c.student_id, t.notebook.c.name, *columns).select_from(source)
    query = query.where(t.assignment.c.name == assignment)
    return query if students is None else query.where(t.submission.c.student_id.in_(students))


def read_entered(connection: Connection, assignment: str, students: Collection[str] | None) -> dict[str, Entered]:
    found: dict[str, Entered] = {}
    grade, notebooks = t.grade.c, t.submitted_notebook.c
    sums = (func.count(grade.auto_score), func.coalesce(func.sum(grade.auto_score), 0.0))
    automatic = (select(each).where(grade.notebook_id == notebooks.id).scalar_subquery() for each in sums)
    columns = t.submission.c.timestamp, t.submission.c.extension, notebooks.late_submission_penalty, *automatic
    for who, name, time, extension, penalty, count, total in connection.execute(
        submission_rows(assignment, students, *columns)
    ):
        entered = found.setdefault(who, Entered(time, extension))
        entered.automatic[name] = count, round(total, 6)
        entered.penalties |= {} if penalty is None else {name: penalty}
    marked = submission_rows(assignment, students, grade.manual_score, grade.extra_credit, cells=t.grade)
    is_marked = grade.manual_score.is_not(None) | grade.extra_credit.is_not(None)
    for who, name, cell, score, extra in connection.execute(marked.where(is_marked)):
        found.setdefault(who, Entered()).marks[f"{name}/{cell}"] = Given(score, extra)
    commented = submission_rows(assignment, students, t.comment.c.manual_comment, cells=t.comment)
    for who, name, cell, comment in connection.execute(commented.where(t.comment.c.manual_comment != "")):
        marks = found.setdefault(who, Entered()).marks
        marks[f"{name}/{cell}"] = Given(*marks.get(f"{name}/{cell}", Given())[:2], comment)
    return found


def marks_entered(before: Entered, after: Entered, result: Result, cells: Collection[Cell]) -> Iterator[Mark]:
    """They judge the result that the tables showed, whichever attempt counts by now."""
    for cell in cells if before.marks != after.marks else ():
        given, score = after.marks.get(cell.place, Given()), result.scores.get(cell.place)
        if score and given != before.marks.get(cell.place, Given()):
            yield Mark(cell.place, score.work, cell.points, *given, score.automatic).about(
                result.assignment, result.student
            )


def read_cell_rows(connection: Connection, assignment: str) -> list[Any]:
    cell, source = t.base_cell.c, t.source_cell.c
    joined = t.base_cell.join(t.notebook, t.notebook.c.id == cell.notebook_id)
    joined = joined.join(t.assignment, t.assignment.c.id == t.notebook.c.assignment_id)
    joined = joined.outerjoin(t.source_cell, (source.notebook_id == cell.notebook_id) & (source.name == cell.name))
    joined = joined.outerjoin(t.grade_cell, t.grade_cell.c.id == cell.id)
    joined = joined.outerjoin(t.task_cell, t.task_cell.c.id == cell.id)
    place, most = t.notebook.c.name + "/" + cell.name, func.coalesce(t.grade_cell.c.max_score, t.task_cell.c.max_score)
    query = select(place.label("place"), cell.id, cell.notebook_id, cell.type, most.label("most"), source.checksum)
    return list(connection.execute(query.select_from(joined).where(t.assignment.c.name == assignment)))


def read_cells(connection: Connection, assignment: str) -> list[Cell]:
    """As nbgrader's tables have them, where a written question is two rows."""
    by_place = defaultdict(list)
    for row in read_cell_rows(connection, assignment):
        by_place[row.place].append(row)
    cells = []
    for place, rows in sorted(by_place.items()):
        roles = {_ROLES[row.type] for row in rows}
        role: Role = "task" if "task" in roles else "question" if len(roles) > 1 else roles.pop()
        cells.append(Cell(place, role, max(row.most or 0.0 for row in rows), rows[0].checksum or ""))
    return cells


def are_same_cells(ones: Collection[Cell], others: Collection[Cell]) -> bool:
    first, second = ({(cell.place, cell.role, cell.points, cell.checksum) for cell in each} for each in (ones, others))
    return first == second


def inherited_release(course: Course, assignment: str, cells: list[Cell]) -> Release:
    """In the order and with the prompts of the notebooks in `release/`, where those are there."""
    prompts: dict[str, str] = {}
    for path in sorted(course.path("release", assignment).glob("*.ipynb")):
        with suppress(ValueError, KeyError):
            prompts |= prompts_in(path.stem, json.loads(path.read_bytes())["cells"])
    order = {place: number for number, place in enumerate(prompts)}
    cells = [msgspec.structs.replace(cell, prompt=prompts.get(cell.place, "")) for cell in cells]
    return Release(INHERITED, tuple(sorted(cells, key=lambda cell: order.get(cell.place, 0))), assignment=assignment)


def prompts_in(notebook: str, cells: list[dict[str, Any]]) -> dict[str, str]:
    """By place, the Markdown that asks for each written answer or task, as students saw it."""
    prompts, asked = {}, ""
    for cell in cells:
        marking = cell["metadata"].get("nbgrader", {})
        text = "" if cell["cell_type"] == "code" or marking.get("solution") else "".join(cell["source"])
        is_question = marking.get("solution") and marking.get("grade")
        prompts[f"{notebook}/{marking.get('grade_id')}"] = text if marking.get("task") else asked if is_question else ""
        asked = text
    return prompts
