"""Each command of a term, other than `grade`, at two sizes of class, beside `nbgrader export` on the same gradebook.

Run `python -m benchmarks.term [SIZE ...]`. Times include starting Python. A few notebooks are really graded, and the
rest of the class is given copies of their results.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from autograder.records.attempts import submitted_stamp
from autograder.course.folder import Course
from autograder.cli.demo.students import Kind, Simulator
from autograder.mirror.cells import register_assignment
from autograder.mirror.rows import read_results, store_result
from autograder.records.submitted import fingerprint
from autograder.records.results import Result
from autograder.assignments.compile import load_assignment

ASSIGNMENT = "softmax"
PARTLY: Kind = "partly right"
SAMPLE: list[Kind] = ["right", *[PARTLY] * 6, "blank"]
Timing = tuple[float, float]  # seconds on the clock, and of CPU


def run(folder: Path, command: str) -> Timing:
    program, *arguments = command.split()
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=folder, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr.decode()}")
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def student_id(number: int) -> str:
    return f"2027{number:05}"


def write_canvas_files(folder: Path, size: int, notebooks: list[bytes]) -> None:
    rows = [f'"Student, {number}",{5000 + number},{student_id(number)},u{number},A,' for number in range(size)]
    heading = f"Student,ID,SIS User ID,SIS Login ID,Section,{ASSIGNMENT} (1)\n    Points Possible,,,,,100.00"
    (folder / "canvas.csv").write_text("\n".join([heading, *rows]))
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number in range(size):
            name = f"student{'_LATE' * (number % 10 == 1)}_{5000 + number}_{90000 + number}_{ASSIGNMENT}.ipynb"
            download.writestr(name, notebooks[number % len(notebooks)])


def graded_sample(released: Path, folder: Path) -> tuple[list[bytes], list[Result]]:
    course = Course(shutil.copytree(released, folder))
    simulator = Simulator(load_assignment(course, ASSIGNMENT).notebooks[0])
    notebooks = [simulator.notebook(student_id(number), kind) for number, kind in enumerate(SAMPLE)]
    write_canvas_files(folder, len(notebooks), notebooks)
    for command in ("roster canvas.csv", f"collect {ASSIGNMENT} download.zip", f"grade {ASSIGNMENT}"):
        run(folder, f"softmax-course {command}")
    with course.gradebook.read() as connection:
        return notebooks, list(read_results(connection, ASSIGNMENT))


def copy_results(course: Course, size: int, results: list[Result]) -> None:
    assignment = load_assignment(course, ASSIGNMENT)
    with course.gradebook.write() as connection:
        rows = register_assignment(course.gradebook, connection, assignment)
        for number in range(size):
            student = student_id(number)
            graded = fingerprint(assignment, submitted_stamp(course, ASSIGNMENT, student))
            store_result(connection, rows, replace(results[number % len(results)], student=student, fingerprint=graded))


def time_term(folder: Path, size: int, notebooks: list[bytes], results: list[Result]) -> Iterator[tuple[str, Timing]]:
    def timed(commands: dict[str, str]) -> Iterator[tuple[str, Timing]]:
        return ((name, run(folder, f"softmax-course {command}")) for name, command in commands.items())

    write_canvas_files(folder, size, notebooks)
    collect, one = f"collect {ASSIGNMENT} download.zip", f"{ASSIGNMENT} {student_id(1)}"
    yield from timed({"roster": "roster canvas.csv", "release": f"release {ASSIGNMENT}"})
    yield from timed({"collect": collect, "collect, again": collect})
    copy_results(Course(folder), size, results)
    yield from timed(
        {
            "deadline": f"deadline {ASSIGNMENT} 2020-01-01",
            "late": "late --per-day 10",
            "extend": f"extend {one} --by 1d",
            "settle": f"settle {one}",
            "attempts": f"attempts {one}",
            "match": f"match {ASSIGNMENT}",
            "status": f"status {ASSIGNMENT}",
            "report": f"report {ASSIGNMENT}",
            "export": "export",
            "export, xlsx": "export --output grades.xlsx",
            "export, Canvas": "export --format canvas --partial",
            "export, feedback": "export --feedback --partial",
        }
    )
    yield "nbgrader export", run(folder, "nbgrader export")


def main(sizes: list[int]) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        released = Path(scratch, "released")
        run(Path(scratch), "softmax-course init released")
        run(released, f"softmax-course release {ASSIGNMENT}")
        sample = graded_sample(released, Path(scratch, "sample"))
        terms = [dict(time_term(shutil.copytree(released, Path(scratch, str(size))), size, *sample)) for size in sizes]
    print("| Seconds (CPU) |", *(f"{size:,} students |" for size in sizes), "Growth in CPU |")
    print("| --- " * (len(sizes) + 2) + "|")
    for name in terms[0]:
        cells = (f"{term[name][0]:.1f} ({term[name][1]:.1f}) |" for term in terms)
        print(f"| {name} |", *cells, f"{terms[-1][name][1] / terms[0][name][1]:.1f}× |")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [200, 2000])
