import csv
import io
import re
from datetime import datetime

import openpyxl
import pytest
from bs4 import BeautifulSoup
from nbgrader.plugins import CsvExportPlugin

from autograder.actions.editing import editing
from autograder.records.facts import GRADER
from autograder.records.ledger import read_details
from autograder.records.results import Advice

CANVAS = "Student;ID;SIS User ID;Section;{}\n    Points Possible;;;;{}\n=cmd;41;s1;A;\n"


@pytest.fixture
def graded(term):
    term.enrol('id,last name,first name\ns1,"=HYPERLINK(""x"")",@Al\n007,张,三\n')
    term.run("release", "squares", "--due", "2027-03-01")
    term.collect({"HW_s1_attempt_2027-03-01-10-00-00_squares.ipynb": term.notebook(term.HALF)})
    term.run("grade", "squares")
    return term


def test_the_csv_is_nbgraders_with_a_status(graded):
    with graded.nbgrader() as gradebook:
        for student in gradebook.students:  # which nbgrader would write unquoted
            student.last_name, student.first_name = "Bo", "Al"
        gradebook.db.commit()
        CsvExportPlugin(to=str(graded.folder / "stock.csv")).export(gradebook)
    stock = {row["student_id"]: row for row in csv.DictReader((graded.folder / "stock.csv").read_text().splitlines())}
    assert list(graded.grades()["s1"].items()) == [*stock["s1"].items(), ("status", "graded")]
    assert graded.scores()["007"] == "missing"
    assert graded.grades("--zero-missing")["007"] == stock["007"] | {"status": "missing"}


def test_names_and_ids_stay_text(graded):
    row = graded.grades()["s1"]
    assert (row["last_name"], row["first_name"]) == ('\'=HYPERLINK("x")', "'@Al")
    graded.run("export", "-o", graded.folder / "grades.xlsx")
    page = openpyxl.load_workbook(graded.folder / "grades.xlsx").active
    assert [page[place].value for place in ("D2", "E2", "J2", "E3", "J3")] == ["007", "张", None, '=HYPERLINK("x")', 6]
    assert page["E3"].data_type == "s"


def test_scores_from_before_a_test_was_fixed_are_not_exported(graded):
    source = graded.root / "source/squares/squares.ipynb"
    source.write_text(source.read_text().replace("square(-3) == 9", "square(0) == 0"))
    graded.run("release", "squares")
    assert graded.scores()["s1"] == "needs attention"
    assert 's1 @Al =HYPERLINK("x"): to be regraded' in graded.run("status")
    graded.run("grade", "squares")
    assert graded.scores()["s1"] == 10


def test_unfinished_work_is_blank_and_never_zero(term):
    term.enrol("id\nwaits\nbroken\nrewrites\n")
    term.run("release", "essay")
    work = term.notebook(assignment="essay")
    term.collect({"waits.ipynb": work, "broken.ipynb": b"%PDF-1.4", "rewrites.ipynb": work}, assignment="essay")
    term.run("grade", "essay")
    term.mark("rewrites", 5)
    term.collect({"rewrites.ipynb": term.notebook(assignment="essay", written="On second thought")}, assignment="essay")
    term.write("course/submitted/newcomer/essay/essay.ipynb", work)
    assert term.scores("--zero-missing", assignment="essay") == {
        "waits": "awaiting marks",
        "broken": "unreadable",
        "rewrites": "needs attention",
        "newcomer": "needs attention",
    }
    assert {row["raw_score"] for row in term.grades(assignment="essay").values()} == {""}
    assert term.scores("--partial", assignment="essay")["waits"] == 10

    term.run("grade", "essay")
    assert "rewrites: awaiting marks (an answer changed after it was marked)" in term.run("status")
    term.run("settle", "essay", "broken")
    assert term.scores(assignment="essay")["broken"] == 0


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from within nbgrader
def test_a_course_that_nbgrader_graded_exports(term):
    with term.nbgrader() as gradebook:
        gradebook.add_assignment("squares", duedate="2027-03-01 00:00:00 UTC")
        gradebook.add_notebook("squares", "squares")
        gradebook.add_grade_cell("positive", "squares", "squares", max_score=6, cell_type="code")
        gradebook.add_task_cell("tidy", "squares", "squares", max_score=2, cell_type="markdown")
        gradebook.add_student("s1")
        submission = gradebook.add_submission("squares", "s1", timestamp=datetime(2027, 3, 2))
        submission.notebooks[0].late_submission_penalty = 1
        test, task = (gradebook.find_grade(name, "squares", "squares", "s1") for name in ("positive", "tidy"))
        test.auto_score, test.needs_manual_grade, task.manual_score, task.extra_credit = 6, False, 1, 0.5
        gradebook.db.commit()
    term.write("course/submitted/s1/squares/squares.ipynb", term.notebook(term.HALF))
    stamp = term.write("course/submitted/s1/squares/timestamp.txt", "2027-03-02 00:00:00.000000 UTC")
    assert (term.scores(), term.grades()["s1"]["max_score"]) == ({"s1": 6.5}, "8.0")
    term.run("report", "squares")
    assert "positive" in (term.root / "reports/squares.html").read_text()
    stamp.write_text("2027-03-03 00:00:00.000000 UTC")
    assert (term.scores(), term.grades()["s1"]["timestamp"]) == ({"s1": 6.5}, "2027-03-03 00:00:00")
    stamp.write_text("2027-03-04 00:00:00.000000 UTC")
    stamp.with_name("squares.ipynb").write_bytes(term.notebook())
    assert term.scores() == {"s1": "needs attention"}


def test_the_right_column_is_filled_or_asked_for(graded):
    def export(heading, maximum, *options, code=0):
        template = graded.write("canvas.csv", CANVAS.format(heading, maximum))
        said = graded.run("export", "--format", "canvas", "--template", template, *options, code=code)
        return said if code else list(csv.reader(io.StringIO(graded.stdout.decode()), delimiter=";"))

    assert "--template FILE" in graded.run("export", "--format", "canvas", code=1)
    assert export("squares (7)", "2,50")[2] == ["'=cmd", "41", "s1", "A", "1,50"]
    assert export("squares (7)", "1,000.00")[2][4] == "600.00"
    assert "does not take points" in export("squares (7)", "(read only)", code=1)
    assert [row[4:] for row in export("Quiz (7)", "5.00")] == [["squares"], ["10.00"], ["6.00"]]
    assert "one of: Squares quiz (7)" in export("Squares quiz (7)", "5.00", code=1)
    assert export("第一次作业 (7)", "100.00", "--column", "第一次作业")[2][4] == "60.00"
    wrong = graded.run("export", "--format", "moodle", "--template", graded.folder / "canvas.csv", code=1)
    assert "does not look like Moodle" in wrong


def test_the_report_ranks_mistakes_and_doubts_a_check_that_all_fail(term):
    students = [f"pupil{number}" for number in range(5)]
    term.enrol("\n".join(["id", *students, "absent"]))
    term.run("release", "squares")
    term.collect({f"{who}.ipynb": term.notebook(term.WRONG if who == "pupil0" else term.HALF) for who in students})
    term.run("grade", "squares")
    with editing(term.course, GRADER) as edit:  # plain asserts recognise no mistakes, so these are put in
        record = edit.open("squares")
        for who in students:
            result = record.standing(who).counting.result
            [notebook] = read_details(edit.connection, [result])[result.id]
            for cell in notebook.cells:
                if cell.score == 0:
                    cell.advised = {"en": Advice(mistake="<i>Constant</i>" if who == "pupil0" else "Keeps the sign")}
            edit.add(result, [notebook])
    assert "negative fails for 5 of 5" in term.run("report", "squares")
    html = (term.root / "reports/squares.html").read_text()
    page = BeautifulSoup(html, "html.parser")
    assert [each.text for each in page.select(".suspect code")] == ["negative"]
    assert [each.text for each in page.select(".mistakes strong")] == ["Keeps the sign", "<i>Constant</i>"]
    assert re.findall(r"\d of \d students", page.text) == ["4 of 5 students", "1 of 5 students"]
    assert page.select_one("tbody tr").text.split() == ["square", "4", "1", "4.8", "/", "10"]
    assert not re.search("<script|src=|<link|pupil", html)
