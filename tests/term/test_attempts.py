import itertools
import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from io import BytesIO
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import Engine, event

from autograder.course.errors import CourseError
from autograder.course.moments import read_timestamp
from autograder.grading.notebook import Machine
from autograder.records.attempts import store_files
from autograder.web.app import create_app
from autograder.web.context import Server

NOON = datetime(2027, 1, 1, 12)
CRASHED = 9
NUMBERS = itertools.count()


def collect(term, content, minute, student="s1"):
    term.collect({f"HW_{student}_attempt_2025-01-01-12-{minute:02}-00_squares.ipynb": content})


def site(term):
    """With no grader behind it, so that only a hand-in changes the course."""
    return create_app(Server(term.course, "secret", None, Machine()))


def enrolled(term, student):
    """The path of their link."""
    term.enrol(f"id\n{student}\n")
    links = dict(line.split(",") for line in term.run("links").splitlines())
    return urlsplit(links[student]).path


def hand_in(app, link, content):
    upload = {"notebook": (BytesIO(content), "squares.ipynb")}
    reply = app.test_client().post(f"{link}/squares", data=upload, headers={"Accept": "application/json"})
    assert reply.status_code == 200, reply.text
    return reply.json


def kept(term, student="s1"):
    return [files["squares.ipynb"] for files in term.attempts(student)]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(minutes=st.lists(st.integers(0, 4), min_size=1, max_size=6))
def test_the_latest_is_graded_whatever_order_they_arrive_in(term, minutes):
    student = f"s{next(NUMBERS)}"
    term.enrol(f"id\n{student}\n")
    term.run("rules", "squares", "--counts", "latest")
    for minute in minutes:
        collect(term, bytes([minute]), minute, student)
    assert term.submitted()[student] == {"squares.ipynb": bytes([max(minutes)])}
    assert kept(term, student) == [bytes([minute]) for minute in dict.fromkeys(minutes)]


def test_attempts_at_the_same_moment_are_all_kept(term):
    term.run("release", "squares", "--no-proof")
    app, link, work = site(term), enrolled(term, "s1"), [term.notebook(f"return {number}") for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        receipts = dict(zip(work, pool.map(lambda content: hand_in(app, link, content), work), strict=True))
    latest = max(work, key=lambda content: datetime.fromisoformat(receipts[content]["time"]))
    assert term.submitted() == {"s1": {"squares.ipynb": latest}}
    assert kept(term) == sorted(work, key=lambda content: receipts[content]["attempt"])


def hand_in_and_die(term, link, content, crash_at):
    """In a process of its own, which ends just before that step with no chance to tidy up."""
    app, steps = site(term), itertools.count()

    def fragile(step):
        return lambda *arguments: os._exit(CRASHED) if next(steps) == crash_at else step(*arguments)

    os.replace, os.rename, os.fsync = map(fragile, (os.replace, os.rename, os.fsync))
    event.listen(Engine, "commit", fragile(lambda connection: None))
    hand_in(app, link, content)
    os._exit(0)


def test_a_crash_at_any_step_leaves_a_whole_attempt_to_grade(term):
    term.run("release", "squares", "--no-proof")
    first, second, survivors = term.notebook(term.HALF), term.notebook(), []
    for crash_at in itertools.count():
        link = enrolled(term, student := f"s{crash_at}")
        hand_in(site(term), link, first)
        server = multiprocessing.get_context("fork").Process(
            target=hand_in_and_die, args=(term, link, second, crash_at)
        )
        server.start()
        server.join()
        assert server.exitcode in (0, CRASHED)
        term.run("status")
        laid_out = term.submitted()[student]
        survivors.append(kept(term, student))
        assert survivors[-1] in ([first], [first, second])
        assert laid_out == {"squares.ipynb": survivors[-1][-1]}
        assert read_timestamp((term.root / "submitted" / student / "squares/timestamp.txt").read_bytes())
        if server.exitcode == 0:  # it gave its receipt
            break
        assert hand_in(site(term), link, second)["attempt"] == 2  # as a student with no receipt would
    assert crash_at >= 6
    assert (survivors[0], survivors[-1]) == ([first], [first, second])
    term.run("grade", "squares")
    assert set(term.scores().values()) == {10}


def test_work_put_there_by_hand_is_kept_before_it_is_replaced(term):
    term.enrol("id\ns1\n")
    term.write("course/submitted/s1/squares/squares.ipynb", "by hand")
    collect(term, b"collected", 0)
    term.write("course/submitted/s1/squares/squares.ipynb", "mended")
    collect(term, b"collected", 0)
    assert term.submitted()["s1"] == {"squares.ipynb": b"mended"}
    collect(term, b"newer", 1)
    assert kept(term) == [b"by hand", b"collected", b"mended", b"newer"]
    assert term.submitted()["s1"] == {"squares.ipynb": b"newer"}


def test_a_hand_in_is_later_than_undated_work_that_was_already_there(term):
    term.run("release", "squares", "--no-proof")
    term.run("rules", "squares", "--counts", "latest")
    link = enrolled(term, "s1")
    term.write("course/submitted/s1/squares/squares.ipynb", term.notebook(term.HALF))
    hand_in(site(term), link, term.notebook())
    term.run("grade", "squares")
    assert (term.scores(), term.submitted()) == ({"s1": 10}, {"s1": {"squares.ipynb": term.notebook()}})


@pytest.mark.parametrize("link", ["s1", "s1/squares"])
def test_a_linked_folder_is_neither_read_nor_written_through(term, link):
    term.run("release", "squares", "--no-proof")
    url, place = enrolled(term, "s1"), term.root / "submitted" / link
    other = term.write("elsewhere/s1/squares/squares.ipynb", "not theirs")
    place.parent.mkdir(parents=True)
    place.symlink_to(term.folder / "elsewhere" / link)
    hand_in(site(term), url, term.notebook())
    assert term.submitted() == {"s1": {"squares.ipynb": term.notebook()}}
    assert [files for files in term.attempts("s1") if files] == [{"squares.ipynb": term.notebook()}]
    assert (list(other.parent.iterdir()), other.read_text()) == ([other], "not theirs")


def test_an_offset_in_a_timestamp_is_hours_and_minutes():
    assert read_timestamp(b"2027-01-01 20:00:00.000000 +0800\n") == read_timestamp(b"2027-01-01 12:00:00 UTC") == NOON


@pytest.mark.parametrize(
    ("student", "names"), [("../s1", ["a"]), ("s1", ["../a"]), ("s1", ["/a"]), ("s1", ["a", "a/b"]), ("s1", ["a\0"])]
)
def test_unusable_names_are_refused_before_anything_is_written(term, student, names):
    with pytest.raises(CourseError):
        store_files(term.course, "squares", student, dict.fromkeys(names, b""), origin="web", time=NOON)
    assert not list(term.root.rglob("*.zip"))
