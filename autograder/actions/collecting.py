"""Records the attempts in a download, and those that staff match to a student by hand."""

import secrets
from pathlib import Path

from msgspec.structs import replace

from autograder.actions.editing import Edit, editing
from autograder.course.folder import Course
from autograder.course.language import as_text, tr
from autograder.lms.collect import unmatched
from autograder.lms.collect.intake import Collected, read_download
from autograder.records import nbgrader_tables as t
from autograder.records.attempts import attempt_files, next_number
from autograder.records.facts import Attempt, Match, Timing, Undo
from autograder.records.ledger import Record


def collect(course: Course, actor: str, name: str, path: Path | None, worksheet: Path | None = None) -> Collected:
    """From a zip, a folder or one notebook; from nbgrader's exchange if there is no path."""
    found = read_download(course, name, path, worksheet)
    with editing(course, actor) as edit:
        students = [{"id": who} for who in {attempt.student for _, attempt in found.attempts}]
        t.put(edit.connection, t.student, "id", students)  # a plain nbgrader course's logins are its roster
        record = edit.open(name)
        for work, attempt in found.attempts:
            if _has_stale_time(record, attempt):
                why = tr(
                    "the work has changed but its time in the worksheet has not. "
                    "Download the zip and the worksheet again, and collect them together."
                )
                found.notes.append(tr("{shown} was left out: {error}", shown=work.shown, error=why))
            else:
                found.count(attempt, is_new=_record(edit, record, attempt))
    unmatched.let_go(course, name, [work for work, _ in found.attempts])
    return found


def _record(edit: Edit, record: Record, new: Attempt) -> bool:
    """Says whether it is new."""
    history = record.standing(new.student).history
    undone = (each for each in record.facts.get(new.student, ()) if isinstance(each, Attempt) and not each.match)
    for old in (*history.attempts, *undone):
        time = history.time_of(old)
        is_same = (old.files, old.origin, old.serial, old.late) == (new.files, new.origin, new.serial, new.late)
        if is_same and (None in (old.time, new.time) or new.time == old.time):
            if new.time and time is None:
                edit.add(Timing((old.number,), new.time).about(new.assignment, new.student))
            return False
    edit.add(replace(new, number=next_number(record, new.student), secret=new.secret or secrets.token_hex(64)))
    return True


def _has_stale_time(record: Record, new: Attempt) -> bool:
    """With an old worksheet, a late resubmission would be on time; with an old zip, old work would seem new."""
    history = record.standing(new.student).history
    known = {each.files for each in history.attempts if each.origin == "moodle" and history.time_of(each) == new.time}
    return new.origin == "moodle" and bool(new.time and known) and new.files not in known


def match(course: Course, actor: str, name: str, work: unmatched.Work, student: str) -> int:
    """Other work from the same LMS account goes with it, now and in later downloads. With no student, it is ignored."""
    origin, account = work.account if student else (work.label.origin, "")
    held = [each for each in unmatched.waiting(course, name) if each.account == work.account]
    works = (held if account else [work]) if student else []
    attempts = [each.store(course, name, student, unmatched.held_files(course, name, each)) for each in works]
    with editing(course, actor) as edit:
        record = edit.open(name, [student] if student else [])
        number = edit.add(Match(work.code, as_text(work.shown), origin, account).about(name, student))
        for attempt in attempts:
            _record(edit, record, replace(attempt, match=number))
        if not student:
            unmatched.set_aside(course, name, work.code)
    unmatched.let_go(course, name, works)
    return number


def reverse_match(edit: Edit, ruling: Match) -> None:
    """All the work that it gave to the student waits in `unmatched/` again."""
    course = edit.transaction.course
    if not ruling.student:
        unmatched.set_aside(course, ruling.assignment, ruling.code, back=True)
    for name, survey in edit.surveys.items():
        for attempt in survey.record.standing(ruling.student).history.attempts:
            if attempt.match == ruling.id:
                if attempt.shown:  # one that staff mended by hand came from no download
                    files = attempt_files(course, attempt)
                    unmatched.hold(course, name, unmatched.Work.of(attempt, files), files)
                edit.add(Undo(attempt.id).about(name, ruling.student))
