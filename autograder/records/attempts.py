"""The files of attempts: one zip for each distinct set, on the disk before any fact speaks of it."""

import json
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.course.errors import CourseError
from autograder.course.files import Files, digest, looks_like_notebook, sync_folders, write_atomically
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.course.packing import is_plain_path, pack, unpack
from autograder.records.facts import Attempt, Result
from autograder.records.ledger import Record

TIMESTAMP, SECRET = RECEIPT_FILES = "timestamp.txt", "submission_secret.txt"  # nbgrader's, from hand-in to feedback


def store_files(course: Course, assignment: str, student: str, files: Files, **details: Any) -> Attempt:
    """Returns an attempt that has no number yet, and is no fact until it is recorded."""
    if not student or student in (".", "..") or set(student) & set("/\\\0"):
        raise CourseError(tr("“{student}” cannot be a student's id.", student=student))
    for name in files:
        if not is_plain_path(name) or any(str(parent) in files for parent in PurePosixPath(name).parents):
            raise CourseError(tr("“{name}” cannot be a file's name.", name=name))
    attempt = Attempt(0, digest(files), content_of(files), assignment=assignment, student=student, **details)
    if not (path := archive(course, attempt)).exists():
        made = [folder for folder in path.parents[:3] if not folder.exists()]
        write_atomically(path, pack(files), durable=True)
        sync_folders(path.parent, *(folder.parent for folder in made))
    return attempt


def next_number(record: Record, student: str) -> int:
    return 1 + max((each.number for each in record.facts.get(student, ()) if isinstance(each, Attempt)), default=0)


def archive(course: Course, of: Attempt | Result, ending: str = "") -> Path:
    return course.state / "attempts" / of.assignment / of.student / f"{of.files[:24]}{ending}.zip"


def attempt_files(course: Course, attempt: Attempt) -> Files:
    """Empty if they are lost, as from a copy of the course that was made during the hand-in."""
    return unpack(path) if (path := archive(course, attempt)).exists() else {}


def store_executed(course: Course, result: Result, notebooks: Files) -> None:
    """So that `autograded/` can show whichever attempt comes to count."""
    write_atomically(archive(course, result, "-executed"), pack(notebooks))


def executed_notebooks(course: Course, result: Result) -> Files:
    return unpack(path) if (path := archive(course, result, "-executed")).exists() else {}


def receipt_files(attempt: Attempt, time: object) -> Files:
    files = {SECRET: attempt.secret.encode()} if attempt.secret else {}
    return files | ({TIMESTAMP: f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()} if time else {})


def content_of(files: Files) -> str:
    return digest({name: _written(data) if looks_like_notebook(name) else data for name, data in files.items()})[:32]


def _written(notebook: bytes) -> bytes:
    """What a student typed or pasted, which running and saving do not change."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        cells = json.loads(notebook, strict=False)["cells"]
        parts = [("".join(cell["source"]).strip(), cell["cell_type"], cell.get("attachments") or {}) for cell in cells]
        return json.dumps([part for part in parts if part[0]], sort_keys=True).encode()
    return notebook
