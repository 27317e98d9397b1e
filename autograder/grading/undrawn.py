"""Drawing settles parts of a figure, so one that was skipped could be why a test failed."""

from autograder.course.flow import Flow, statements
from autograder.grading.repair.rebuild import Placed
from autograder.records.results import CellResult
from autograder.sandbox.protocol import Outcome

_REACH_ANY_NAME = {"globals", "locals", "vars", "eval", "exec", "get_ipython", "__main__", "doctest"}


def undrawn_behind_losses(cells: list[Placed], ran: dict[int, Outcome], results: dict[str, CellResult]) -> set[int]:
    """The cells with such a figure that set a name on which a failed test depends, or that are such a test."""
    undrawn = [index for index, outcome in ran.items() if outcome.reply.has_undrawn_figure]
    lost = [index for index in ran if _is_tried_and_lost(cells[index], results)] if undrawn else []
    if not lost:
        return set()
    code = {index: statements(cells[index].cell["source"]) for index in ran}
    flow = Flow([each for index in ran for each in code[index]])
    needed = flow.behind(frozenset(name for index in lost for each in code[index] for name in each.reads))
    above = (index for index in undrawn if index <= max(lost))
    return {at for at in above if at in lost or needed & (_REACH_ANY_NAME | flow.changed_by(code[at]))}


def _is_tried_and_lost(placed: Placed, results: dict[str, CellResult]) -> bool:
    test = results.get(placed.master.id) if placed.master else None
    if not (test and test.role == "test" and test.lost_points):
        return False
    return test.exercise not in results or bool(results[test.exercise].answer)
