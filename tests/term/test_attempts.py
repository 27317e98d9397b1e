import contextlib
import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from autograder.records.attempts import (
    attempt_files,
    finish_attempts,
    latest,
    list_attempts,
    read_timestamp,
    record_attempt,
)
from autograder.course.errors import CourseError

NOON = datetime(2027, 1, 1, 12)


def hand_in(course, content, minute, student="s1"):
    time = NOON + timedelta(minutes=minute)
    return record_attempt(course, "squares", student, {"squares.ipynb": content}, origin="web", time=time)


def kept(course, student="s1"):
    attempts = list_attempts(course, "squares", student)
    return [attempt_files(course, "squares", student, each)["squares.ipynb"] for each in attempts]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(minutes=st.lists(st.integers(0, 4), min_size=1, max_size=6))
def test_the_latest_is_graded_whatever_order_they_arrive_in(term, minutes):
    course = term.course
    shutil.rmtree(course.state / "attempts", ignore_errors=True)
    shutil.rmtree(term.root / "submitted", ignore_errors=True)
    for minute in minutes:
        hand_in(course, bytes([minute]), minute)
    assert term.submitted() == {"s1": {"squares.ipynb": bytes([max(minutes)])}}
    assert kept(course) == [bytes([minute]) for minute in dict.fromkeys(minutes)]


def test_attempts_at_the_same_moment_are_all_kept(term):
    course = term.course
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda minute: hand_in(course, bytes([minute]), minute), range(12)))
    assert sorted(kept(course)) == [bytes([minute]) for minute in range(12)]
    assert term.submitted() == {"s1": {"squares.ipynb": bytes([11])}}


def test_a_crash_at_any_step_leaves_a_whole_attempt_to_grade(term, monkeypatch):
    course = term.course
    for crash_at in itertools.count():
        student, steps = f"s{crash_at}", itertools.count()
        hand_in(course, b"first", 0, student)

        def failing(move, steps=steps, crash_at=crash_at):
            def attempt(*paths):
                if next(steps) == crash_at:
                    raise KeyboardInterrupt
                move(*paths)

            return attempt

        receipt = None
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(os, "replace", failing(os.replace))
            patch.setattr(os, "rename", failing(os.rename))
            receipt = hand_in(course, b"second", 1, student)
        finish_attempts(course, "squares")
        assert kept(course, student) in ([b"first"], [b"first", b"second"])
        assert term.submitted()[student] == {"squares.ipynb": kept(course, student)[-1]}
        if receipt:
            break
    assert crash_at >= 6
    assert kept(course, student) == [b"first", b"second"]


def test_work_put_there_by_hand_is_kept_before_it_is_replaced(term):
    course = term.course
    term.write("course/submitted/s1/squares/squares.ipynb", "by hand")
    hand_in(course, b"web", 0)
    term.write("course/submitted/s1/squares/squares.ipynb", "mended")
    hand_in(course, b"web", 0)
    assert term.submitted()["s1"] == {"squares.ipynb": b"mended"}
    hand_in(course, b"newer", 1)
    assert kept(course) == [b"by hand", b"web", b"mended", b"newer"]
    assert latest(list_attempts(course, "squares", "s1")).number == 4


@pytest.mark.parametrize("link", ["s1", "s1/squares"])
def test_a_linked_folder_is_neither_read_nor_written_through(term, link):
    course, place = term.course, term.root / "submitted" / link
    other = term.write("elsewhere/s1/squares/squares.ipynb", "not theirs")
    place.parent.mkdir(parents=True)
    place.symlink_to(term.folder / "elsewhere" / link)
    hand_in(course, b"web", 0)
    assert (kept(course), other.read_text()) == ([b"web"], "not theirs")


def test_an_offset_in_a_timestamp_is_hours_and_minutes():
    assert read_timestamp(b"2027-01-01 20:00:00.000000 +0800\n") == read_timestamp(b"2027-01-01 12:00:00 UTC") == NOON


@pytest.mark.parametrize(
    ("student", "names"), [("../s1", ["a"]), ("s1", ["../a"]), ("s1", ["/a"]), ("s1", ["a", "a/b"]), ("s1", ["a\0"])]
)
def test_unusable_names_are_refused_before_anything_is_written(term, student, names):
    with pytest.raises(CourseError):
        record_attempt(term.course, "squares", student, dict.fromkeys(names, b""), origin="web", time=NOON)
    assert not list(term.root.rglob("attempts.json"))
