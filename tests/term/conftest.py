import csv
import io
import json
import re
import zipfile

import pytest
from nbgrader.api import Gradebook

from autograder.cli.main import main
from autograder.course.folder import Course

RIGHT, HALF, WRONG = "return x * x", "return x * abs(x)", "return 0"


def cell(kind, source, **marking):
    marking = {"schema_version": 3, "grade": False, "solution": False, "locked": False, **marking}
    made = {"cell_type": kind, "id": marking["grade_id"], "metadata": {"nbgrader": marking}, "source": source}
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def master(with_question):
    solved = f"def square(x):\n    ### BEGIN SOLUTION\n    {RIGHT}\n    ### END SOLUTION"
    cells = [
        cell("code", solved, grade_id="square", solution=True),
        cell("code", "assert square(3) == 9", grade_id="positive", grade=True, locked=True, points=6),
        cell("code", "assert square(-3) == 9", grade_id="negative", grade=True, locked=True, points=4),
    ]
    if with_question:
        cells.append(cell("markdown", "Signs cancel.", grade_id="why", grade=True, solution=True, points=5))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


class Term:
    """A small course, driven through the command line. `squares` is worth 10; `essay` adds a written answer for 5."""

    RIGHT, HALF, WRONG = RIGHT, HALF, WRONG

    def __init__(self, folder, capture):
        self.folder, self.root, self._capture = folder, folder / "course", capture
        for name in ("squares", "essay"):
            self.write(f"course/source/{name}/{name}.ipynb", json.dumps(master(name == "essay")))
        self.write("course/course.toml", 'timezone = "Asia/Shanghai"')
        self.configure('c.CourseDirectory.course_id = "maths"')

    @property
    def course(self):
        return Course(self.root)

    def configure(self, line):
        with (self.root / "nbgrader_config.py").open("a") as config:
            print(line, file=config)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, *arguments, code=0):
        self._capture.readouterr()
        returned = main(["-C", str(self.root), *map(str, arguments)])
        self.stdout, stderr = self._capture.readouterr()
        said = (self.stdout + stderr).decode(errors="replace")
        assert returned == code, said
        return said

    def enrol(self, text="学号,姓名\n00123,张三\n20270002,李四\n20270003,王五\n"):
        return self.run("roster", self.write("roster.csv", text))

    def notebook(self, body=RIGHT, assignment="squares", written="Two minuses."):
        notebook = master(assignment == "essay")
        notebook["cells"][0]["source"] = f"def square(x):\n    {body}"
        if assignment == "essay":
            notebook["cells"][3]["source"] = written
        return json.dumps(notebook).encode()

    @staticmethod
    def packed(files, encoding=None):
        """With an encoding, the names lack the UTF-8 flag, as from Chinese Windows or macOS."""

        class Unflagged(zipfile.ZipInfo):
            def _encodeFilenameFlags(self):
                return self.filename.encode(encoding), self.flag_bits

        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, data in files.items():
                archive.writestr(Unflagged(name) if encoding else name, data, zipfile.ZIP_DEFLATED)
        return content.getvalue()

    def collect(self, files, *options, assignment="squares", encoding=None, code=0):
        download = self.write("download.zip", self.packed(files, encoding))
        return self.run("collect", assignment, download, *options, code=code)

    def submitted(self, assignment="squares"):
        """Each student's files, without the two that nbgrader adds."""
        return {
            folder.parent.name: {
                path.relative_to(folder).as_posix(): path.read_bytes()
                for path in folder.rglob("*")
                if path.is_file() and path.name not in ("timestamp.txt", "submission_secret.txt")
            }
            for folder in self.root.glob(f"submitted/*/{assignment}")
        }

    def attempts(self, student, assignment="squares"):
        """The files of each attempt, from the zips that `attempts` lists."""
        found = []
        for path in re.findall(r"^ +(/.+\.zip)$", self.run("attempts", assignment, student), re.MULTILINE):
            with zipfile.ZipFile(path) as archive:
                found.append({name: archive.read(name) for name in archive.namelist()})
        return found

    def grades(self, *options, assignment="squares"):
        self.run("export", assignment, *options)
        return {row["student_id"]: row for row in csv.DictReader(io.StringIO(self.stdout.decode(), newline=""))}

    def scores(self, *options, assignment="squares"):
        rows = self.grades(*options, assignment=assignment)
        return {who: float(row["score"]) if row["score"] else row["status"] for who, row in rows.items()}

    def nbgrader(self):
        return Gradebook(f"sqlite:///{self.root}/gradebook.db", "maths")

    def mark(self, student, points):
        """As formgrader does."""
        with self.nbgrader() as gradebook:
            grade = gradebook.find_grade("why", "essay", "essay", student)
            grade.manual_score, grade.needs_manual_grade = points, False
            gradebook.db.commit()

    def students(self):
        with self.nbgrader() as gradebook:
            return {each.id: (each.last_name, each.first_name) for each in gradebook.students}


@pytest.fixture
def term(tmp_path, capsysbinary):
    return Term(tmp_path, capsysbinary)
