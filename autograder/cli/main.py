"""Runs one command, in the course's language."""

import gc
import getpass
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autograder.cli.parser import build_parser
from autograder.course.errors import CourseError
from autograder.course.language import language, speaking


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that cannot show a name must not stop a command
    gc.set_threshold(50_000)  # libraries and facts are many objects that all stay, and walking them is slow
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin on the notebooks' cores
    arguments = build_parser().parse_args(argv)
    module, _, function = arguments.run.partition(":")
    run = getattr(importlib.import_module(f"autograder.cli.commands.{module}"), function)
    try:
        with speaking(getattr(arguments, "language", "en")):
            if "language" in arguments:  # it makes a course
                return run(arguments) or 0
            from autograder.course.folder import Course, is_course

            if "needs_no_course" in arguments and not (
                arguments.assignment or arguments.course.parts or is_course(Path())
            ):
                return run(None, arguments)
            course, arguments.actor = Course(arguments.course), f"command:{_login()}"
            language.set(course.settings.language)
            if getattr(arguments, "assignment", None):
                arguments.assignment = course.require_assignment(arguments.assignment)
            return run(course, arguments) or 0
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CourseError, OSError) as error:
        print(f"softmax-course: {error} {getattr(error, 'command_line_advice', '')}".rstrip(), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _login() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return str(os.getuid())
