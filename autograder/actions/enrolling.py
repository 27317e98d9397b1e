"""The class list, and each student's link."""

import re
from collections.abc import Collection
from pathlib import Path

from autograder.actions.editing import editing
from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.lms.roster.importing import Imported, Lookalikes, enrol, remember_template
from autograder.lms.roster.people import read_people
from autograder.lms.roster.sheets import read_sheets
from autograder.records.facts import Note
from autograder.records.links import BASE_FILE, paths_of, read_base
from autograder.records.reasons import because
from autograder.records.schema import link

STAFF_SECRET = "staff-secret"


def import_roster(course: Course, actor: str, path: Path, id_heading: str, lookalikes: Lookalikes) -> Imported:
    sheets = read_sheets(path, id_heading)
    if not (people := [person for sheet in sheets for person in read_people(sheet)]):
        raise CourseError(tr("{path} lists no students.", path=path))
    with editing(course, actor) as edit:
        done = enrol(edit.connection, people, lookalikes)
        if done.added or done.updated:
            edit.add(Note(because("roster", added=len(done.added), updated=len(done.updated))))
    if sheets[0].system and (done.added or done.updated or done.unchanged):
        remember_template(course, path, sheets[0].system)
    return done


def student_links(
    course: Course, actor: str, only: Collection[str] | None = None, replace: bool = False, usual_base: str = ""
) -> dict[str, str]:
    with editing(course, actor) as edit:
        if replace:
            edit.connection.execute(link.delete() if only is None else link.delete().where(link.c.student.in_(only)))
        paths = paths_of(course, edit.connection, only)
        for student in paths if replace else ():
            edit.add(Note(because("link"), student=student))
    return {student: read_base(course, usual_base) + path for student, path in paths.items()}


def set_base(course: Course, actor: str, base: str) -> None:
    base = base.strip().rstrip("/")
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?", base, re.IGNORECASE):
        message = tr("“{base}” is not a server's address. Write it like https://course.example.edu, with no path.")
        raise CourseError(message.format(base=base))
    with editing(course, actor) as edit:
        edit.add(Note(because("address", url=base)))
        write_atomically(course.state / BASE_FILE, base.encode())


def staff_secret(course: Course, actor: str, renew: bool = False) -> str:
    with editing(course, actor) as edit:
        if renew:
            edit.add(Note(because("secret")))
        return course.key(STAFF_SECRET, renew=renew)
