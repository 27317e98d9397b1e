"""A course that an earlier release stored opens whole. Never regenerate `stored/format-N`: add the next beside it.

Each is a course folder without its caches and feedback pages, and with `gradebook.db` as an SQL dump. The assignment
has 2 + 3 automatic points and 4 for a written answer. It was due on 1 March at 23:59 in Shanghai, at 10% a day.

001 got 2 on time, then 5 nine hours late, and a mark of 3.
002 got 2 within an extension of two days, and a mark of 4.
003 got 5 on time, and has no mark. 004 handed in nothing.
"""

import csv
import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from autograder.cli.main.main import main
from autograder.course.folder import Course
from autograder.records.nbgrader_tables import FORMAT

STORED = Path(__file__).parent / "stored"
GRADES = {
    "001": ("8.0", "0.8", "7.2", "graded"),
    "002": ("6.0", "0.0", "6.0", "graded"),
    "003": ("", "", "", "awaiting marks"),
    "004": ("", "", "", "missing"),
}


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request, tmp_path):
    folder = shutil.copytree(STORED / f"format-{request.param}", tmp_path / "course")
    with closing(sqlite3.connect(folder / "gradebook.db")) as database:
        database.executescript((folder / "gradebook.sql").read_text(encoding="utf-8"))
    return folder


@pytest.fixture
def run(folder, capsys):
    def run(*words):
        code = main(["-C", str(folder), *map(str, words)])
        said = capsys.readouterr()
        assert code == 0, said
        return said.out

    return run


def grades(run):
    columns = ("raw_score", "late_submission_penalty", "score", "status")
    rows = csv.DictReader(io.StringIO(run("export")))
    return {row["student_id"]: tuple(row[column] for column in columns) for row in rows}


def test_it_exports_its_grades_without_regrading(run):
    assert grades(run) == GRADES


def test_its_settings_policy_extension_and_aliases_are_read(folder, run):
    settings = Course(folder).settings
    assert (settings.book_url, settings.limits.cell_seconds) == ("https://example.edu/book/", 20)
    assert "a grace period of 15 min, 10% of the score for each day begun, no credit when more than 3 d" in run("late")
    assert "002 学生二: graded; 6/9; extended to Wed 2027-03-03 23:59" in run("status", "--student", "two")
    run("extend", "ps", "two", "--remove")
    assert grades(run)["002"] == ("6.0", "1.2", "4.8", "graded")


def test_its_results_and_comments_make_feedback(folder, run):
    run("feedback", "ps")
    assert "Say why a square cannot be negative." in (folder / "feedback/001/ps/ps.html").read_text(encoding="utf-8")
    assert "AssertionError" in (folder / "feedback/002/ps/ps.html").read_text(encoding="utf-8")


def test_regrading_keeps_its_marks_and_can_count_the_earlier_attempt(run):
    run("release", "ps")
    run("attempts", "ps", "001", "--use", 1)
    run("grade", "ps")
    assert grades(run) == GRADES | {"001": ("5.0", "0.0", "5.0", "graded")}


def test_nbgrader_reads_it_after_we_have(folder, run):
    run("status")
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "maths") as gradebook:
        submission = gradebook.find_submission("ps", "001")
        assert (submission.score, submission.late_submission_penalty) == pytest.approx((8, 0.8))
