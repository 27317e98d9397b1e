"""Importing nbgrader is slow, so we declare what we need of it. Each declaration must agree with its own."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader import api, coursedir, utils
from sqlalchemy import Enum, String
from sqlalchemy.dialects import postgresql, sqlite

from autograder.course.folder import Course
from autograder.course.moments import read_timestamp
from autograder.course.nbgrader_config import CourseDirectory
from autograder.grading.notebook import partial_credit
from autograder.records import nbgrader_tables


def stored_as(kind):
    """Lengths aside, which matter only to whoever creates the table."""
    names = [kind.compile(each.dialect()).partition("(")[0] for each in (sqlite, postgresql)]
    return names, kind.python_type, kind.enums if isinstance(kind, Enum) else isinstance(kind, String)


@pytest.mark.parametrize("name", nbgrader_tables.metadata.tables)
def test_each_table_has_nbgraders_columns_and_types(name):
    ours, theirs = nbgrader_tables.metadata.tables[name], api.Base.metadata.tables[name]
    for column in ours.c:
        twin = theirs.c[column.name]
        assert (stored_as(column.type), column.primary_key) == (stored_as(twin.type), twin.primary_key), column
    assert {each.name for each in theirs.c if not each.nullable} <= set(ours.c.keys())


def test_every_table_is_declared_since_the_backup_copies_those():
    assert set(nbgrader_tables.metadata.tables) == set(api.Base.metadata.tables)


@pytest.mark.parametrize(
    "config",
    [
        "",
        "c.CourseDirectory.course_id = ' maths '",
        "c.CourseDirectory.directory_structure = '{student_id}/{nbgrader_step}/{assignment_id}'",
        "c.CourseDirectory.source_directory = 'masters'; c.CourseDirectory.submitted_directory = 'in/work'",
        "c.CourseDirectory.root = '{folder}/term 2'",
        "c.CourseDirectory.db_url = 'sqlite:///{folder}/other.db'; c.CourseDirectory.student_id_exclude = 'a,b'",
        "c.CourseDirectory.ignore.append('*.log')",
    ],
)
def test_the_layout_of_a_course_is_nbgraders(tmp_path, monkeypatch, config):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text(config.replace("{folder}", str(tmp_path)))
    course = Course(tmp_path)
    theirs, names = coursedir.CourseDirectory(config=course.config), CourseDirectory.class_trait_names(config=True)
    assert {name: getattr(course.layout, name) for name in names} == {name: getattr(theirs, name) for name in names}
    for stage in ("source", "release", "submitted", "autograded", "feedback"):
        student = "." if stage in ("source", "release") else "00123"
        path = theirs.format_path(getattr(theirs, f"{stage}_directory"), student, "ps 1")
        assert course.path(stage, "ps 1", student) == tmp_path / path


ODD_VALUES = [
    "",
    "True",
    "None",
    "'3'",
    "[1]",
    "nan",
    "inf",
    "-inf",
    "-0.0",
    "1_0",
    " 2 ",
    "1e0",
    "np.float64(1.5)",
    "1\n2",
]


@given(st.sampled_from(ODD_VALUES) | st.floats(-2, 12).map(repr) | st.text(max_size=4), st.sampled_from([0, 1.5, 10]))
def test_partial_credit_is_nbgraders(value, most):
    try:
        theirs = utils.get_partial_grade({"data": {"text/plain": value}}, most)
    except (KeyError, ValueError):
        theirs = None
    assert partial_credit(value, most) == theirs


FORMS = ["%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M"]
ZONES = ["", " UTC", " GMT", " Asia/Shanghai", " Europe/Berlin", " America/Los_Angeles", " EST", " CET", "Z", "+08:00"]


@given(
    st.datetimes(utils.parse_utc("2000-01-01"), utils.parse_utc("2037-01-01")),
    st.sampled_from(FORMS),
    st.sampled_from(ZONES),
)
def test_a_timestamp_is_read_as_nbgrader_reads_it(time, form, zone):
    written = f"{time:{form}}{zone}"
    assert read_timestamp(f"{written}\n".encode()) == utils.parse_utc(written)


def test_a_numeric_offset_is_hours_and_minutes_where_nbgrader_takes_seconds():
    written = "2021-03-01 12:00:00 +0800"
    assert str(read_timestamp(written.encode())) == "2021-03-01 04:00:00"
    assert str(utils.parse_utc(written)) == "2021-03-01 11:46:40"


@pytest.mark.parametrize("words", ["status", "export"])
def test_the_common_commands_import_neither_nbgrader_nor_alembic(essay, words):
    essay.collect(essay.work())
    essay.formgrader(manual_score=4)  # so it also reads back, and writes feedback
    script = (
        "import sys, autograder.cli.main as cli; assert not cli.main(sys.argv[1:]); print('', *sys.modules, sep='\\n')"
    )
    done = subprocess.run([sys.executable, "-c", script, "-C", essay.folder, words], capture_output=True, text=True)
    assert done.returncode == 0 and "graded" in done.stdout, done.stderr
    assert {"sqlalchemy", "nbgrader", "alembic", "torch"} & set(done.stdout.splitlines()) == {"sqlalchemy"}
