"""Right work gets its points however the notebook was mangled."""

import copy
import json
import os
import shutil

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.assignments.compile import load_assignment
from autograder.course.folder import Course
from autograder.grading.repair.finding import find_notebook
from autograder.grading.repair.reading import Unreadable
from tests.grader.courses import (
    answer,
    cell,
    cells_of,
    command,
    feedback,
    find,
    hand_in,
    released,
    results,
    solved,
    write_master,
)

STUB = "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
DAMAGE = {}


def damage(function):
    DAMAGE[function.__name__] = function
    return function


def after(notebook, grade_id, *added):
    at = notebook["cells"].index(find(notebook, grade_id)) + 1
    notebook["cells"][at:at] = added


def twin(notebook, grade_id, source=None):
    copied = copy.deepcopy(find(notebook, grade_id)) | {"id": "copied"}
    return copied if source is None else copied | {"source": source}


def take(notebook, grade_id, left):
    taken, find(notebook, grade_id)["source"] = find(notebook, grade_id)["source"], left
    return taken


@damage
def answer_copied(nb):
    after(nb, "double", twin(nb, "double"))


@damage
def stub_copied_below_the_answer(nb):
    after(nb, "double", twin(nb, "double", STUB))


@damage
def check_copied(nb):
    after(nb, "root-test", twin(nb, "double-test"))


@damage
def split_inside_a_function(nb):
    find(nb, "double")["source"] = "def double(x):\n    y = 2 * x"
    after(nb, "double", twin(nb, "double", "    return y"))


@damage
def split_in_three_with_the_label_last(nb):
    find(nb, "double")["source"] = "    return y"
    nb["cells"][2:2] = [cell("def double(x):"), cell("    y = 2 * x")]


@damage
def split_between_helper_and_answer(nb):
    find(nb, "double")["source"] = "TWO = 2"
    after(nb, "double", twin(nb, "double", "def double(x):\n    return TWO * x"))


@damage
def checks_deleted(nb):
    nb["cells"] = [each for each in nb["cells"] if "assert" not in each["source"]]


@damage
def setup_deleted(nb):
    nb["cells"].remove(find(nb, "setup"))


@damage
def answer_made_markdown(nb):
    find(nb, "root").update(cell_type="markdown", source=f"```python\n{find(nb, 'root')['source']}\n```")


@damage
def answer_made_raw(nb):
    find(nb, "root")["cell_type"] = "raw"


@damage
def written_answer_made_code(nb):
    find(nb, "why")["cell_type"] = "code"


@damage
def check_made_markdown(nb):
    find(nb, "root-test")["cell_type"] = "markdown"


@damage
def answer_in_a_new_cell_above_the_stub(nb):
    after(nb, "setup", cell(take(nb, "double", STUB)))


@damage
def answer_in_a_new_cell_at_the_end(nb):
    nb["cells"].append(cell(take(nb, "double", STUB)))


@damage
def answer_cell_replaced(nb):
    nb["cells"][2] = cell(find(nb, "double")["source"])


@damage
def answer_in_the_test_cell(nb):
    find(nb, "double-test")["source"] = take(nb, "double", STUB) + "\nassert double(2) == 4"


@damage
def both_answers_in_one_cell(nb):
    find(nb, "root")["source"] += "\n\n" + take(nb, "double", STUB)


@damage
def answer_in_a_copy_of_another(nb):
    nb["cells"][5] = twin(nb, "double", find(nb, "root")["source"])


@damage
def helper_defined_at_the_end(nb):
    find(nb, "double")["source"] = "def double(x):\n    return twice(x)"
    nb["cells"] += [cell("import operator"), cell("def twice(x):\n    return operator.add(x, x)")]


@damage
def import_added_to_the_locked_cell(nb):
    find(nb, "setup")["source"] += "\nimport operator as op"
    find(nb, "double")["source"] = "def double(x):\n    return op.add(x, x)"


@damage
def written_answer_in_a_new_cell(nb):
    after(nb, "why", cell(take(nb, "why", "YOUR ANSWER HERE"), kind="markdown"))


@damage
def written_answer_in_the_question(nb):
    find(nb, "ask")["source"] += "\n\n" + take(nb, "why", "YOUR ANSWER HERE")


@damage
def metadata_and_ids_stripped(nb):
    for number, each in enumerate(nb["cells"]):
        each.update(metadata={}, id=str(number))


@damage
def only_the_answers_in_a_new_notebook(nb):
    nb["cells"] = [cell(find(nb, name)["source"]) for name in ("double", "root")] + [
        cell(find(nb, "why")["source"], kind="markdown")
    ]


@damage
def cells_reversed(nb):
    nb["cells"].reverse()


HARMLESS = {
    "foreign_kernel": lambda nb: nb["metadata"].update(kernelspec={"name": "conda-env-py", "language": "julia"}),
    "answer_tagged_to_skip": lambda nb: find(nb, "double")["metadata"].update(tags=["skip-execution"]),
    "points_raised": lambda nb: find(nb, "root-test")["metadata"]["nbgrader"].update(points=100),
    "old_schema": lambda nb: find(nb, "root")["metadata"]["nbgrader"].update(schema_version=0),
    "no_version": lambda nb: nb.pop("nbformat"),
    "own_failing_cell": lambda nb: after(nb, "double", cell("1 / 0")),
    "star_import_and_later_scratch": lambda nb: (
        after(nb, "setup", cell("from math import *")),
        find(nb, "double").update(source="def double(x):\n    return round(tau / pi) * x"),
        nb["cells"].append(cell("pi = [0.2, 0.8]")),
    ),
    "setup_typed_again": lambda nb: (
        after(nb, "double-test", cell("import math"), cell("HALF = double(0.25)")),
        find(nb, "root").update(source="def root(x):\n    return x ** HALF"),
    ),
    "many_indented_cells": lambda nb: nb["cells"].extend(cell(f"    x{n} = (") for n in range(300)),
    "lone_surrogate": lambda nb: after(nb, "double", cell("# \ud800")),
}
SAVED_AS = {
    "bom_and_crlf": (
        "ps.ipynb",
        lambda text: b"\xef\xbb\xbf" + text.replace("\\n", "\\r\\n").replace("\n", "\r\n").encode(),
    ),
    "utf16": ("ps.ipynb", lambda text: text.encode("utf-16")),
    "renamed": ("PS (1).IPYNB", str.encode),
    "browser_suffix": ("ps.ipynb.json", str.encode),
    "no_suffix": ("homework", str.encode),
    "in_a_folder": ("ps/my work/ps.ipynb", str.encode),
}
UNREADABLE = {
    "empty": (b"", "empty"),
    "cut_short": (b'{"cells": [{"cell_type": "co', "cut short"),
    "not_utf8": ('{"cells": ["答案"]}'.encode("gbk"), "UTF-8"),
    "other_json": (b"[1, 2]", "no notebook cells"),
    "deeply_nested": (b"[" * 100_000, "not a notebook"),
    "other_notebook": (json.dumps({"cells": [cell("print(1)")]}).encode(), "not ps.ipynb"),
}


@pytest.fixture(scope="module")
def course(small_template, tmp_path_factory):
    folder = shutil.copytree(small_template, tmp_path_factory.mktemp("repair") / "course")
    for student, change in (DAMAGE | HARMLESS).items():
        notebook = solved(folder)
        change(notebook)
        hand_in(folder, student, notebook)
    for student, (name, encode) in SAVED_AS.items():
        hand_in(folder, student, encode(json.dumps(solved(folder), indent=1)), name=name)
    for student, (content, _) in UNREADABLE.items():
        hand_in(folder, student, content)
    hand_in(folder, "clean", solved(folder))
    hand_in(folder, "blank", released(folder))
    hand_in(folder, "worked_in_a_copy", released(folder))
    hand_in(folder, "worked_in_a_copy", solved(folder), name="ps-Copy1.ipynb")
    wrong = "def double(x):\n    return x"
    hand_in(folder, "two_files", solved(folder, double=wrong))
    hand_in(folder, "two_files", solved(folder), name="final.ipynb")
    for student, (first, second) in {"draft_below": (0, 1), "draft_above": (1, 0)}.items():
        versions = ["def double(x):\n    return x + x", wrong]
        notebook = solved(folder, double=versions[first])
        after(notebook, "double", twin(notebook, "double", versions[second]))
        hand_in(folder, student, notebook)
    before = {path: path.read_bytes() for path in (folder / "submitted").rglob("*") if path.is_file()}
    command(folder, "grade", "ps")
    assert before == {path: path.read_bytes() for path in (folder / "submitted").rglob("*") if path.is_file()}
    return folder, results(folder)


@pytest.mark.parametrize("student", [*DAMAGE, *HARMLESS, *SAVED_AS, "worked_in_a_copy", "draft_above", "clean"])
def test_right_work_gets_its_points(course, student):
    folder, graded = course
    result = graded[student]
    assert (result.auto_score, result.problem) == (5, None)
    assert cells_of(result)["why"].answer == "A square is at least 0."
    nbformat.validate(json.loads((folder / "autograded" / student / "ps" / "ps.ipynb").read_bytes()))


@pytest.mark.parametrize("student", [*DAMAGE, "renamed", "worked_in_a_copy"])
def test_each_repair_is_reported_to_the_student(course, student):
    folder, graded = course
    assert graded[student].notebooks[0].repairs
    assert str(graded[student].notebooks[0].repairs[0]).split(":")[0].split("'")[0] in feedback(folder, student)


def test_sound_notebooks_are_not_repaired(course):
    assert [course[1][student].notebooks[0].repairs for student in ("clean", "blank")] == [[], []]
    assert [each.score for each in course[1]["blank"].cells() if each.max_score] == [0, 0, 0]


@pytest.mark.parametrize(("student", "named"), [("two_files", "final.ipynb"), ("draft_below", "double")])
def test_an_ambiguity_that_costs_points_goes_to_the_instructor(course, student, named):
    assert course[1][student].problem == "needs attention"
    assert named in course[1][student].reason


@pytest.mark.parametrize("student", UNREADABLE)
def test_unreadable_work_has_a_reason_and_no_score(course, student):
    result = course[1][student]
    assert result.problem == "unreadable"
    assert UNREADABLE[student][1] in result.reason
    assert {each.score for each in result.cells()} == {None}


@pytest.fixture(scope="module")
def rebuild(small_template):
    assignment = load_assignment(Course(small_template), "ps")
    return lambda notebook: (
        find_notebook(assignment, assignment.notebooks[0], {"ps.ipynb": json.dumps(notebook).encode()}).rebuilt
    )


EDITS = st.lists(
    st.tuples(st.sampled_from(["copy", "strip", "move", "delete", "note"]), st.integers(0), st.integers(0))
)


@settings(max_examples=300)
@given(EDITS)
def test_no_series_of_edits_loses_code_or_a_test(small_template, rebuild, edits):
    cells = solved(small_template)["cells"]
    for edit, first, second in edits:
        chosen, place = cells[first % len(cells)], second % len(cells)
        if edit == "copy":
            cells.insert(place, copy.deepcopy(chosen))
        elif edit == "strip":
            chosen.update(metadata={}, id="x")
        elif edit == "move":
            cells.insert(place, cells.pop(first % len(cells)))
        elif edit == "note":
            cells.insert(place, cell("scratch = 1"))
        elif "def " not in chosen["source"]:
            cells.remove(chosen)
    rebuilt = rebuild({"cells": cells})
    passed, namespace = [], {}
    for placed in rebuilt.cells:
        if placed.is_run:
            exec(placed.cell["source"], namespace)
            passed += [placed.master.id] if placed.master and placed.master.role == "test" else []
    assert passed == ["double-test", "root-test"]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12) | st.sampled_from(["double", "code", "def f(:"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["source", "metadata", "nbgrader", "grade_id", "attachments", "id"]), inner)
    ),
    max_leaves=12,
)


@given(st.lists(ANY_JSON, max_size=4))
def test_any_json_among_the_cells_is_survived(small_template, rebuild, junk):
    assert "return y" in "".join(
        p.cell["source"] for p in rebuild({"cells": solved(small_template)["cells"] + junk}).cells
    )
    with pytest.raises(Unreadable):
        rebuild({"sheets": junk})


def test_odd_files_cost_nothing_and_stop_nobody(small):
    hand_in(small, "s", solved(small))
    folder = hand_in(small, "s", b"1", name="data/table.txt").parent
    hand_in(small, "folder", solved(small), name="ps.ipynb/mine.ipynb")
    hand_in(small, "folder", b"1", name="ps.ipynb/timestamp.txt/x")
    hand_in(small, os.fsdecode("张三".encode("gbk")), solved(small))
    assert "not UTF-8" in command(small, "grade", "ps").stdout
    shutil.rmtree(folder)
    hand_in(small, "s", b"now a file", name="data")
    command(small, "grade", "ps")
    assert {student: result.auto_score for student, result in results(small).items()} == {"s": 5, "folder": 5}


def test_notebooks_that_share_their_ids_are_told_apart(small):
    def part(number, topic):
        return [
            cell(topic, kind="markdown"),
            answer("q1", f"def f{number}():", f"return {number}"),
            cell(f"assert f{number}() == {number}, {topic!r}", "t1", points=number),
        ]

    work = {}
    for number, topic in [(1, "Count the apples in a basket."), (2, "How many wheels does a bicycle have?")]:
        write_master(small, part(number, topic), "two", f"part{number}")
        work[number] = json.dumps({"cells": part(number, topic)}).encode()
    hand_in(small, "renamed", work[2], "two", "a.ipynb")
    hand_in(small, "renamed", work[1], "two", "b.ipynb")
    hand_in(small, "cut", work[1], "two", "part1.ipynb")
    hand_in(small, "cut", work[2][:50], "two", "part2 (1).ipynb")
    hand_in(small, "twice", work[1], "two", "part1.ipynb")
    hand_in(small, "twice", work[1], "two", "part2.ipynb")
    command(small, "grade", "two")
    assert {student: (result.auto_score, result.problem) for student, result in results(small, "two").items()} == {
        "renamed": (3, None),
        "cut": (1, "needs attention"),
        "twice": (1, "needs attention"),
    }
