"""Moodle's grading worksheet, which alone says who each participant is and when they handed in."""

from datetime import datetime
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.course.moments import parse_moment
from autograder.lms.collect.sorting import Bundle
from autograder.lms.roster.importing import remember_template
from autograder.lms.roster.people import aliases_of, identify_all, read_people
from autograder.lms.roster.sheets import read_sheets
from autograder.records.ledger import transaction
from autograder.records.students import Roster, store_aliases


class Worksheet:
    def __init__(self, course: Course, path: Path) -> None:
        self.course, self.path = course, path
        sheet = read_sheets(path)[0]
        if "participant" not in sheet.columns:
            raise CourseError(tr("{path} is not a Moodle grading worksheet: it has no Identifier column.", path=path))
        self.people = [person for person in read_people(sheet) if "moodle" in person.aliases]
        self.has_times = "handed_in" in sheet.columns
        self.times: dict[str, datetime] = {}
        for person in self.people:
            if (written := sheet.cell(person.row, "handed_in")).strip("-"):
                try:
                    self.times[person.aliases["moodle"]] = parse_moment(course, written)
                except CourseError as error:
                    raise CourseError(f"{path}:{person.line}: {error}") from error

    def require_same_download(self, assignment: str, bundles: list[Bundle]) -> None:
        """Work to which the wrong worksheet gives no time would count as on time."""
        participants = {person.aliases["moodle"] for person in self.people}
        labels = [bundle.label for bundle in bundles if bundle.label.origin == "moodle"]
        listed = [label for label in labels if label.key in participants]
        if labels and not listed:
            message = tr(
                "{path} lists none of the zip's participants, so nothing was collected. Download the worksheet "
                "of {assignment}. For group work, leave out --worksheet."
            )
            raise CourseError(message.format(path=self.path, assignment=assignment))
        untimed = [label.name for label in listed if label.key not in self.times]
        if self.has_times and untimed:
            message = tr(
                "{path} is older than the zip: it shows no submission by {untimed}. Nothing was collected. "
                "Download the zip and the worksheet again."
            )
            raise CourseError(message.format(path=self.path, untimed=untimed[0]))

    def remember(self, assignment: str) -> None:
        """Who the participants are, and the file itself for `export` to fill in."""
        with transaction(self.course, writes=True) as opened:
            known = zip(self.people, identify_all(Roster(opened.connection), self.people), strict=True)
            store_aliases(opened.connection, {key: who for it, who in known if who for key in aliases_of(it, who)})
        remember_template(self.course, self.path, "moodle", assignment)
