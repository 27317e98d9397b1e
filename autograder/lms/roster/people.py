"""The person that a row of a sheet describes, and which student that is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.lms.roster.sheets import Sheet
from autograder.records.students import Roster, Student, fold, letters

_TEST_STUDENT = {"teststudent", "测试学生"}
_FOOTERS = {"total", "totals", "sum", "average", "合计", "总计", "平均", "平均分"}


@dataclass
class Person:
    line: int
    row: list[str]
    student: Student  # its id is the school's, and empty if the row gives none
    aliases: dict[str, str]  # by kind

    @property
    def own_id(self) -> str:
        """The id under which to enrol them."""
        return self.student.id or self.aliases.get("username") or self.aliases.get("canvas") or self.student.email

    @property
    def name_words(self) -> str:
        return f"{self.student.first_name} {self.student.last_name}"

    def __str__(self) -> str:
        return f"{self.own_id} {self.student.name}".strip()


def read_people(sheet: Sheet) -> Iterator[Person]:
    is_canvas = sheet.system == "canvas"
    for line, row in sheet.rows:
        aliases = {
            "username": _clean_id(sheet.cell(row, "username")),
            "canvas": _clean_id(sheet.cell(row, "bare_id")) if is_canvas else "",
            "moodle": re.sub(r"\D", "", sheet.cell(row, "participant")),
        }
        school_id = _clean_id(sheet.cell(row, "id" if is_canvas or "id" in sheet.columns else "bare_id"))
        email = sheet.cell(row, "email")
        student = Student(school_id, *_names(sheet, row), email if "@" in email else "")
        person = Person(line, row, student, {kind: value for kind, value in aliases.items() if value})
        is_footer = letters(str(person)) in _FOOTERS or letters(school_id) in _FOOTERS
        # Canvas adds a row of maxima, which has no id at all, and a student for trying things out.
        is_test_student = not school_id and bool(student.spellings() & _TEST_STUDENT)
        is_canvas_extra = is_canvas and (is_test_student or not person.own_id)
        if (str(person) or person.aliases) and not is_footer and not is_canvas_extra:
            yield person


def _clean_id(text: str) -> str:
    """Without the marks that keep a spreadsheet from taking it for a number, or that show it did."""
    text = "".join(each for each in unicodedata.normalize("NFKC", text) if unicodedata.category(each) != "Cf").strip()
    text = re.sub(r"""^="(.*)"$|^['#]""", r"\1", text)
    return re.sub(r"^(\d+)[.,]0$|^-$", r"\1", text)


def _names(sheet: Sheet, row: list[str]) -> tuple[str, str]:
    last, first, whole = (sheet.cell(row, field) for field in ("last_name", "first_name", "name"))
    if last or not whole:
        return last, first or whole
    if first:
        return whole.removeprefix(first).strip(), first
    if "," in whole:
        last, _, first = whole.partition(",")
        return last.strip(), first.strip()
    if re.fullmatch(r"[\u3400-\u9fff ]+", whole):  # two-character names are often padded to line up
        last, _, first = whole.partition(" ")
        return last, first.replace(" ", "")
    first, _, last = whole.rpartition(" ")
    return last, first


def by_other_ids(roster: Roster, person: Person) -> str | None:
    """The student who has one of this person's LMS ids, or their email."""
    found = (roster.by_alias(kind, value) for kind, value in person.aliases.items())
    return next(filter(None, found), None) or roster.by_email(person.student.email)


def identify(roster: Roster, person: Person) -> str | None:
    """A name is the last resort, and counts only if the row gives no school id and nothing contradicts it."""
    if found := roster.by_id(person.own_id) or by_other_ids(roster, person):
        return found
    named = None if person.student.id else roster.by_name(person.name_words)
    if named is None or any(roster.has_alias(named, kind) for kind in person.aliases.keys() - {"moodle"}):
        return None
    return None if person.student.email and roster.students[named].email else named


def identify_all(roster: Roster, people: list[Person]) -> list[str | None]:
    """Where two rows fit one student, only a row with that student's own id or alias keeps them."""
    found = [identify(roster, person) for person in people]
    claims = Counter(found)
    return [
        student if claims[student] == 1 else roster.by_id(person.own_id) or by_other_ids(roster, person)
        for person, student in zip(people, found, strict=True)
    ]


def aliases_of(person: Person, student: str) -> dict[tuple[str, str], str]:
    return {(kind, fold(value)): student for kind, value in person.aliases.items()}
