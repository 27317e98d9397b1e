"""`init` and `demo`."""

import shlex
import tempfile
from argparse import Namespace
from pathlib import Path

from autograder.assignments.compile import load_assignment
from autograder.assignments.create import create_course
from autograder.cli.demo.term import run_demo
from autograder.cli.main import main
from autograder.course.language import tr


def init(arguments: Namespace) -> None:
    course = create_course(arguments.folder, arguments.language, arguments.timezone, arguments.book_url)
    names, zone, url = course.assignments(), course.settings.timezone, course.settings.book_url
    for name in names:
        load_assignment(course, name)  # puts the kit beside each master, which stock nbgrader needs too
    print(tr("Made a course in {folder} with the assignments {names}.", folder=course.folder, names=", ".join(names)))
    print(tr("Deadlines are in {zone}, and notebooks link to the book at {url}.", zone=zone, url=url))
    step = tr("Next: cd {folder}, then `softmax-course roster FILE` and `softmax-course release softmax --due TIME`.")
    print(step.format(folder=shlex.quote(str(arguments.folder))))


def demo(arguments: Namespace) -> None:
    folder = arguments.folder or Path(tempfile.mkdtemp(prefix="softmax-demo-"))
    run_demo(folder, arguments.language, [] if arguments.confined else ["--no-sandbox"], main)
