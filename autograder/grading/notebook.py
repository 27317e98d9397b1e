"""Runs one rebuilt notebook in the sandbox, and scores it out here."""

import re
from collections.abc import Collection
from functools import partial
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

import msgspec

from autograder.assignments.masters import Assignment, Cell, MasterCell
from autograder.assignments.needs import modules_in, modules_in_use, setup_for
from autograder.course.files import Files
from autograder.course.folder import Course
from autograder.course.nbgrader_config import ignored_stderr
from autograder.grading.explaining import explain_failure, explain_stop, quote_failure
from autograder.grading.figures import note_figures
from autograder.grading.hindrance import Hindrances, by_cause
from autograder.grading.probes import probes_of
from autograder.grading.repair.pictures import with_pictures
from autograder.grading.repair.reading import without_kit_cell
from autograder.grading.repair.rebuild import Placed, Rebuilt
from autograder.grading.steps import (
    cell_steps,
    first_hidden_test,
    notes_its_process,
    set_up_key,
    split_set_up,
    without_effect,
)
from autograder.grading.undrawn import undrawn_behind_losses
from autograder.records.reasons import Reason, because, distinct
from autograder.records.results import CellResult, NotebookResult
from autograder.sandbox.protocol import Error, Job, Outcome, Reply, RunCell, Step, Stream, Value
from autograder.sandbox.runner import Runner, outcomes_of, run_job

FAILED_OUTSIDE = "Failed"  # the name of the error that a test shows if it raised none
_NOT_RUN = Outcome(Reply())
_READS_A_NOTEBOOK = re.compile(r"ipynb|%run|nbformat|nbimporter|importnb")
_PROGRESS_BAR = re.compile(r"\r[^\r\n]{0,300}\[\d+:\d\d[^\r\n]*|\x1b\[A")  # tqdm draws them on stderr
_NUMPY_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\((\d+\.?\d*(?:e[-+]\d+)?)\)")


class Machine(NamedTuple):
    """Where notebooks run."""

    confined: bool = True
    run: Runner = run_job


class Scored(msgspec.Struct):
    result: NotebookResult
    notebook: dict[str, Any]  # with its outputs, for `autograded/`
    concerns: list[Reason]  # for the instructor


class NotebookGrader:
    def __init__(self, course: Course, assignment: Assignment, machine: Machine) -> None:
        self.assignment, self._settings, self._run = assignment, assignment.settings, machine.run
        self._ignored = ignored_stderr(course.config)
        self.setup = setup_for(course, assignment, machine.confined)
        self._probes = probes_of(course, assignment, self.setup, machine.run)
        self._released = {
            f"{it.name}.ipynb": it.as_file([cell.released for cell in it.cells]) for it in assignment.notebooks
        }
        self._common = assignment.support | dict.fromkeys(self._released, b"")
        self._modules_read_notebooks = any(map(_READS_A_NOTEBOOK.search, modules_in(assignment.support)))

    def grade(self, rebuilt: Rebuilt, files: Files, notebooks: Files) -> Scored:
        """Neither moving code nor going on past a skipped line may cost points, so each gets a try without it."""
        code = [each.cell["source"] for each in rebuilt.cells if each.is_run]
        code += modules_in({name: files[name] for name in files.keys() - self.assignment.support.keys()})
        is_read = self._modules_read_notebooks or any(map(_READS_A_NOTEBOOK.search, code))
        files = {name: b"" for name in self._common if name not in self.assignment.support} | files
        # The student's other notebooks would stop the sharing, so they come only if code speaks of notebooks.
        own = {name: without_kit_cell(it) for name, it in notebooks.items() if is_read or name in self._released}
        run = partial(self._grade, files=files | dict.fromkeys(own, b""), notebooks=self._released | own)
        scored = run(rebuilt, skips=True)
        has_lost = any(cell.lost_points for cell in scored.result.cells if cell.role == "test")
        if has_lost and (rebuilt.unmoved or scored.result.passed_over):
            as_in_jupyter = [(rebuilt.unmoved, True)] if rebuilt.unmoved else []
            as_in_jupyter += [(rebuilt.unmoved or rebuilt, False)] if scored.result.passed_over else []
            return max(scored, *(run(each, skips) for each, skips in as_in_jupyter), key=_automatic)
        return scored

    def _grade(
        self, rebuilt: Rebuilt, skips: bool, files: Files, notebooks: Files, drawn: Collection[int] = ()
    ) -> Scored:
        master, placed, limits = rebuilt.master, rebuilt.cells, self._settings.limits
        modules = modules_in_use(files, (each.cell["source"] for each in placed if each.is_run))
        probes, of_cells = self._probes[master.name], cell_steps(placed, modules, skips, drawn)
        idle = without_effect(of_cells)
        of_cells = [step for step in of_cells if step.index not in idle]
        can_share = files == self._common and not any(map(notes_its_process, modules))
        shared, own = split_set_up(master.cells, of_cells) if can_share else ([], of_cells)
        key = set_up_key(self.assignment, master.name, shared)

        def run(steps: list[Step]) -> list[Outcome]:
            job = Job(self.setup, limits, files, steps, self.assignment.name, len(shared), key, notebooks)
            return outcomes_of(job, self._run)

        steps: list[Step] = [*shared, *probes.among(placed, own)]
        done = list(zip(steps, run(steps), strict=True))
        ran = {step.index: outcome for step, outcome in done if isinstance(step, RunCell)}
        ran |= {index: Outcome(Reply()) for index in idle}
        concerns = [explain_stop(last.stop, 0, limits) for _, last in done[-1:] if last.stop == "notebook-time"]
        cells = self._score_cells(placed, files, ran, concerns)
        by_id = {cell.id: cell for cell in cells}
        note_figures(placed, ran, by_id)
        after_hidden = {it.master.id for it in placed[first_hidden_test(placed) + 1 :] if it.master}
        observed = probes.judge(done, run, by_id, after_hidden)
        concerns += [doubt for cell_id, doubt in rebuilt.doubts.items() if _answer_lost_points(cells, cell_id)]
        hindrances, hindered = Hindrances(placed, ran, files), list[Reason]()
        for index, test in ((n, it.master) for n, it in enumerate(placed) if it.master and it.master.role == "test"):
            if by_id[test.id].lost_points:
                exercise, seen = observed.get(test.id, ("", []))
                hindered += hindrances.behind(index, exercise, seen)
                hindered += hindrances.other_version(index, seen) if test.id in rebuilt.passed_at_home else []
        result = NotebookResult(master.name, cells, rebuilt.repairs, hindrances.passed_over)
        scored = Scored(
            result,
            master.as_notebook(_with_outputs(placed, ran, by_id)),
            distinct(concerns + by_cause(hindered)),
        )
        if not drawn and (doubted := undrawn_behind_losses(placed, ran, by_id)):
            return max(scored, self._grade(rebuilt, skips, files, notebooks, doubted), key=_automatic)
        return scored

    def _score_cells(
        self, placed: list[Placed], files: Files, ran: dict[int, Outcome], concerns: list[Reason]
    ) -> list[CellResult]:
        cells = []
        exercise, first_hidden = "", first_hidden_test(placed)
        for index, each in enumerate(placed):
            if each.master is None or each.master.role is None:
                continue
            cell = unscored(each.master, each.answer if each.master.is_code else with_pictures(each, files))
            outcome = ran.get(index, _NOT_RUN)
            if cell.role == "test":
                cell.exercise = exercise
                cell.score = score_of_test(cell, outcome, self._ignored, concerns)
            elif cell.role == "question" and not cell.answer:
                cell.score = 0.0
            elif cell.role == "answer":
                exercise = cell.id
            went_wrong = outcome.stop or outcome.reply.failure or cell.score == 0
            if went_wrong and (cell.answer or cell.role == "test"):
                cell.fault = explain_failure(
                    outcome, each.master.graded["source"], index >= first_hidden, self._settings.limits
                )
                cell.quoted = quote_failure(outcome, placed, index >= first_hidden)
            cells.append(cell)
        return cells


def score_of_test(cell: CellResult, outcome: Outcome, ignored: re.Pattern[str] | None, concerns: list[Reason]) -> float:
    """nbgrader's rule, once the cell is known to have run to its end."""
    if outcome is _NOT_RUN:
        concerns.append(because("skipped", name=cell.id))
    if outcome is _NOT_RUN or outcome.stop or outcome.reply.failure:
        return 0.0
    for output in outcome.reply.outputs:
        if isinstance(output, Stream) and (_is_progress(output.text) or (ignored and ignored.search(output.text))):
            continue
        if isinstance(output, Error) or (isinstance(output, Stream) and output.name == "stderr"):
            return 0.0
        if isinstance(output, Value):
            if (score := partial_credit(output.data.get("text/plain", ""), cell.max_score)) is None:
                concerns.append(because("not-a-score", name=cell.id, most=f"{cell.max_score:g}"))
            return score or 0.0
    return cell.max_score


def _is_progress(text: str) -> bool:
    rest, bars = _PROGRESS_BAR.subn("", text)
    return bool(bars) and not rest.strip()


def partial_credit(value: str, most: float) -> float | None:
    """What nbgrader gives a test that ends in this value; None where it would fail the submission."""
    if number := _NUMPY_NUMBER.fullmatch(value):  # nbgrader cannot read how NumPy 2 prints one, and gives full marks
        return float(number[1]) if float(number[1]) <= most else most
    try:
        score = float(value)
    except ValueError:
        return most if value else None
    return None if score > most else score if score >= 0 else most


def _automatic(scored: Scored) -> float:
    return sum(cell.score or 0.0 for cell in scored.result.cells)


def unscored(master: MasterCell, answer: str = "") -> CellResult:
    assert master.role is not None
    return CellResult(master.id, master.role, master.points, answer=answer, is_code=master.is_code)


def _answer_lost_points(cells: list[CellResult], answer_id: str) -> bool:
    """Its own, or those of the next run of tests, which several answers may share."""
    following = list(dropwhile(lambda cell: cell.id != answer_id, cells))
    if following and following[0].role == "answer":
        tests = dropwhile(lambda cell: cell.role != "test", following)
        return any(cell.lost_points for cell in takewhile(lambda cell: cell.role == "test", tests))
    return any(cell.lost_points for cell in following[:1])


def _with_outputs(placed: list[Placed], ran: dict[int, Outcome], results: dict[str, CellResult]) -> list[Cell]:
    """A test that failed out here shows an error, so that formgrader's page agrees with its score."""
    cells = []
    for index, each in enumerate(placed):
        cell = dict(each.cell)
        if index in ran:
            outputs = list(ran[index].reply.outputs)
            result = results.get(each.master.id) if each.master else None
            if result and result.message and not any(isinstance(output, Error) for output in outputs):
                outputs.append(Error(FAILED_OUTSIDE, "", [it for it in (result.message, result.advice.hint) if it]))
            cell |= {"outputs": msgspec.to_builtins(outputs), "execution_count": index + 1}
        cells.append(cell)
    return cells
