"""Adds and updates students from a class list. A doubtful row is left out and named, never guessed at."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection, insert, update

from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.lms.roster.people import Person, aliases_of, identify_all
from autograder.records import nbgrader_tables as t
from autograder.records.students import LISTED, Roster, Student, fold, is_usable_id, letters, likeness, store_aliases

Lookalikes = Literal["ask", "same", "different"]


@dataclass
class Imported:
    added: list[Student] = field(default_factory=list)
    updated: list[Student] = field(default_factory=list)
    unchanged: int = 0
    absent: list[Student] = field(default_factory=list)  # enrolled earlier, and not in this file
    left_out: list[str] = field(default_factory=list)


class _Doubt(Exception):
    pass


def enrol(connection: Connection, people: list[Person], lookalikes: Lookalikes) -> Imported:
    roster = Roster(connection)
    matcher, outcome = _Matcher(roster, people, lookalikes), Imported()
    for person, known in zip(people, identify_all(roster, people), strict=True):
        try:
            matcher.place(person, known)
        except _Doubt as doubt:
            outcome.left_out.append(tr("Row {line}: {doubt}", line=person.line, doubt=doubt))
    _store(connection, roster, matcher.placed, outcome)
    return outcome


def template_path(course: Course, system: str, assignment: str = "") -> Path:
    """Our copy of the LMS's own export, which `export` fills in."""
    return course.state / "templates" / assignment / f"{system}.sheet"


def remember_template(course: Course, path: Path, system: str, assignment: str = "") -> None:
    write_atomically(template_path(course, system, assignment), path.read_bytes())


class _Matcher:
    def __init__(self, roster: Roster, people: list[Person], lookalikes: Lookalikes) -> None:
        self.roster, self.lookalikes = roster, lookalikes
        self.placed: dict[str, Person] = {}
        self._listed_by_id = {roster.by_id(person.own_id) for person in people}
        self._has_school_ids = any(person.student.id for person in people)
        self._new: dict[str, str] = {}  # this file's new ids, by their likeness

    def place(self, person: Person, known: str | None) -> None:
        student = self._choose(person, known)
        earlier = self.placed.setdefault(student, person)
        if letters(earlier.student.name) != letters(person.student.name) and person.student.name:
            message = tr("“{person}” has the same id as “{earlier}” in row {line}.")
            raise _Doubt(message.format(person=person, earlier=earlier, line=earlier.line))

    def _choose(self, person: Person, known: str | None) -> str:
        if exact := self.roster.by_id(person.own_id):
            return exact
        known = None if known in self._listed_by_id else known
        if known and not person.student.id:
            return known
        self._check_id(person)
        like = self._new.get(likeness(person.own_id))
        if like and fold(like) == fold(person.own_id):
            return like
        namesake = None if person.student.id else self.roster.any_named(person.name_words)
        namesake = None if namesake in self._listed_by_id else namesake
        if twin := like or self.roster.any_like(person.own_id) or known or namesake:
            return self._ask(person, twin)
        self._new[likeness(person.own_id)] = person.own_id
        return person.own_id

    def _ask(self, person: Person, twin: str) -> str:
        if self.lookalikes == "ask":
            other = self.roster.students.get(twin) or self.placed[twin]
            message = tr("“{person}” is likely a duplicate of “{other}”. Add --lookalikes same or different.")
            raise _Doubt(message.format(person=person, other=other))
        if self.lookalikes == "different":
            self._check_id(person)
        return twin if self.lookalikes == "same" else person.own_id

    def _check_id(self, person: Person) -> None:
        only_email = not person.student.id and person.own_id == person.student.email
        if not person.own_id or (only_email and self._has_school_ids):
            raise _Doubt(tr("“{person}” has no id.", person=person))
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+|\d[.,]\d+E\d+", person.own_id, re.IGNORECASE):
            message = tr("a spreadsheet rounded the id to {own_id}. Use the original file, or a column of text.")
            raise _Doubt(message.format(own_id=person.own_id))
        if not is_usable_id(person.own_id):
            message = tr("“{own_id}” is not an id: it may hold only letters, digits and . _ - + @")
            raise _Doubt(message.format(own_id=person.own_id[:60]))


def _store(connection: Connection, roster: Roster, placed: dict[str, Person], outcome: Imported) -> None:
    aliases: dict[tuple[str, str], str] = {}
    for student_id, person in placed.items():
        aliases |= aliases_of(person, student_id) | {(LISTED, student_id): student_id}
        old = roster.students.get(student_id)
        new = _merge(old or Student(student_id), person.student)
        if old is None:
            outcome.added.append(new)
        elif new != old:
            outcome.updated.append(new)
            connection.execute(update(t.student).filter_by(id=student_id).values(_columns(new)))
        else:
            outcome.unchanged += 1
    if outcome.added:
        connection.execute(insert(t.student), [_columns(student) for student in outcome.added])
    store_aliases(connection, aliases)
    outcome.absent = [student for student in roster.students.values() if student.id not in placed]


def _merge(old: Student, listed: Student) -> Student:
    """An empty cell erases nothing, and the same name split another way is no change."""
    named = old if old.spellings() & listed.spellings() or not listed.name else listed
    return Student(old.id, named.last_name, named.first_name, listed.email or old.email)


def _columns(student: Student) -> dict[str, str | None]:
    return {column: value[:128] or None for column, value in student._asdict().items()}
