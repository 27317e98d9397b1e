"""The gradebook on a real PostgreSQL server."""

from tests.grader.courses import (
    auto_scores,
    cell,
    command,
    exported,
    hand_in,
    small_cells,
    small_course,
    solved,
    write_master,
)


def test_a_term_on_postgresql(tmp_path, db_url):
    folder = small_course(tmp_path, config=f"c.CourseDirectory.db_url = {db_url!r}")
    command(folder, "release", "ps", "--due", "2027-03-01 12:00")
    hand_in(folder, "00123", solved(folder, why=""))
    hand_in(folder, "张三", solved(folder, double="def double(x):\n    raise ValueError('\\0')", why="\0"))
    command(folder, "grade", "ps")
    assert auto_scores(folder, db_url)["张三", "ps", "ps", "double-test"] == 0
    write_master(folder, [*small_cells()[:-2], cell("assert root(4) == 2", "added", points=1)])
    command(folder, "grade", "ps")
    assert {student: float(row["score"]) for student, row in exported(folder).items()} == {"00123": 6, "张三": 4}
    assert not (folder / "gradebook.db").exists()
