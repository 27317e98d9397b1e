"""A mark belongs to the content and the maximum that it judged, and every view shows the same total."""

import io
import re
import zipfile

from tests.grader.courses import cell
from tests.record.classroom import DAMAGED, HALF, STAFF_PAGE, SUBMISSION, WRONG, master, text
from tests.record.staffroom import table


def totals(course):
    """The first number wherever a total is shown, with or without "so far"."""
    student, staff, submission = course.student.page(), course.staff, course.staff.page(SUBMISSION)
    with course.nbgrader() as gradebook:
        in_nbgrader = gradebook.find_submission("ps", "s1")
        stock = in_nbgrader.score - in_nbgrader.late_submission_penalty
    shown = {
        "student": text(student.select_one(".total")),
        "submission": text(submission.select_one("#score")),
        "submission's feedback": text(submission.select_one(".total")),
        "assignment": text(staff.page(STAFF_PAGE).select("tbody td")[1]),
        "feedback": text(course.feedback().select_one(".total")),
        "status": re.search(r"[\d.]+/", course.run("status", "ps", "--student", "s1"))[0],
        "export": course.rows("export", "--partial")[0]["score"],
    }
    return {place: float(re.match(r"[\d.]+", total)[0]) for place, total in shown.items()} | {"nbgrader": stock}


def assert_everywhere(course, score):
    found = totals(course)
    assert found == dict.fromkeys(found, score)


def test_settled_unreadable_work_is_a_final_zero_everywhere(essay):
    assert essay.collect(DAMAGED) == "unreadable"
    essay.run("publish", "ps")
    assert "not final" in essay.feedback().text
    essay.staff.press(SUBMISSION, "settle")
    assert essay.outcome() == 0
    assert_everywhere(essay, 0)
    assert essay.student.result()["summary"] == "Grade: 0 / 15"
    for page in (essay.feedback(), essay.student.page()):
        assert "not final" not in page.text and "not marked yet" not in page.text


def test_an_override_gives_way_when_the_student_fixes_the_exercise(essay):
    essay.hand_in(essay.work(HALF))
    essay.staff.mark(3)
    essay.staff.override("negative", 3)
    essay.run("publish", "ps")
    assert_everywhere(essay, 12)
    assert essay.hand_in(essay.work()) == 13
    assert_everywhere(essay, 13)
    assert essay.student.result()["summary"] == "Grade: 13 / 15"


def test_a_lapsed_override_that_would_cost_points_awaits_staff(course):
    course.hand_in(course.work(HALF))
    course.staff.override("negative", 3)
    course.run("publish", "ps")
    assert course.hand_in(course.work(f"{HALF}  # tidied")) == "awaiting marks"
    assert_everywhere(course, 6)
    assert "Grade:" not in course.student.result()["summary"]
    course.run("settle", "ps", "s1")
    assert course.outcome() == 9  # the earlier attempt keeps what it earned


def test_a_mark_lapses_without_its_text_and_returns_with_it(essay):
    essay.run("publish", "ps")
    essay.hand_in(essay.work(HALF, why="First words."))
    essay.staff.mark(4, "Well put.")
    assert essay.hand_in(essay.work(HALF, why="Other words.")) == "awaiting marks"
    assert_everywhere(essay, 6)
    assert "Well put." not in essay.student.page().text
    essay.staff.mark(1)
    assert essay.hand_in(essay.work(why="First words.  \n")) == 14
    assert_everywhere(essay, 14)
    assert "Well put." in essay.student.page().text


def test_a_mark_on_a_task_follows_the_students_own_cells(course):
    task = cell("Plot the squares below.", "plot", kind="markdown", locked=True)
    task.metadata.nbgrader |= {"task": True, "points": 5}
    course.edit([*master(), task])
    course.run("release", "ps")
    course.hand_in(course.work(own=["squares = [1, 4, 9]"]))
    course.staff.mark(5, question="plot")
    assert course.outcome() == 15
    assert course.hand_in(course.work(own=["squares = []"])) == "awaiting marks"
    assert course.hand_in(course.work(own=["squares = [1, 4, 9]"])) == 15


def test_a_mark_lapses_when_the_maximum_is_lowered_and_returns_with_it(essay):
    essay.collect(essay.work())
    essay.formgrader(manual_score=5)
    essay.edit(master(why=2))
    essay.run("release", "ps")
    assert essay.graded() == "awaiting marks"
    assert "points changed after it was marked" in essay.run("status", "ps")
    essay.edit(master(why=5))
    assert essay.graded() == 15


def test_publish_shows_marks_and_withdraw_hides_them(essay):
    essay.hand_in(essay.work())
    essay.staff.mark(4, "Well put.")
    for words, summary in [
        (None, "Automatic checks: 10 / 10"),
        ([], "Grade: 14 / 15"),
        (["--withdraw"], "Automatic checks: 10 / 10"),
    ]:
        if words is not None:
            essay.run("publish", "ps", *words)
        assert essay.student.result()["summary"] == summary
        assert ("Well put." in essay.student.page().text) == summary.startswith("Grade")


def test_the_site_exports_the_same_feedback_and_grades_as_the_command(essay, tmp_path):
    def unpacked(content):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    essay.collect(essay.work())
    essay.staff.mark(4, "Well put.")
    pages = unpacked(essay.staff.export("feedback")[0])
    [page] = pages.values()
    assert b"Well put." in page and b"<strong>14</strong>" in page
    essay.run("export", "ps", "--feedback", "-o", tmp_path / "feedback.zip")
    assert unpacked((tmp_path / "feedback.zip").read_bytes()) == pages
    assert table(essay.staff.export()[0].decode()) == essay.rows("export", "ps")


def test_feedback_gives_times_in_the_courses_zone(course):
    course.write("course.toml", 'timezone = "Asia/Shanghai"')
    course.collect(course.work(), "2021-03-01 10:00:00")
    assert "handed in Mon 2021-03-01 10:00 (Asia/Shanghai, UTC+08:00)" in text(course.feedback())


def test_a_result_read_in_chinese_holds_none_of_the_graders_english(course):
    course.collect(course.work(WRONG).replace(b"assert square(3) == 9", b"pass"))
    course.collect(DAMAGED, "2021-03-01 11:00:00")
    english = " ".join(text(course.student.page(f"?attempt={n}").select_one("#result")) for n in (1, 2))
    assert "Read-only cells differed" in english and "it is cut short" in english
    for number in (1, 2):
        result = course.student.page(f"?attempt={number}&language=zh").select_one("#result")
        for code in result.select("pre, code"):
            code.decompose()
        assert re.findall(r"[A-Za-z]+ [a-z]+ [a-z]+", text(result)) == []
    assert re.findall(r"[A-Za-z]+ [a-z]+ [a-z]+", course.student.result("?language=zh")["message"]) == []
