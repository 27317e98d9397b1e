"""Grades as a table or as a file for an LMS, and feedback as a zip."""

from collections.abc import Sequence
from typing import NamedTuple

from autograder.actions.editing import Roll, roll
from autograder.actions.feedback import rewrite_feedback
from autograder.actions.viewing import cautions, started
from autograder.course.errors import CourseError
from autograder.course.files import Readable
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.lms.export.feedback import feedback_zip
from autograder.lms.export.plain import Shown, grade_rows, grades_csv, grades_workbook
from autograder.records.standing import Status

SYSTEMS = ("canvas", "moodle", "blackboard")


class Exported(NamedTuple):
    content: bytes
    rolls: list[Roll]
    warnings: list[str]  # to be read before the file is used
    notes: list[str]


def export(
    course: Course, kind: str, names: Sequence[str], shown: Shown, template: Readable | None = None, column: str = ""
) -> Exported:
    """`kind` is csv, xlsx, feedback or one of SYSTEMS. With no names, every assignment that has begun."""
    rolls, warnings = [roll(course, name) for name in names or started(course)], list[str]()
    if kind in ("csv", "xlsx"):
        rows = [row for each in rolls for row in grade_rows(each.students, each.standings, shown)]
        content = grades_workbook(rows) if kind == "xlsx" else grades_csv(rows).encode("utf-8-sig")
    elif not (rolls := [each for each in rolls if any(names or it.attempts for it in each.standings.values())]):
        raise CourseError(tr("Nothing has been handed in yet."))
    elif kind == "feedback":
        if len(rolls) > 1:
            listed = ", ".join(each.terms.assignment for each in rolls)
            raise CourseError(tr("Feedback goes back one assignment at a time: {names}.", names=listed))
        rewrite_feedback(course, rolls[0].terms.assignment)
        content, warnings = feedback_zip(course, *rolls[0], shown.partial)
    else:
        from autograder.lms.export.template import fill_template

        by_assignment = {each.terms.assignment: each.standings for each in rolls}
        content, warnings = fill_template(course, kind, by_assignment, shown, template, column)
    standings, notes = [standing for each in rolls for standing in each.standings.values()], []
    warnings += [caution for each in rolls for caution in cautions(course, each.terms)]
    if count := sum(each.is_pending for each in standings):
        warnings.append(tr("{count} still to be graded have no grade here. Export again after grading.", count=count))
    if any(each.needs_ruling for each in standings):
        notes.append(tr("Work that is unreadable or needs attention has no grade here."))
    if not shown.partial and any(each.status == Status.AWAITING_MARKS for each in standings):
        notes.append(tr("Work that awaits marks has no grade here, unless you ask for partial scores."))
    return Exported(content, rolls, warnings, notes)
