"""Run and Check. No kernel is kept: each starts a fresh process, and runs the cells above first."""

import re
import threading
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec.structs import replace

from autograder.assignments.needs import modules_in_use
from autograder.course.flow import ANY_NAME, statements
from autograder.course.language import book_language, language, tr
from autograder.course.python_source import free_names
from autograder.grading.evaluate import working_files
from autograder.grading.explaining import explain_stop
from autograder.grading.notebook import score_of_test
from autograder.grading.practice.handout import Handout
from autograder.grading.practice.layout import files_of, lay_out, notebooks_of
from autograder.grading.practice.outputs import Shown, shown_outputs
from autograder.grading.probes import Unjudged, observation_of
from autograder.grading.repair.rebuild import Placed
from autograder.grading.steps import inspects_a_figure, notes_its_process, set_up_key, split_set_up, without_effect
from autograder.records.drafts import Draft
from autograder.records.results import Advice, CellResult
from autograder.sandbox.protocol import Job, Observe, Outcome, Reply, RunCell, Setup, Step, Stop
from autograder.sandbox.runner import run_here
from softmaxlab.checking.judge import Finding, Judgement
from softmaxlab.checking.sheet import Sheet

_CALLS_THE_KIT = re.compile(r"^[^#\n]*\bsoftmaxlab\.(?:check|scorecard)\(", re.MULTILINE)
_LEAST_SECONDS = 60
_MOST_FRAMES, _MOST_ABOVE = 4, 3


class Trouble(NamedTuple):
    """What ended a cell."""

    key: str
    text: str
    lines: list[tuple[str, int, str]]  # the key, number and text of each that led there


class Tested(NamedTuple):
    key: str
    state: Literal["passed", "failed", "waiting"]  # it waits for a hand-in, if there is nothing to run here
    title: str = ""
    advice: Advice = Advice()
    trouble: Trouble | None = None
    outputs: list[Shown] = []


class Report(NamedTuple):
    outputs: list[Shown]
    trouble: Trouble | None
    tests: list[Tested]
    above: list[Trouble]  # only if they may explain a failure


class Practice:
    """One notebook of one draft. `ignored` is what a test may write to stderr."""

    def __init__(
        self,
        handout: Handout,
        setup: Setup,
        notebook: str,
        draft: Draft,
        ignored: re.Pattern[str] | None,
        stopped: threading.Event,
    ) -> None:
        self._handout, self._master = handout, handout.notebooks[notebook]
        self._setup, self._ignored, self._stopped = setup, ignored, stopped
        self.cells, public = lay_out(handout, notebook, draft), handout.assignment
        self._keys, self._cells = list(self.cells), list(self.cells.values())
        self._sheets = [sheet for sheet in handout.sheets if sheet.notebook == notebook]
        self._places = {it.master.id: index for index, it in enumerate(self._cells) if it.master}
        names = {f"{name}.ipynb": b"" for name in handout.notebooks}
        self._files = public.support | working_files(public, files_of(handout, draft)) | names
        code = [each.cell["source"] for each in self._cells if each.is_run]
        self._notebooks, modules = notebooks_of(handout, draft), modules_in_use(self._files, code)
        self._can_share = self._files == public.support | names and not any(map(notes_its_process, modules))
        self._draws_all = any(map(inspects_a_figure, code + modules))
        limits = public.settings.limits
        seconds = min(limits.notebook_seconds, max(_LEAST_SECONDS, 2 * limits.cell_seconds))
        self._limits = replace(limits, notebook_seconds=seconds)

    def run(self, key: str) -> Report:
        index, source = self._keys.index(key), self.cells[key].cell["source"]
        steps = sorted([*self._steps(index), *self._skipped_for(index)], key=lambda step: step.index)
        *above, outcome = self._execute([*steps, RunCell(index, source)])
        trouble, outputs = self._trouble(index, outcome), shown_outputs(outcome.reply.outputs)
        if _CALLS_THE_KIT.search(source):
            outputs.append(Shown("text", tr("Here the checks are run by the Check button.")))
        ran = {step.index: each for step, each in zip(steps, above, strict=True)}
        return Report(outputs, trouble, [], self._above(ran) if trouble else [])

    def check(self, key: str | None) -> Report:
        """The tests of that cell or, with none, all."""
        index = self._keys.index(key) if key else None
        tests = tests_of(self._cells, index)
        sheets = [it for it in self._sheets if any(self._places.get(check.cell_id) in tests for check in it.checks)]
        ran, seen = self._observe(sheets, self._steps(max(tests, default=-1) + 1, {*tests, index}))
        found = {sheet.exercise: self._find(sheet, seen[sheet.exercise]) for sheet in sheets}
        used = {name for it in found.values() if isinstance(it, Finding) and it.failures for name in it.used}
        if called := [sheet for sheet in self._sheets if sheet.exercise in used - found.keys()]:
            _, seen = self._observe(called, self._steps(max(map(self._place_of, called))))
            found |= {sheet.exercise: self._find(sheet, seen[sheet.exercise]) for sheet in called}
        broken = [name for name, it in found.items() if not isinstance(it, Finding) or it.failures]
        judged = {cell_id: it for sheet in sheets for cell_id, it in self._judge(sheet, found[sheet.exercise], broken)}
        tested = [self._tested(at, ran.get(at, Outcome(Reply())), judged) for at in tests]
        own = ran.pop(index, None) if index is not None and index not in tests else None
        trouble = self._trouble(index, own) if own and index is not None else None
        above = self._above(ran) if any(each.state == "failed" for each in tested) else []
        return Report(shown_outputs(own.reply.outputs) if own else [], trouble, tested, above)

    def _steps(self, end: int, seen: set[int | None] | None = None) -> list[RunCell]:
        steps = [
            RunCell(index, each.cell["source"], draws=self._draws_all or index in (seen or ()))
            for index, each in enumerate(self._cells[:end])
            if each.is_run and each.cell["source"].strip()
        ]
        idle = without_effect(steps)
        return [step for step in steps if step.index not in idle]

    def _skipped_for(self, index: int) -> Iterator[RunCell]:
        """Cells that grading leaves out, such as slow demonstrations, are run only for the names that they set."""
        wanted = free_names(self._cells[index].cell["source"])
        for at, each in reversed([*enumerate(self._cells[:index])]):
            source = each.cell["source"] if each.cell["cell_type"] == "code" else ""
            bound = frozenset(name for statement in statements(source) for name in statement.binds)
            is_needed, wanted = bound & {*wanted, ANY_NAME} and not each.is_run, wanted - bound
            if is_needed:
                wanted |= free_names(source)
                yield RunCell(at, source, draws=self._draws_all)

    def _execute(self, steps: Sequence[Step]) -> list[Outcome]:
        first = [it for it in takewhile(lambda step: isinstance(step, RunCell), steps[:-1]) if isinstance(it, RunCell)]
        shared, own = split_set_up(self._master.cells, first) if self._can_share else ([], first)
        key = set_up_key(self._handout.assignment, self._master.name, shared)
        ordered = [*shared, *own, *steps[len(first) :]]
        job = Job(
            self._setup, self._limits, self._files, ordered, self._handout.name, len(shared), key, self._notebooks
        )
        outcomes = dict(zip(map(id, ordered), run_here(job, self._stopped), strict=True))
        return [outcomes[id(step)] for step in steps]

    def _place_of(self, sheet: Sheet) -> int:
        return min(self._places.get(check.cell_id, len(self._cells)) for check in sheet.checks)

    def _observe(self, sheets: list[Sheet], cells: list[RunCell]) -> tuple[dict[int, Outcome], dict[str, Outcome]]:
        ordered: list[tuple[int, Step]] = [(self._place_of(it), _asking(it, it.request(it.public))) for it in sheets]
        steps = [step for _, step in sorted(ordered + [(it.index, it) for it in cells], key=lambda each: each[0])]
        done = list(zip(steps, self._execute(steps), strict=True))
        ran = {step.index: outcome for step, outcome in done if isinstance(step, RunCell)}
        return ran, {step.exercise: outcome for step, outcome in done if isinstance(step, Observe)}

    def _find(self, sheet: Sheet, outcome: Outcome) -> Finding | Stop:
        def ask(request: bytes) -> bytes:
            job = Job(self._setup, self._limits, {}, [_asking(sheet, request)])
            return observation_of(*run_here(job, self._stopped))

        try:
            return outcome.stop or Finding(sheet, sheet.public, outcome.reply.observation, ask)
        except Unjudged as unjudged:
            return unjudged.stop

    def _judge(self, sheet: Sheet, found: Finding | Stop, broken: list[str]) -> list[tuple[str, Tested]]:
        tongue, book, verdicts = book_language(language.get()), self._handout.assignment.settings.book_url, {}
        if isinstance(found, Finding):
            verdicts = Judgement(found, broken=[it for it in broken if it != sheet.exercise]).verdicts(tongue, book)
        tested = []
        for check in sheet.checks:
            title = f"{sheet.exercise}: {sheet.aspects[check.aspect].title.say(tongue)}"
            if not isinstance(found, Finding):
                advice = Advice(str(explain_stop(found, sheet.seconds or self._limits.check_seconds, self._limits)))
            else:
                it = verdicts[check.aspect]
                title = f"{sheet.exercise}: {it.message}" if it.passed else title  # which has a threshold's figure
                advice = Advice() if it.passed else Advice(it.message, it.hint, it.mistake, it.link)
            tested.append((check.cell_id, Tested("", "failed" if advice.message else "passed", title, advice)))
        return tested

    def _tested(self, index: int, outcome: Outcome, judged: dict[str, Tested]) -> Tested:
        master, key = self._cells[index].master, self._keys[index]
        assert master
        if master.id not in judged and (_CALLS_THE_KIT.search(master.solved) or not _has_code(master.solved)):
            return Tested(key, "waiting")
        most = master.points or 1.0
        has_passed = score_of_test(CellResult(master.id, "test", most), outcome, self._ignored, []) == most
        tested = judged.get(master.id, Tested(key, "passed"))
        state = tested.state if has_passed else "failed"
        trouble, outputs = self._trouble(index, outcome), shown_outputs(outcome.reply.outputs)
        return tested._replace(key=key, state=state, trouble=trouble, outputs=outputs)

    def _trouble(self, index: int, outcome: Outcome) -> Trouble | None:
        failure = outcome.reply.failure
        lines = [line for frame in (failure.frames if failure else ()) if (line := self._line(*frame))]
        lines = list(dict.fromkeys(lines))[-_MOST_FRAMES:]
        if outcome.stop:
            text = str(explain_stop(outcome.stop, self._limits.cell_seconds, self._limits))
            return Trouble(self._keys[index], text, lines)
        if failure is None:
            return None
        if failure.name == "StdinNotImplementedError":
            return Trouble(self._keys[index], tr("Nobody can type an answer to input() here, or in grading."), lines)
        return Trouble(self._keys[index], f"{failure.name}: {failure.text}".removesuffix(": ")[:2000], lines)

    def _line(self, index: int, number: int) -> tuple[str, int, str] | None:
        lines = self._cells[index].cell["source"].split("\n") if 0 <= index < len(self._cells) else []
        number += next((at for at, line in enumerate(lines) if line.strip()), 0)  # IPython drops blank first lines
        return (self._keys[index], number, lines[number - 1].strip()[:200]) if 0 < number <= len(lines) else None

    def _above(self, ran: dict[int, Outcome]) -> list[Trouble]:
        """The nearest, since an exercise that was skipped further up seldom matters."""
        found = (self._trouble(index, each) for index, each in ran.items() if not _is_test(self._cells[index]))
        return list(filter(None, found))[-_MOST_ABOVE:]


def tests_of(cells: list[Placed], index: int | None) -> list[int]:
    """A test is its own. An answer has the next run of tests, which several answers may share."""
    if index is None or _is_test(cells[index]):
        return [at for at, each in enumerate(cells) if _is_test(each) and index in (None, at)]
    master, tests = cells[index].master, list[int]()
    if not (master and master.is_solution and master.is_code):
        return []
    for at, each in enumerate(cells[index + 1 :], index + 1):
        if each.master and each.master.is_solution and each.master.is_code and (tests or master.role != "answer"):
            break
        tests += [at] * _is_test(each)
    return tests


def _has_code(source: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in source.split("\n"))


def _is_test(placed: Placed) -> bool:
    return bool(placed.master and placed.master.role == "test" and placed.is_run)


def _asking(sheet: Sheet, request: bytes) -> Observe:
    return Observe(sheet.exercise, request, sheet.seconds or 0.0)
