"""Zips the feedback pages, each under the name by which its student's LMS will take it back."""

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.course.language import some, tr
from autograder.course.packing import pack
from autograder.records.standing import Standing, Status
from autograder.records.students import Student
from autograder.records.terms import Terms


def feedback_zip(
    course: Course, terms: Terms, students: dict[str, Student], standings: dict[str, Standing], partial: bool
) -> tuple[bytes, list[str]]:
    """The zip, and what to know about it. Unreadable work is in: its page says why."""
    name = terms.assignment
    wanted = {Status.GRADED, Status.UNREADABLE, *([Status.AWAITING_MARKS] if partial else [])}
    ready = {who: each.history.attempts for who, each in standings.items() if each.status in wanted}
    if not ready:
        message = tr("No feedback for {name} is finished. Grade and mark it first, or ask for partial scores.")
        raise CourseError(message.format(name=name))
    prefixes = {who: next((each.prefix for each in reversed(ready[who]) if each.prefix), "") for who in ready}
    pages = {
        f"{prefix or who + '/'}{page.stem}-feedback.html": page.read_bytes()
        for who, prefix in prefixes.items()
        for page in sorted(course.path("feedback", name, who).glob("*.html"))
    }
    notes = [tr("Students with feedback in the zip: {count}.", count=len(ready))]
    if 0 < len(outside := [students[who] for who in ready if not prefixes[who]]) < len(ready):
        message = tr("Send these their page yourself, as their work did not come through the LMS: {names}.")
        notes.append(message.format(names=some(outside)))
    return pack(pages), notes
