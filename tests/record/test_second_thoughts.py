"""Staff change the masters or take an attempt back, and students send their work in parts or again."""

import json

import pytest

from tests.grader.courses import answer, cell, find, write_master
from tests.record.classroom import HALF, WRONG, master
from tests.record.test_releases import handed_out, releases

CUBE = [answer("cube", "def cube(x):", "return x**3"), cell("assert cube(2) == 8", "eight", points=5)]


@pytest.fixture
def two_notebooks(course):
    """`ps` is worth 10, and `more` 5."""
    write_master(course.folder, CUBE, name="more")
    course.run("release", "ps", "--no-proof")
    return course


def cubes(course):
    notebook = json.loads((course.folder / "release/ps/more.ipynb").read_bytes())
    find(notebook, "cube")["source"] = "def cube(x):\n    return x * x * x"
    return json.dumps(notebook).encode()


@pytest.mark.parametrize(
    ("cells", "name"), [([*master(), *CUBE], "cube"), (master(why=5), "why")], ids=["code", "written"]
)
def test_a_new_exercise_is_not_graded_until_it_is_handed_out(course, cells, name):
    course.collect(course.work())
    before = handed_out(course)
    course.edit(cells)
    assert (course.graded(), course.row()["max_score"]) == (10, "10.0")
    assert f"what students were given differ in {name}" in course.said and "stays in force" in course.said
    assert (handed_out(course), len(releases(course))) == (before, 1)
    course.run("release", "ps", "--no-proof")
    course.run("grade", "ps")
    assert course.row()["max_score"] == "15.0"


def test_a_new_test_of_an_exercise_that_was_handed_out_needs_no_new_handout(course):
    course.collect(course.work())
    course.edit([*master(), cell("assert square(0) == 0", "zero", points=2)])
    assert course.graded() == 12


def test_a_notebook_that_students_were_given_still_counts_when_its_master_goes_missing(two_notebooks):
    course = two_notebooks
    course.download({"s1/ps.ipynb": course.work(), "s1/more.ipynb": cubes(course)})
    (course.folder / "source/ps/more.ipynb").unlink()
    assert course.graded() == 15
    assert "what students were given differ in more.ipynb" in course.said


@pytest.mark.parametrize(("way_out", "score"), [("copy", 15), ("settle", 10)])
def test_notebooks_that_were_collected_separately_need_attention(two_notebooks, way_out, score):
    course = two_notebooks
    course.download({"s1/ps.ipynb": course.work()})
    course.download({"s1/more.ipynb": cubes(course)})
    assert course.graded() == "needs attention"
    assert "Attempt 2 has more.ipynb, which the attempt that counts lacks." in course.said
    if way_out == "copy":
        course.write("submitted/s1/ps/more.ipynb", cubes(course))
    else:
        course.run("settle", "ps", "s1")
    assert course.graded() == score


def test_a_students_own_module_stays_after_it_came_with_a_blank_notebook_which_uses_no_attempt(course):
    course.run("rules", "ps", "--max-attempts", 3)
    assert course.hand_in(course.blank(), **{"mine.py": b"POWER = 2"}) == 0
    assert course.hand_in(course.work("return x ** mine.POWER", above="import mine\n")) == 10
    assert "Attempts left: 2" in course.student.page().text


def test_a_file_sent_again_is_a_new_attempt_only_if_a_choice_put_it_out_of_the_running(course):
    course.hand_in(course.work(WRONG))
    course.hand_in(course.work())
    assert "You had already handed in exactly this" in course.student.send(course.work()).text
    course.run("attempts", "ps", "s1", "--use", 1)
    assert (course.outcome(), len(course.attempts())) == (0, 2)
    assert (course.hand_in(course.work()), len(course.attempts())) == (10, 3)


def test_an_undone_attempt_stays_out_when_its_download_is_collected_again(course):
    course.collect(course.work())
    course.undo("attempt 1")
    assert course.collect(course.work()) == "missing"
    assert course.collect(course.work(HALF), "2021-03-01 11:00:00") == 6
