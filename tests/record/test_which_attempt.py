"""Handing in again never costs points, and students can see and choose what counts."""

import pytest

from tests.record.classroom import DAMAGED, HALF, SUBMISSION, WRONG, hours_from_now, text

CANVAS = 'Student,ID,SIS User ID,SIS Login ID,Section\n"One, Student",501,s1,u1,A\n'


@pytest.mark.parametrize("counts", ["best", "latest"])
def test_a_blank_or_unreadable_upload_displaces_nothing_and_uses_no_attempt(course, counts):
    course.run("rules", "ps", "--max-attempts", 2, "--counts", counts)
    course.hand_in(course.work(HALF))
    for content in (course.blank(), DAMAGED):
        reply = course.student.send(content)
        assert 400 <= reply.status_code < 500 and "NOT handed in" in reply.json["message"]
    assert course.graded() == 6
    assert "Attempts left: 1" in course.student.page().text
    assert course.collect(course.blank(), "2099-01-01 10:00:00") == 6


def test_a_late_and_worse_attempt_costs_nothing(course):
    course.run("deadline", "ps", "2021-03-01 23:59")
    course.run("late", "--per-day", 10)
    course.collect(course.work(), "2021-03-01 20:00:00")
    assert course.collect(course.work(WRONG), "2021-03-03 08:00:00") == 10
    course.run("rules", "ps", "--counts", "latest")
    assert course.outcome() == 0


@pytest.mark.parametrize(("time", "score", "counts"), [("03-03", 8, 2), ("03-05", 6, 1), ("03-06", 6, 1)])
def test_a_late_and_better_attempt_counts_only_if_it_is_then_worth_more(course, time, score, counts):
    course.run("deadline", "ps", "2021-03-01 23:59")
    course.run("late", "--per-day", 10)
    course.collect(course.work(HALF), "2021-03-01 20:00:00")
    assert course.collect(course.work(), f"2021-{time} 08:00:00") == score
    assert "this one counts" in course.attempts()[counts - 1]


def test_both_attempts_are_marked_only_while_the_outcome_depends_on_it(essay):
    essay.run("deadline", "ps", "2021-03-01 23:59")
    essay.run("late", "--per-day", 10)
    essay.collect(essay.work(why="Early words."), "2021-03-01 20:00:00")
    essay.collect(essay.work(why="Later words."), "2021-03-02 08:00:00")
    assert len(essay.staff.piles()) == 2
    essay.staff.mark(4, containing="Early")
    assert (essay.outcome(), essay.staff.piles()) == (14, [])
    essay.staff.mark(2, containing="Early")
    assert essay.outcome() == "awaiting marks"
    essay.staff.mark(5, containing="Later")
    assert essay.outcome() == 13.5


def test_an_old_draft_collected_after_a_web_hand_in_does_not_replace_it(course):
    course.run("roster", course.write("roster.csv", CANVAS))
    course.hand_in(course.work())
    course.download({"onestudent_501_9001_ps.ipynb": course.work(WRONG)})
    assert course.graded() == 10
    assert len(course.attempts()) == 2


def test_a_standing_is_not_final_while_an_ungraded_attempt_could_beat_it(course):
    course.hand_in(course.work(HALF))
    course.student.send(course.work())
    assert (course.row()["status"], course.row()["score"]) == ("needs attention", "")
    assert course.graded() == 10


def test_a_students_own_module_is_kept_until_it_is_replaced(course):
    course.hand_in(course.work(WRONG, above="import mine\n"), **{"mine.py": b"POWER = 2"})
    using = course.work("return x ** mine.POWER", above="import mine\n")
    assert course.hand_in(using) == 10
    course.hand_in(using, **{"mine.py": b"POWER = 3"})
    assert "Automatic checks: 0 / 10" in course.attempts()[2]


def test_an_unreadable_attempt_after_marking_does_not_take_the_marks_away(essay):
    essay.collect(essay.work())
    essay.formgrader(manual_score=5)
    assert essay.collect(DAMAGED, "2021-03-01 11:00:00") == 15


def test_an_unreadable_attempt_that_could_be_worth_more_waits_to_be_settled(course):
    course.collect(course.work(HALF))
    assert course.collect(DAMAGED, "2021-03-01 11:00:00") == "needs attention"
    course.run("settle", "ps", "s1")
    assert course.outcome() == 6


def test_counting_an_attempt_invents_none_and_every_score_is_shown(course):
    course.hand_in(course.work(HALF))
    course.hand_in(course.work())
    course.staff.press(SUBMISSION, "attempts/1")
    assert course.outcome() == 6
    page = course.student.page()
    newest, oldest = map(text, page.select("#attempts li"))
    assert "Attempt 2" in newest and "10 / 10" in newest and "counts" not in newest
    assert "Attempt 1" in oldest and "6 / 10" in oldest and oldest.endswith("counts")
    assert (course.folder / "submitted/s1/ps/ps.ipynb").read_bytes() == course.work(HALF)
    assert course.hand_in(course.work("return x**2")) == 10  # later attempts compete with the choice


def test_each_receipt_stands_with_its_own_score(course):
    course.hand_in(course.work(HALF))
    course.hand_in(course.work())
    for query, number, total in [("", 2, "10 / 10"), ("?attempt=1", 1, "6 / 10")]:
        page = course.student.page(query)
        assert f"Receipt for attempt {number}" in page.select_one("#receipt").text
        assert text(page.select_one(".total")) == total
    assert "This is attempt 1, which does not count." in page.text


@pytest.fixture
def rewritten(essay):
    """The newer attempt has a better essay and worse code."""
    essay.hand_in(essay.work(why="First words."))
    essay.hand_in(essay.work(HALF, why="Better words."))
    return essay


def test_a_student_is_told_of_unmarked_answers_and_can_choose_them(rewritten):
    notice, student = "The written answers of attempt 2 are not marked, because attempt 1 counts.", rewritten.student
    assert notice in student.page().text and notice in rewritten.run("status", "ps")
    assert student.submit(student.page().select_one("#attempts form")).status_code == 200
    rewritten.staff.mark(5, containing="Better words.")
    assert rewritten.outcome() == 11
    assert next(each.about[0] for each in rewritten.log() if each.text == "attempt 2 counts") == "student s1"
    assert student.choose(1) == 303
    assert "First words." in rewritten.staff.piles()[0].text


@pytest.mark.parametrize(
    "commands",
    [
        ["attempts ps s1 --use 1"],
        ["rules ps --hold-results"],
        ["publish ps", "rules ps --closed"],
    ],
    ids=["staff chose", "held", "over"],
)
def test_a_student_cannot_choose_against_staff(rewritten, commands):
    for words in commands:
        rewritten.run(*words.split())
    assert rewritten.student.page().select("#attempts form") == []
    assert rewritten.student.choose(2) == 403
    assert "this one counts" in rewritten.attempts()[0]


def test_the_attempt_shown_to_a_student_gives_no_unpublished_mark_away(essay):
    essay.run("late", "--per-day", 10)
    essay.collect(essay.work(why="Early words."), "2021-03-01 20:00:00")
    essay.run("deadline", "ps", "2021-03-01 23:59")
    essay.collect(essay.work(why="Later words."), "2021-03-02 08:00:00")
    before = essay.student.page().select_one("#result"), essay.student.result()
    essay.staff.mark(0, containing="Early")
    essay.staff.mark(5, "Well put.", containing="Later")
    assert essay.outcome() == 13.5
    assert (essay.student.page().select_one("#result"), essay.student.result()) == before


def test_students_see_the_late_rules_and_what_handing_in_now_would_cost(course):
    course.run("late", "--grace", "15m", "--per-day", 10, "--cutoff", "3d")
    course.run("deadline", "ps", hours_from_now(1))
    page = course.student.page()
    assert text(page.select_one("#late-rules")) == (
        "Late work: a grace period of 15 min, 10% of the score for each day begun, no credit when more than 3 d late"
    )
    assert page.select_one("#cost") is None
    course.run("deadline", "ps", hours_from_now(-30))
    assert "loses 20% of its score" in course.student.page().select_one("#cost").text
    assert course.hand_in(course.work()) == 8
    course.run("deadline", "ps", hours_from_now(-73))
    assert "late work is no longer accepted" in course.student.page().text
    assert course.student.send(course.work(HALF)).status_code == 403
