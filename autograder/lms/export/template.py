"""Fills grades into the instructor's own export from Canvas, Moodle or Blackboard, which then takes it back."""

import re
from pathlib import Path

from autograder.course.errors import CourseError
from autograder.course.files import Readable
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.lms.export.plain import Shown, defused, write_csv
from autograder.lms.roster.importing import template_path
from autograder.lms.roster.people import identify_all, read_people
from autograder.lms.roster.sheets import Sheet, read_sheets
from autograder.records.standing import Standing
from autograder.records.students import Roster, letters

_DECORATION = re.compile(r"\s*(?:[(（](?:\d+|Real|实数|真实)[)）]|(?:\[[^]]*\])?\s*\|\s*\d+)\s*$")
_FILLER = re.compile(r"\b(?:assignment|homework|hw|lab|ps)\d*\b|\b\d+\b|第.{1,3}次|作业|实验", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_NOT_POINTS = re.compile(r"\[.*\b(?:Percentage|Letter|Text|Complete/Incomplete)\]")
_EXCUSED = ("EX", "N/A")
Standings = dict[str, dict[str, Standing]]  # by assignment, then by student


def fill_template(
    course: Course, system: str, by_assignment: Standings, shown: Shown, template: Readable | None, column: str
) -> tuple[bytes, list[str]]:
    """The file, and what to know before it is uploaded."""
    path = template or _remembered(course, system, list(by_assignment))
    sheet = read_sheets(path)[0]
    if sheet.system not in (system, "") or (system == "canvas" and not sheet.system):
        raise CourseError(tr("{path} does not look like {title}'s export.", path=path, title=system.title()))
    if len(by_assignment) > 1 and (column or "participant" in sheet.columns):
        message = tr("This fills one column, so name one assignment: {names}.")
        raise CourseError(message.format(names=", ".join(by_assignment)))
    form = _Form(course, sheet, system)
    for assignment, students in by_assignment.items():
        form.fill(assignment, students, shown, column)
    return form.finish(), form.notes


def _remembered(course: Course, system: str, assignments: list[str]) -> Path:
    places = [template_path(course, system, name) for name in assignments] + [template_path(course, system)]
    if found := next((path for path in places if path.exists()), None):
        return found
    message = tr("Download the gradebook or grading worksheet from {system}, to be filled in.", system=system.title())
    raise CourseError(message, tr("Give it with --template FILE."))


class _Form:
    def __init__(self, course: Course, sheet: Sheet, system: str) -> None:
        self.sheet, self.system = sheet, system
        self.notes: list[str] = []
        people = list(read_people(sheet))
        self.people = list(zip(people, identify_all(Roster.of(course), people), strict=True))
        self.is_worksheet = "participant" in sheet.columns
        self.ours: list[int] = []
        # Canvas's row of maxima comes before the first student, under a title that is localized.
        top = [row for line, row in sheet.rows[:3] if system == "canvas" and not sheet.cell(row, "bare_id")]
        self.maxima = next((row for row in top if row[0].strip()), [])
        numbers = (cell.strip() for _, row in sheet.rows for cell in row)
        self.decimal_comma = sheet.delimiter != "," and any(re.fullmatch(r"\d+,\d\d?", cell) for cell in numbers)

    def fill(self, assignment: str, students: dict[str, Standing], shown: Shown, column: str) -> None:
        max_score = next(iter(students.values())).history.terms.max_score
        place = self._column(assignment, column, max_score)
        if place in self.ours:
            raise self._which_column(assignment, [place])
        self.ours.append(place)
        scores = {who: score for who, standing in students.items() if (score := shown.score(standing)) is not None}
        count, scales, capped = 0, set(), list[str]()
        for person, who in self.people:
            if self.system == "canvas" and who in students and students[who].history.is_excused:
                person.row[place], count = _EXCUSED[0], count + 1
            elif who in scores and person.row[place].strip().upper() not in _EXCUSED:
                maximum = self._maximum(person.row, place) or max_score
                score = scores[who] * maximum / max_score if max_score else scores[who]
                if self.is_worksheet and score > maximum:  # Moodle would skip the row
                    score, capped = maximum, [*capped, who]
                person.row[place] = self._number(score)
                count += 1
                scales.add(maximum)
        heading, left = self.sheet.header[place], len(self.people) - count
        message = tr("{assignment}: {count} grades are in “{heading}”, and {left} rows are as they were.")
        self.notes.append(message.format(assignment=assignment, count=count, heading=heading, left=left))
        for maximum in sorted(scales - {max_score}):
            message = tr("  Scores out of {max_score:g} were scaled to the column's {maximum:g}.")
            self.notes.append(message.format(max_score=max_score, maximum=maximum))
        if names := ", ".join(capped):
            self.notes.append(tr("  Capped at the maximum: {names}.", names=names))
        if names := ", ".join(sorted(scores.keys() - {who for _, who in self.people})):
            self.notes.append(tr("  Graded, but not found in the file: {names}.", names=names))

    def _number(self, value: float) -> str:
        text = f"{value:.2f}"
        return text.replace(".", ",") if self.decimal_comma else text

    def _column(self, assignment: str, asked: str, max_score: float) -> int:
        header = self.sheet.header
        graded = [place for place, heading in enumerate(header) if _DECORATION.search(heading)]
        titles = [_DECORATION.sub("", heading) for heading in header]
        if asked:
            found = [
                place for place, title in enumerate(titles) if letters(asked) in map(letters, (title, header[place]))
            ]
        elif self.is_worksheet:
            found = [self.sheet.columns["grade"]] if "grade" in self.sheet.columns else []
        else:
            wanted = letters(assignment)
            near = [place for place in graded if wanted in letters(titles[place])]
            found = [place for place, title in enumerate(titles) if letters(title) == wanted]
            found = found or [place for place in near if letters(_FILLER.sub("", titles[place])) == wanted]
            if not found and not near:
                return self._add_column(assignment, max_score)
        if len(found) != 1:
            raise self._which_column(assignment, found or graded or list(range(len(header))))
        return found[0]

    def _which_column(self, assignment: str, places: list[int]) -> CourseError:
        listed = "; ".join(self.sheet.header[place] for place in places)
        message = tr("Which column is {name}'s? Name one of: {listed}", name=assignment, listed=listed)
        return CourseError(message, tr("Run `export {name} --column HEADING`.", name=assignment))

    def _add_column(self, assignment: str, max_score: float) -> int:
        place = len(self.sheet.header)
        self.sheet.header.append(assignment)
        for _, row in self.sheet.rows:
            row.insert(place, self._number(max_score) if row is self.maxima else "")
        message = tr("No column is named for {name}, so one was added. To fill another, name it.")
        self.notes.append(message.format(name=assignment))
        return place

    def _maximum(self, row: list[str], place: int) -> float:
        """0 if the file states none."""
        if self.is_worksheet:
            stated = self.sheet.cell(row, "maximum")
        elif self.maxima:
            stated = self.maxima[place]
        else:
            stated = "".join(re.findall(r"\[([^]]*)\]\s*\|", self.sheet.header[place]))
        number = _NUMBER.search(re.sub(r"\.(?=\d{3},)|,(?=\d{3}\b)", "", stated).replace(",", "."))
        heading = self.sheet.header[place]
        if (stated.strip() and not number) or _NOT_POINTS.search(heading):
            message = tr("“{heading}” does not take points. Set it to a score in the LMS, and download the file again.")
            raise CourseError(message.format(heading=heading))
        return float(number[0]) if number else 0.0

    def finish(self) -> bytes:
        """Other grade columns are dropped, so that an upload cannot undo what changed in them since the download."""
        sheet = self.sheet
        first_grade = next((place for place, heading in enumerate(sheet.header) if _DECORATION.search(heading)), None)
        if self.system == "canvas" and "section" in sheet.columns:
            first_grade = sheet.columns["section"] + 1
        kept = range(len(sheet.header) if self.is_worksheet or first_grade is None else first_grade)
        places = sorted({*kept, *self.ours, *sheet.columns.values()})
        names = {sheet.columns.get(each) for each in ("name", "first_name", "last_name")}
        rows = [[defused(row[at]) if at in names else row[at] for at in places] for _, row in sheet.rows]
        table = write_csv([[sheet.header[place] for place in places], *rows], sheet.delimiter)
        return table.encode(sheet.encoding)
