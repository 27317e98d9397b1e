"""Points that a student has earned stay, whatever is handed in, corrected or taken back afterwards."""

import pytest

from tests.record.classroom import DAMAGED, HALF, STAFF_PAGE, WRONG, master

LATER = "2021-03-02 10:00:00"


@pytest.fixture
def course(course):
    course.edit(master(why=5))
    course.run("release", "ps", "--no-proof")
    return course


def test_a_rewritten_answer_that_is_marked_lower_leaves_the_earlier_grade(course):
    course.collect(course.work(why="Good."))
    course.staff.mark(4)
    assert course.collect(course.work(why="To do."), LATER) == "awaiting marks"
    course.staff.mark(0, containing="To do.")
    assert course.outcome() == 14
    assert "this one counts" in course.attempts()[0]
    assert "not marked" not in course.run("status")
    course.staff.mark(4.5, "I misread this.", containing="To do.")
    assert course.outcome() == 14.5


def test_an_attempt_that_a_mark_put_behind_can_still_be_given_its_comment(course):
    course.run("deadline", "ps", "2021-03-01 12:00")
    course.run("late", "--per-day", 10)
    course.collect(course.work(why=""))
    course.collect(course.work(why="Late."), LATER)
    course.staff.mark(0, containing="Late.")
    assert course.outcome() == 10
    course.staff.mark(2, "Half right.", containing="Late.")
    assert course.outcome() == 10.8


def test_a_kinder_test_that_brings_another_attempt_forward_is_reported_and_costs_nothing(course):
    course.collect(course.work(why="Good."))
    course.collect(course.work(HALF, why="Poor."), LATER)
    course.staff.mark(5)
    course.edit(master(why=5, negative="assert abs(square(-3)) == 9"))
    assert course.graded() == "awaiting marks"
    assert "10 → 10: s1 (attempt 1 → 2)" in course.said
    course.staff.mark(1, containing="Poor.")
    assert course.outcome() == 15


@pytest.mark.parametrize(("body", "test", "score"), [(HALF, "negative", 10), (HALF, "positive", 5)])
def test_a_corrected_test_lifts_an_override_that_raised_its_score_but_no_deduction(course, body, test, score):
    course.collect(course.work(body, why=""))
    course.staff.override(test, "1")
    course.edit(master(why=5, negative="assert abs(square(-3)) == 9"))
    assert course.graded() == score


def test_marks_on_work_that_was_taken_back_are_not_offered_for_the_students_own(course):
    course.collect(course.work(why="Mine."))
    course.collect(course.work(why="Somebody else's."), LATER)
    course.staff.mark(1, "Not for this student.")
    course.undo("attempt 2")
    [pile] = course.staff.piles()
    assert "Mine." in pile.text
    assert (pile.select_one("[name=score]")["value"], pile.textarea.text) == ("", "")


def test_choosing_the_attempt_takes_unmarked_newer_answers_off_the_staffs_list(course):
    course.collect(course.work(why="First."))
    course.collect(course.work(WRONG, why="Second."), LATER)
    assert "awaiting marks: 1 to mark" in course.said and "--use N" in course.said
    assert course.staff.page(STAFF_PAGE).select("#attention li")
    course.run("attempts", "ps", "s1", "--use", 1)
    assert not course.staff.page(STAFF_PAGE).select("#attention li")
    assert course.student.page().select("#passed-over")


def test_unreadable_work_is_settled_though_an_override_of_other_work_has_lapsed(course):
    course.collect(course.work())
    course.staff.override("negative", "1")
    course.collect(DAMAGED, LATER)
    course.run("attempts", "ps", "s1", "--use", 2)
    course.run("settle", "ps", "s1")
    assert course.outcome() == 0


def test_unreadable_late_work_is_made_good_by_later_work_with_its_penalty(course):
    course.run("deadline", "ps", "2021-03-01 12:00")
    course.run("late", "--per-day", 10)
    course.collect(course.work(why=""))
    assert course.collect(DAMAGED, "2021-03-01 13:00:00") == "needs attention"
    assert course.collect(course.work(WRONG, why=""), LATER) == 10


def test_a_file_sent_without_its_notebook_is_told_so(course):
    reply = course.student.send(course.work())
    assert reply.status_code == 200
    alone = course.student.client.post(
        course.student.root, data={"notebook": (course.folder / "roster.csv").open("rb")}
    )
    assert (alone.status_code, "together with your notebook" in alone.text) == (422, True)
