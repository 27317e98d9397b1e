"""A notebook's private folder."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

# As deep as nbgrader's `autograded/STUDENT/ASSIGNMENT`, so that a path to the course's data finds it.
_ABOVE_THE_WORK = Path("autograded", "student")


class Scratch(NamedTuple):
    root: Path  # the notebook may only read here

    @classmethod
    def inside(cls, parent: Path) -> "Scratch":
        return cls(Path(tempfile.mkdtemp(prefix="", dir=parent)))

    @property
    def home(self) -> Path:
        return self.root / "h"  # short, since a socket's whole path must fit in 108 bytes

    @property
    def temporary(self) -> Path:
        return self.home / "tmp"

    def work(self, assignment: str) -> Path:
        return self.home / _ABOVE_THE_WORK / assignment

    def fill(self, assignment: str, files: dict[str, bytes], data: tuple[tuple[str, str], ...]) -> None:
        (work := self.work(assignment)).mkdir(parents=True)
        self.temporary.mkdir()
        self.put(assignment, files)
        # Masters, students and nbgrader each run the notebook at another depth.
        for link, target in ((above / name, target) for above in work.parents[:3] for name, target in data if name):
            with contextlib.suppress(FileExistsError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)

    def put(self, assignment: str, files: dict[str, bytes]) -> None:
        work = self.work(assignment)
        for name, content in files.items():
            if "/" in name:
                (work / name).parent.mkdir(parents=True, exist_ok=True)
            with open(work / name, "wb", opener=lambda path, flags: os.open(path, flags, 0o700)) as file:
                file.write(content)

    def copy(self, other: "Scratch") -> None:
        shutil.copytree(other.home, self.home, symlinks=True)


def remove_folder(folder: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # something in it is closed to its owner, or nested too deep for Python
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], stderr=subprocess.DEVNULL)
