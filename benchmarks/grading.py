"""Times `softmax-course grade` beside stock nbgrader, and optionally Otter, on the same class.

    python -m benchmarks.grading [--assignments softmax bicycles ...] [--otter PATH] [--split] [--scale]
    python -m benchmarks.grading --course FOLDER --assignments NAME ...

Every time is the wall clock of whole commands, start-up and feedback included. The peers are timed on one submission
and on a sample, and the line through those two points gives their time for the class. The floor is the time that the
cells from each notebook's first answer on take by themselves in the sample, scaled to the class and shared evenly
among the cores. A machine's speed drifts, so we and the peers take turns, and the median round is reported.

`--course` works on a copy of the folder, and makes up a class from the masters if it holds no submission. nbgrader and
the floor run the submissions with your own rights.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median_low
from typing import Any, get_args

from nbgrader.api import Gradebook

import solutions
from autograder.actions.grading import core_count
from autograder.course.folder import Course, Stage
from benchmarks import plain_course
from benchmarks.answers import personal_notebook
from benchmarks.any_class import write_submissions
from benchmarks.otter_peer import otter_commands
from solutions.simulation import Kind, Simulator

# No endless loops or crashes: nbgrader would wait 30 s a test cell or give up, which would flatter us.
MIX: list[Kind] = ["partly right", "right", "partly right", "blank", "partly right", "right", "syntax error", "right"]
Command = Sequence[str | Path]
Queue = tuple[Path, Sequence[Command]]  # a folder, and what to run there in turn
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def timed(*queues: Queue) -> tuple[float, float]:
    """Runs the queues side by side. Returns the seconds, and the largest process's peak memory in MB."""
    scripts = [(folder, " && ".join(shlex.join(map(str, words)) for words in queue)) for folder, queue in queues]
    os.sync()  # or a command that waits for the disk would wait for the copying of its class too
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        running = [
            subprocess.Popen(["sh", "-c", script], cwd=folder, env=ENVIRONMENT, stdout=log, stderr=log)
            for folder, script in scripts
        ]
        ended = [os.wait4(process.pid, 0) for process in running]
        seconds = time.perf_counter() - start
        if any(status for _, status, _ in ended):
            log.seek(0)
            raise RuntimeError(log.read()[-3000:].decode(errors="replace"))
    return seconds, max(usage.ru_maxrss for _, _, usage in ended) / 1024


def ours(folder: Path, *words: str | Path) -> tuple[float, float]:
    return timed((folder, [["softmax-course", *words]]))


def kinds(size: int) -> list[Kind]:
    return [MIX[number % len(MIX)] for number in range(size)]


def copy_of(folder: Path, top: Path) -> Path:
    return shutil.copytree(folder, Path(tempfile.mkdtemp(dir=top)), dirs_exist_ok=True)


def with_class(template: Path, name: str, size: int) -> Path:
    course = Course(copy_of(template, template.parent))
    simulator = Simulator(course.root, name)
    for number, kind in enumerate(kinds(size)):
        student = f"s{number:04}"
        place = course.path("submitted", name, student)
        place.mkdir(parents=True)
        (place / f"{name}.ipynb").write_bytes(personal_notebook(simulator.notebook(student, kind), student))
    return course.root


def released_copy(original: Path, name: str, top: Path, size: int) -> Path:
    """A copy that holds the masters and the submissions, and no grade."""
    course = Course(copy_of(original, top))
    places = [course.root, *(course.path(stage, name) for stage in get_args(Stage))]
    if course.config.CourseDirectory.get("db_url") or not all(
        it.resolve().is_relative_to(course.folder) for it in places
    ):
        sys.exit(f"The config of {original} names a gradebook or outside folders, which timing a copy would change.")
    students = course.submitters(name)
    (course.root / "gradebook.db").unlink(missing_ok=True)
    shutil.rmtree(course.state)
    for student in students:
        shutil.rmtree(course.path("autograded", name, student), ignore_errors=True)
        shutil.rmtree(course.path("feedback", name, student), ignore_errors=True)
    try:
        ours(course.root, "release", name)
    except RuntimeError:
        print(f"{name}: `release` refuses it, so it is released with --no-proof", file=sys.stderr)
        ours(course.root, "release", name, "--no-proof")
    if not students:
        write_submissions(course, name, kinds(size))
    return course.root


def scores(folder: Path, name: str) -> dict[str, float]:
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as gradebook:
        return {each.student_id: each.score for each in gradebook.assignment_submissions(name)}


def projected(seconds_for: Callable[[int], float], least: int, sample: int, size: int) -> float:
    if sample >= size:
        return seconds_for(size)
    small, large = seconds_for(least), seconds_for(sample)
    return large + (size - sample) * (large - small) / (sample - least)


def floor(graded: Course, name: str, sample: int) -> dict[str, float]:
    students = sorted(graded.submitters(name))
    folders = [graded.path("autograded", name, student) for student in students[:sample]]
    to_class = len(students) / len(folders) / core_count()
    command: Command = [sys.executable, "-m", "benchmarks.floor", graded.path("source", name), *folders]
    done = subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.PIPE, check=True)
    seconds = {"set-up": 0, "answers": 0, "others": 0, "figures": 0} | json.loads(done.stdout.splitlines()[-1])
    return {
        "floor seconds": round((seconds["answers"] + seconds["others"]) * to_class, 1),
        "of which answer cells": round(seconds["answers"] * to_class, 1),
        "and to draw their figures": round(seconds["figures"] * to_class, 1),
        "set-up seconds a student, imports aside": round(seconds["set-up"] / len(folders), 2),
    }


def compare(folder: Path, name: str, arguments: argparse.Namespace, is_ours: bool = False) -> None:
    """Prints the round with the median ratio, for a released assignment with submissions."""
    rounds = []
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as top:
            rounds.append(one_round(copy_of(folder, Path(top)), name, arguments, is_ours))
    ratios = [each["times nbgrader"] for each in rounds]
    median = rounds[ratios.index(median_low(ratios))]
    differing = {student: it for each in rounds for student, it in each["scores that differ"].items()}
    print(name, json.dumps(median | {"scores that differ": differing, "each round": ratios}), flush=True)


def one_round(folder: Path, name: str, arguments: argparse.Namespace, is_ours: bool) -> dict[str, Any]:
    students, cores = sorted(Course(folder).submitters(name)), core_count()
    sample, otter, split = arguments.sample, arguments.otter if is_ours else None, arguments.split
    graded = copy_of(folder, folder.parent)
    seconds, _ = ours(graded, "grade", name)
    our_scores, differing = scores(graded, name), dict[str, object]()

    def with_only(kept: list[str]) -> Course:
        course = Course(copy_of(folder, folder.parent))
        for student in set(students) - set(kept):
            shutil.rmtree(course.path("submitted", name, student))
        return course

    def run_stock(count: int, shares: int) -> float:
        folders = [with_only(students[share:count:shares]).root for share in range(shares)]
        steps = [["nbgrader", step, name] for step in ("autograde", "generate_feedback")]
        taken, _ = timed(*((each, steps) for each in folders))
        theirs = {student: score for each in folders for student, score in scores(each, name).items()}
        for student in students[:count]:
            if theirs[student] != our_scores.get(student):
                differing[student] = {"nbgrader": theirs[student], "ours": our_scores.get(student)}
        return taken

    def run_otter(count: int) -> float:
        assert otter is not None
        course = with_only(students[:count])
        return timed((course.root, otter_commands(otter, course, name)))[0]

    size, shares = len(students), min(cores, len(students))
    peers = {"nbgrader": projected(lambda count: run_stock(count, 1), 1, sample, size)}
    if split:
        seconds_split = projected(lambda count: run_stock(count, shares), shares, max(sample, 2 * shares), size)
        peers["nbgrader on all cores"] = seconds_split
    if otter:
        peers["otter run"] = projected(run_otter, 1, sample, size)
    return {
        "submissions": size,
        "seconds": round(seconds, 1),
        "nbgrader seconds": round(peers["nbgrader"]),
        **{f"times {peer}": round(theirs / seconds, 1) for peer, theirs in peers.items()},
        **(floor(Course(graded), name, sample) if not is_ours else {}),
        "scores that differ": differing,
    }


def growth(template: Path, name: str, size: int) -> dict[str, float]:
    folders = [with_class(template, name, count) for count in (size, 10 * size)]
    (seconds, memory), (more_seconds, more_memory) = (ours(folder, "grade", name) for folder in folders)
    return {
        "time, 10 times the class": round(more_seconds / seconds, 1),
        "peak memory, 10 times the class": round(more_memory / memory, 2),
        "seconds for the large class": round(more_seconds, 1),
        "seconds with nothing new": round(ours(folders[0], "grade", name)[0], 1),
        "the same, large class": round(ours(folders[1], "grade", name)[0], 1),
        "seconds for --help": round(ours(template, "--help")[0], 2),
    }


def time_our_courses(top: Path, names: list[str], arguments: argparse.Namespace) -> None:
    own, size = [name for name in names if name != plain_course.NAME], arguments.size or 200
    if own or arguments.scale:
        init, _ = ours(top, "init", template := top / "template")
        release, _ = ours(template, "release", "--all")
        print(json.dumps({"cores": core_count(), "init seconds": round(init, 1), "release --all": round(release, 1)}))
    for name in own:
        compare(with_class(template, name, size), name, arguments, is_ours=True)
    if plain_course.NAME in names:
        plain_course.write_course(plain := top / "plain", kinds(arguments.size or 60))
        ours(plain, "release", plain_course.NAME)
        compare(plain, plain_course.NAME, arguments)
    if arguments.scale:
        print("softmax", json.dumps(growth(template, "softmax", size)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--assignments", nargs="*", help=f"default: all of ours, and {plain_course.NAME}")
    parser.add_argument("--course", type=Path, help="time any nbgrader course folder")
    parser.add_argument("--size", type=int, help="simulated students (default: 200 for our assignments, else 60)")
    parser.add_argument("--sample", type=int, default=len(MIX), help="submissions that each peer grades, 2 or more")
    parser.add_argument("--rounds", type=int, default=3, help="times that each comparison is made")
    parser.add_argument("--otter", type=Path, help="the `otter` program, in an environment that also has torch")
    parser.add_argument("--split", action="store_true", help="also time nbgrader with the class split over the cores")
    parser.add_argument("--scale", action="store_true", help="also grade a class ten times the size")
    arguments = parser.parse_args()
    if arguments.sample < 2 or arguments.rounds < 1 or (arguments.course and not arguments.assignments):
        parser.error("--sample takes 2 or more, --rounds 1 or more, and --course needs --assignments")
    with tempfile.TemporaryDirectory() as top:
        if arguments.course:
            for name in arguments.assignments:
                folder = released_copy(arguments.course, name, Path(top), arguments.size or 60)
                compare(folder, name, arguments)
        else:
            everything = [*solutions.assignments(), plain_course.NAME]
            names = everything if arguments.assignments is None else arguments.assignments
            time_our_courses(Path(top), names, arguments)


if __name__ == "__main__":
    main()
