"""What a notebook is given: the course's variables and data, the user site, and set-up cells that ran once."""

import json
import os
import sys

import pytest

from autograder.actions.grading import Grader
from autograder.actions.releasing import release_in_force
from autograder.course.folder import Course
from autograder.grading.notebook import Machine
from autograder.sandbox.runner import run_job
from tests.grader.courses import cell, command, hand_in, released, results, small_course

ANSWER = cell("### BEGIN SOLUTION\nmine = 1\n### END SOLUTION", "mine", solution=True)


def course_with(folder, set_up, test="pass", **options):
    cells = [*(cell(each, f"given-{n}", locked=True) for n, each in enumerate(set_up)), ANSWER]
    return small_course(folder, cells=[*cells, cell(f"assert mine\n{test}", "t", points=1)], **options)


def printed(folder, student):
    cells = json.loads((folder / f"autograded/{student}/ps/ps.ipynb").read_bytes())["cells"]
    return ["".join(output.get("text", "") for output in each["outputs"]).strip() for each in cells]


def grade(folder, answers, *options):
    command(folder, "release", "ps")
    for student, source in answers.items():
        hand_in(folder, student, released(folder, mine=f"mine = {student!r}\n{source}"))
    command(folder, "grade", "ps", *options)
    return {student: result.auto_score for student, result in results(folder).items()}


def test_set_up_runs_once_and_nothing_passes_between_students(tmp_path):
    set_up = [
        "import os\nprint(os.readlink('/proc/self'))\nseen = []\nopen('log', 'w').write('start')",
        "root = os.getcwd()",
    ]
    places = "[root + '/log', '/tmp/log', '/dev/shm/other', os.path.expanduser('~/log')]"
    work = f"seen.append(mine)\nfor path in {places}:\n    with open(path, 'a') as file: file.write(mine)"
    test = f"assert seen == [mine] and [open(path).read() for path in {places}] == [f'start{{mine}}', *[mine] * 3]"
    folder = course_with(tmp_path, set_up, test=f"if mine != 1:\n    {test}")
    command(folder, "release", "ps")
    hand_in(folder, "brings", b"", name="own.txt")
    assert grade(folder, dict.fromkeys(["a", "b", "c", "brings"], work), "--jobs", 2) == dict.fromkeys(
        [*"abc", "brings"], 1
    )
    processes = {student: printed(folder, student)[0] for student in ("a", "b", "c", "brings")}
    assert processes["a"] == processes["b"] == processes["c"] != processes["brings"]


@pytest.mark.parametrize(
    "reads",
    [
        "size = len(open('ps.ipynb').read())",
        "size = sum(each.stat().st_size for each in os.scandir() if each.name.endswith('ipynb'))",
        "size = len(os.popen('cat *.ipynb').read())",
        "try:\n    os.rename('ps.ipynb', 'moved')\nexcept OSError:\n    pass\nsize = os.path.getsize('moved')",
    ],
)
def test_sharing_stops_before_a_cell_that_reads_a_notebook_and_not_before_one_that_lists_it(tmp_path, reads):
    where = "\nprint(os.readlink('/proc/self'))"
    lists = "import os\nassert [name for name in os.listdir() if name.endswith('.ipynb')] == ['ps.ipynb']"
    folder = course_with(tmp_path, [lists + where, reads + where])
    assert grade(folder, {"a": "print(size)", "b": "print(size)  # and more"}) == {"a": 1, "b": 1}
    a, b = (printed(folder, student) for student in "ab")
    assert a[0] == b[0] and a[1] != b[1]
    assert int(b[2]) - int(a[2]) == len("  # and more")


@pytest.mark.parametrize("leaves", ["", "os.symlink('/tmp/moved', here)"])
def test_a_set_up_that_moves_its_folder_passes_no_notebook_on(tmp_path, leaves):
    folder = course_with(tmp_path, [f"import os\nhere = os.getcwd()\nos.rename(here, '/tmp/moved')\n{leaves}"])
    answer = "import re\nprint(*re.findall(r'student-\\d', open('ps.ipynb').read()))"
    students = ["student-1", "student-2", "student-3"]
    assert grade(folder, dict.fromkeys(students, answer), "--jobs", 1) == dict.fromkeys(students, 1)
    assert [printed(folder, student)[1] for student in students] == students


def test_after_a_shared_set_up_each_student_reads_their_own_notebook(tmp_path):
    folder = course_with(tmp_path, ["import os\nprint(os.readlink('/proc/self'))"])
    answer = "import re\nprint(re.findall(r'student-\\d', open('ps.ipynb').read()))"
    grade(folder, dict.fromkeys(["student-1", "student-2"], answer))
    first, second = printed(folder, "student-1"), printed(folder, "student-2")
    assert first[0] == second[0]
    assert (first[1], second[1]) == ("['student-1']", "['student-2']")


@pytest.mark.parametrize(
    ("files", "is_in_use"),
    [
        ({"stray.py": "def stray(): pass"}, False),
        ({"helper.py": ""}, True),
        ({"inner.py": ""}, True),
        ({"inner/__init__.py": ""}, True),
        ({"tests/q1.py": ""}, True),
        ({"q1.py": "assert True"}, True),
        ({"plugin.py": "", "loader.py": "import pkgutil"}, True),
    ],
)
def test_only_a_module_in_use_stops_sharing_and_has_unseen_figures_drawn(tmp_path, files, is_in_use):
    shows = "import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1)).add_subplot();"
    folder = course_with(tmp_path, ["import os, helper\nprint(os.readlink('/proc/self'))", shows])
    costly = "\nimport time\nstart = time.time()\ndef ticks(axes):\n    return axes.get_xticks()"
    modules = {"helper.py": "def later():\n    import inner"} | {name: files[name] + costly for name in files}
    for name, source in modules.items():
        (path := folder / "source/ps" / name).parent.mkdir(exist_ok=True)
        path.write_text(source)
    grade(folder, dict.fromkeys("ab", ""))
    assert (printed(folder, "a")[0] != printed(folder, "b")[0]) == is_in_use
    assert ("image/png" in (folder / "autograded/a/ps/ps.ipynb").read_text()) == is_in_use


def test_sharing_stops_before_a_cell_that_draws_by_chance_and_not_before_a_seeded_one(tmp_path):
    where = "\nprint(os.readlink('/proc/self'))"
    seeded = "import os, random\nimport numpy as np\nrandom.seed(1)\nown = np.random.RandomState(2)\nrandom.random()"
    folder = course_with(tmp_path, [seeded + where, "np.random.default_rng().random()" + where])
    grade(folder, dict.fromkeys("ab", "print(random.random(), own.rand())"))
    assert [first == second for first, second in zip(printed(folder, "a"), printed(folder, "b"), strict=True)] == [
        True,
        False,
        True,
        True,
    ]


def test_a_fork_keeps_the_settings_that_live_in_context_variables(tmp_path):
    set_up = "import decimal\nimport numpy as np\ndecimal.getcontext().prec = 3\nnp.set_printoptions(precision=2)"
    grade(folder := course_with(tmp_path, [set_up]), {"s": "print(decimal.Decimal(1) / 3, np.ones(1) / 3)"})
    assert printed(folder, "s")[1] == "0.333 [0.33]"


def test_only_variables_that_are_named_go_in(tmp_path, monkeypatch):
    config = "import os\nos.environ.update(TERM_NAME='spring', DB_PASSWORD='x', LISTED='1')"
    monkeypatch.setenv("TERM_NAME", "spring")
    monkeypatch.setenv("AMBIENT", "x")
    folder = course_with(tmp_path, ["import os  # TERM_NAME, AMBIENT"], config=config)
    (folder / "course.toml").write_text("[sandbox]\nvariables = ['LISTED']")
    grade(folder, {"s": "print([name in os.environ for name in ('TERM_NAME', 'LISTED', 'DB_PASSWORD', 'AMBIENT')])"})
    assert printed(folder, "s")[1] == "[True, True, False, False]"


@pytest.mark.parametrize("data", [".", "..", "source/ps", "submitted", ".softmax-course", "link", "/proc", "absent"])
def test_a_data_folder_may_expose_nothing_of_the_course(tmp_path, data):
    folder = course_with(tmp_path, [])
    (folder / "submitted").mkdir()
    (folder / "link").symlink_to("source")
    (folder / "course.toml").write_text(f"[sandbox]\ndata = ['{data}']")
    refused = command(folder, "release", "ps", check=False)
    assert refused.returncode == 1
    assert "names the data folder" in refused.stderr


def test_a_change_to_the_data_is_graded(tmp_path):
    folder = course_with(tmp_path, ["k = open('../../data/k').read()"], test="assert mine in (1, k)")
    (folder / "data").mkdir()
    (folder / "data/k").write_text("a")
    (folder / "course.toml").write_text("[sandbox]\ndata = ['data']")
    assert grade(folder, dict.fromkeys(["a", "bb"], "")) == {"a": 1, "bb": 0}
    (folder / "data/k").write_text("bb")
    command(folder, "grade", "ps")
    assert {student: result.auto_score for student, result in results(folder).items()} == {"a": 0, "bb": 1}


def test_a_library_in_the_user_site_is_found(tmp_path):
    folder = course_with(tmp_path / "course", ["import from_user_site"], test="assert from_user_site.K")
    site = tmp_path / "home/.local/lib/python{}.{}/site-packages".format(*sys.version_info)
    site.mkdir(parents=True)
    (site / "from_user_site.py").write_text("K = 1")
    # A virtual environment has no user site, so this is the Python under it.
    paths = os.pathsep.join(path for path in sys.path if not path.startswith(sys.base_prefix) or "-packages" in path)
    script = "import sys; from autograder.cli.main import main; sys.exit(main(sys.argv[2:]))"
    environment = os.environ | {"HOME": str(tmp_path / "home"), "PYTHONPATH": paths}
    done = command(folder, "release", "ps", prefix=[sys._base_executable, "-c", script], env=environment)
    assert "full marks" in done.stdout


def test_undamaged_work_runs_once_and_a_numpy_number_is_partial_credit(tmp_path):
    test = cell("import numpy as np\n4 * np.mean([mine == 1, mine > 0])", "t", points=4)
    folder = small_course(tmp_path, cells=[ANSWER, test, cell("")])
    command(folder, "release", "ps")
    hand_in(folder, "half", released(folder, mine="mine = 2"))
    course, jobs = Course(folder), []
    machine = Machine(run=lambda job: jobs.append(job) or run_job(job))
    Grader(course, release_in_force(course, "ps"), machine).grade_class()
    assert (len(jobs), results(folder)["half"].auto_score) == (1, 2)


def test_a_part_of_a_library_that_the_master_imports_is_loaded_beforehand(tmp_path):
    test = "import sys\nassert 'scipy.special' in sys.modules\nfrom scipy import special as functions, show_config"
    assert grade(course_with(tmp_path, [], test), {"s": ""}) == {"s": 1}


@pytest.mark.parametrize(("uses", "is_shared"), [("", True), ("NAME", False)])
def test_students_who_sign_the_header_still_share_the_set_up(tmp_path, uses, is_shared):
    header = cell('NAME = ""\nCOLLABORATORS = ""')
    set_up = cell(f"import os\nprint(os.readlink('/proc/self'), {uses})", "given", locked=True)
    folder = small_course(tmp_path, cells=[header, set_up, ANSWER, cell("assert NAME == mine", "t", points=1)])
    command(folder, "release", "ps", "--no-proof")
    for student in "ab":
        notebook = released(folder, mine=f"mine = {student!r}")
        notebook["cells"][0]["source"] = f"NAME = '{student}'  # me\nCOLLABORATORS = \"none\"\n"
        hand_in(folder, student, notebook)
    command(folder, "grade", "ps")
    assert [result.auto_score for result in results(folder).values()] == [1, 1]
    assert (printed(folder, "a")[1] == printed(folder, "b")[1]) == is_shared
