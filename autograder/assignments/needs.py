"""What an assignment's notebooks need of the sandbox: libraries, variables and data."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import get_args

from autograder.assignments.masters import Assignment, MasterNotebook
from autograder.course.errors import CourseError
from autograder.course.files import Files
from autograder.course.folder import Course, Stage
from autograder.course.language import tr
from autograder.course.python_source import imported_modules, imports
from autograder.course.settings import FILE_NAME
from autograder.sandbox.protocol import Setup
from softmaxlab.authoring.masters import checked_exercises
from softmaxlab.checks import secrecy

_PRIVATE = (".softmax-course", ".git", "mistakes", "unmatched", "reports", "solution")
_LOADERS = {
    "import_module",
    "__import__",
    "pkgutil",
    "runpy",
    "exec",
    "exec_module",
    "load_module",
    "get_ipython",
    "nbimporter",
    "importnb",
    "nbformat",
}
_OF_THE_MACHINE = ("/proc", "/sys", "/dev", "/run", "/etc")


def libraries_of(notebooks: list[MasterNotebook], support: Files) -> list[str]:
    sources = _solved_code(notebooks)
    words = set(re.findall(r"\w+", "\n".join(sources)))
    sources += modules_in(
        {name: code for name, code in support.items() if Path(name.removesuffix("/__init__.py")).stem in words}
    )
    local = local_modules(support)
    imported = {module for source in sources for module in imported_modules(source)}
    libraries = {module for module in imported if module.split(".")[0] not in local}
    if "torch" in libraries and any("optim" in source for source in sources):
        libraries.add("torch._dynamo")  # the first optimizer imports it, which takes seconds
    if any("ipykernel" in source for source in sources):
        libraries.add("ipykernel")  # as it is in a kernel, where code looks for it in `sys.modules`
    return sorted(libraries)


def _solved_code(notebooks: list[MasterNotebook]) -> list[str]:
    return [cell.solved for notebook in notebooks for cell in notebook.cells if cell.is_code and not cell.is_skipped]


def local_modules(files: Files) -> set[str]:
    """What may be imported from these files, once a notebook has put one of their folders on `sys.path`."""
    tops = {name.partition("/")[0].removesuffix(".py") for name in files}
    modules = [Path(name) for name in files if name.endswith(".py")]
    loose = (it for it in modules if str(it.with_name("__init__.py")) not in files)  # `kit/torch.py` is not torch
    return tops | {it.stem for it in loose} | {it.parent.name for it in modules if it.stem == "__init__"}


def modules_in(files: Files) -> list[str]:
    return [content.decode(errors="replace") for name, content in files.items() if name.endswith(".py")]


def modules_in_use(files: Files, code: Iterable[str]) -> list[str]:
    """Without stray scripts: those that nothing else names, and that no test runner or loader could find by itself."""
    if not (modules := [name for name in files if name.endswith(".py")]):
        return []
    words = {name: _words_in(files[name]) for name in modules}
    words[""] = frozenset(re.findall(r"\w+", cells := "\n".join(code)))
    may_load_any = "%run" in cells or any(not _LOADERS.isdisjoint(each) for each in words.values())

    def is_in_use(name: str) -> bool:
        stem = Path(name.removesuffix("/__init__.py")).stem
        is_named = not stem.isidentifier() or any(stem in words[other] for other in words if other != name)
        return may_load_any or is_named or "test" in name.lower() or "assert" in words[name]

    return modules_in({name: files[name] for name in modules if is_in_use(name)})


@lru_cache(maxsize=128)
def _words_in(content: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", content.decode(errors="replace")))


def setup_for(course: Course, assignment: Assignment, confined: bool) -> Setup:
    wanted = assignment.settings.sandbox
    seen = [cell.released["source"] for notebook in assignment.notebooks for cell in notebook.cells]
    named = set(re.findall(r"\w+", "\n".join(seen + modules_in(assignment.support))))
    names = (course.config_variables & named | {*wanted.variables}) & os.environ.keys()
    variables = tuple((name, os.environ[name]) for name in sorted(names))
    data = tuple(data_folder(course, written) for written in wanted.data)
    hidden = (str(course.root), *secrecy_of(assignment).withheld)
    libraries = (*assignment.libraries, *_parts_of_libraries(assignment))
    return Setup(libraries, hidden, confined, data, variables)


def secrecy_of(assignment: Assignment) -> secrecy.Secrecy:
    released = (it.as_notebook([cell.released for cell in it.cells]) for it in assignment.notebooks)
    return secrecy.of(checked_exercises(released))


def _parts_of_libraries(assignment: Assignment) -> list[str]:
    """`from scipy import stats` loads far more than `scipy` does. A name that is no module is passed over."""
    packages = {name for name in assignment.libraries if "." not in name} - sys.stdlib_module_names
    found = (each for source in _solved_code(assignment.notebooks) for each in imports(source))
    return sorted({f"{package}.{name}" for package, name in found if package in packages and name[:1].islower()})


def data_folder(course: Course, written: str) -> tuple[str, str]:
    path = Path(os.path.normpath(course.folder / Path(written).expanduser()))
    if not (real := path.resolve()).is_dir():
        raise CourseError(tr("{file} names the data folder {path}, which is not there.", file=FILE_NAME, path=path))
    if exposed := _exposed_by(course, real):
        message = tr("{file} names the data folder {path}, but students' code must not read {exposed}. Name another.")
        raise CourseError(message.format(file=FILE_NAME, path=path, exposed=exposed))
    return str(path.relative_to(course.root)) if path.is_relative_to(course.root) else "", str(real)


def _exposed_by(course: Course, folder: Path) -> Path | None:
    work = [course.path(stage, name, who) for stage in get_args(Stage) for name, who in _places(course, stage)]
    tops = [course.root / getattr(course.layout, f"{stage}_directory") for stage in get_args(Stage)]
    closed = [
        *work,
        *tops,
        course.exchange,
        *(course.root / name for name in _PRIVATE),
        *map(Path, _OF_THE_MACHINE),
    ]
    gradebook = [Path(course.layout.db_url.partition(":///")[2])] * course.layout.db_url.startswith("sqlite")
    above = [course.root, course.folder, Path.home(), Path(tempfile.gettempdir()), *gradebook]
    inside = (path for path in [*above, *closed] if (course.folder / path).resolve().is_relative_to(folder))
    return next(inside, None) or next((path for path in closed if folder.is_relative_to(path.resolve())), None)


def _places(course: Course, stage: Stage) -> list[tuple[str, str]]:
    """A layout may put the stage last, and a master may be a link to somewhere else."""
    is_of_students = stage not in ("source", "release")
    return [
        (name, who) for name in course.assignments() for who in (course.submitters(name)[:1] if is_of_students else ".")
    ]
