"""Lists a download, sorts it by student, and stores each attempt's files."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from autograder.course.errors import CourseError
from autograder.course.files import Files, looks_like_notebook
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.course.moments import course_zone, read_timestamp
from autograder.lms.collect import unmatched
from autograder.lms.collect.downloads import DAMAGE, MAX_SUBMISSION_MB, Download
from autograder.lms.collect.exchange import exchange_entries
from autograder.lms.collect.layouts import FILES
from autograder.lms.collect.sorting import Bundle, sort_entries
from autograder.lms.collect.tidying import Notebooks, tidy
from autograder.lms.collect.worksheet import Worksheet
from autograder.lms.collect.wrong_download import mistaken_for
from autograder.records.attempts import SECRET, TIMESTAMP
from autograder.records.facts import Attempt
from autograder.records.students import MATCHED, Roster, fold, is_usable_id

_ARCHIVES = (".rar", ".7z", ".zip")  # a zip stays closed if it shows no notebook


@dataclass
class Collected:
    attempts: list[tuple[unmatched.Work, Attempt]] = field(default_factory=list)
    origins: set[str] = field(default_factory=set)
    students: set[str] = field(default_factory=set)
    new: int = 0
    repeated: int = 0
    untimed: int = 0  # attempts of which the download says neither when they came nor whether they were late
    held: list[unmatched.Work] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count(self, attempt: Attempt, is_new: bool) -> None:
        self.students.add(attempt.student)
        self.new, self.repeated = self.new + is_new, self.repeated + (not is_new)
        self.untimed += attempt.time is None and attempt.late is None


def read_download(course: Course, assignment: str, path: Path | None, worksheet: Path | None) -> Collected:
    if path is not None and course.root.is_relative_to(path.resolve()):
        raise CourseError(tr("{path} holds the course itself.", path=path))
    download = Download()
    entries = exchange_entries(course, assignment, download) if path is None else download.entries(path)
    sheet = Worksheet(course, worksheet) if worksheet else None
    roster = Roster.of(course)
    bundles = sort_entries(entries, roster, course_zone(course))
    sources = {name: course.path("source", name).glob("*.ipynb") for name in course.assignments()}
    notebooks = {name: [file.name for file in files] for name, files in sources.items()}
    _refuse_mistakes(course, assignment, path, bundles, notebooks, roster)
    if sheet:  # only now, so that a refused download teaches the course nothing
        sheet.require_same_download(assignment, bundles)
        sheet.remember(assignment)
        roster = Roster.of(course)
        bundles = sort_entries(entries, roster, course_zone(course))
    outcome = Collected(notes=download.notes)
    for bundle in sorted(bundles, key=lambda each: each.label.time or datetime.min):
        if sheet and bundle.label.origin == "moodle":
            bundle.label = replace(bundle.label, time=sheet.times.get(bundle.label.key))
        try:
            _take(course, assignment, bundle, _read(assignment, bundle, notebooks, outcome), roster, outcome)
        except CourseError as error:
            outcome.notes.append(tr("{shown} was left out: {error}", shown=bundle.shown, error=error))
    return outcome


def _refuse_mistakes(
    course: Course, assignment: str, path: Path | None, bundles: list[Bundle], notebooks: Notebooks, roster: Roster
) -> None:
    source = path or tr("the exchange")
    if not bundles:
        message = tr("There is nothing to collect for {assignment} in {source}.")
        raise CourseError(message.format(assignment=assignment, source=source))
    if not roster.students and any(bundle.label.origin != "exchange" for bundle in bundles):
        raise CourseError(tr("The roster is empty, so no file can be matched. Run `softmax-course roster FILE` first."))
    if other := mistaken_for(course, assignment, bundles, notebooks):
        message = tr("Most notebooks in {source} belong to {other}, not {assignment}. Nothing was collected.")
        raise CourseError(message.format(source=source, other=other, assignment=assignment))


def _read(assignment: str, bundle: Bundle, notebooks: Notebooks, outcome: Collected) -> Files:
    def leave_out(parts: tuple[str, ...], why: object) -> None:
        outcome.notes.append(tr("{name} was left out: {why}", name="/".join(parts[1:]), why=why))

    for _, entry in bundle.entries:
        if entry.problem:
            leave_out(entry.parts, entry.problem)
    entries = tidy([each for each in bundle.entries if not each[1].problem], assignment, notebooks)
    files, room = {}, MAX_SUBMISSION_MB * 2**20
    for name, entry in sorted(entries.items(), key=lambda each: (not looks_like_notebook(each[0]), each[1].size)):
        try:
            if entry.size > room:
                raise ValueError(tr("one attempt may hold {size} MB", size=MAX_SUBMISSION_MB))
            room -= entry.size
            files[name] = entry.read()
        except DAMAGE as error:
            leave_out(entry.parts, error)
    stamp = entries.get(TIMESTAMP)
    # A copy of some `submitted/` keeps its times. Inside a student's own zip, the file would be their word only.
    if bundle.label.origin == FILES and stamp and not any(part.lower().endswith(".zip") for part in stamp.parts[1:]):
        bundle.label = replace(bundle.label, time=read_timestamp(files.get(TIMESTAMP, b"")))
    return files


def _take(course: Course, assignment: str, bundle: Bundle, files: Files, roster: Roster, outcome: Collected) -> None:
    label, secret = bundle.label, files.pop(SECRET, b"")[:256].decode(errors="replace")
    files.pop(TIMESTAMP, None)
    if not files:
        raise CourseError(tr("it holds no file that can be read"))
    work = unmatched.Work.describe(bundle.shown, label, files, secret)
    student = roster.by_alias(MATCHED, work.code) or bundle.student
    if student is None and label.origin == "exchange" and not roster.was_imported and is_usable_id(label.key):
        student = label.key  # a plain nbgrader course, whose logins are its roster
    outcome.origins.add(label.origin)
    if student is None:
        outcome.held += [work] if unmatched.hold(course, assignment, work, files) else []
        return
    ruling = roster.matches.get((MATCHED, work.code)) or roster.matches.get((label.origin, fold(label.key)))
    attempt = work.store(course, assignment, student, files)
    outcome.attempts.append((work, replace(attempt, match=ruling.id if ruling and ruling.student == student else 0)))
    if not any(map(looks_like_notebook, files)) and any(name.lower().endswith(_ARCHIVES) for name in files):
        note = tr(
            "{shown} shows no notebook. If one is inside a RAR or 7z archive, unpack it into a folder named "
            "{student}, and collect that folder."
        )
        outcome.notes.append(note.format(shown=bundle.shown, student=student))
