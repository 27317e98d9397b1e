"""Turns a rebuilt notebook into the sandbox's steps: which are lenient, which draw, and how many everyone shares."""

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby, takewhile

from autograder.assignments.masters import Assignment, MasterCell
from autograder.course.flow import statements
from autograder.grading.repair.rebuild import Placed
from autograder.sandbox.protocol import RunCell

# What a fork cannot carry over, and `Inheritance` cannot see.
_NOTES_ITS_PROCESS = re.compile(
    r"\b(?:time|time_ns|perf_counter|monotonic|process_time|thread_time|default_timer|now|utcnow|today|getpid|getppid"
    r"|current_process|Process|getrusage|times)\s*\(|\b(?:asyncio|await|nest_asyncio|tornado)\b"
)
_ONLY_NAMES_TEXT = re.compile(r"""(?:(?:[A-Z_]+ *= *(?:"[^"\\\n]*"|'[^'\\\n]*'))? *+(?:#.*+)?(?:\n|\Z))++""")
_IMPORTS_THE_KIT = re.compile(r"^import softmaxlab$", re.MULTILINE)
ONLY_CHECKS = re.compile(r'import softmaxlab\s+softmaxlab\.(?:check|scorecard)\((?:"[\w-]+")?\)\s*')
# Drawing a figure settles these, and captured output holds it.
_INSPECTS_A_FIGURE = re.compile(
    r"\.get_\w*(?:colors?|position|tick\w*|[xyz]lim|bound|extents?|bbox|offset_text|transform|children|renderer)\b"
    r"|\b(?:canvas|transData|bbox|viewLim|_facecolors|[xy]ticks\(\)|[xy]lim\(\))"
    r"|\bcapture_output\(|%%capture +\w"
)


def first_hidden_test(cells: list[Placed]) -> int:
    hidden = (index for index, each in enumerate(cells) if each.is_run and each.master and each.master.has_hidden_part)
    return next(hidden, len(cells))


def is_students(placed: Placed) -> bool:
    return placed.master is None or placed.cell["source"] != placed.master.graded["source"]


def cell_steps(cells: list[Placed], modules: list[str], skips: bool, drawn: Collection[int]) -> list[RunCell]:
    code = [*modules, *(each.cell["source"] for each in cells if each.is_run)]
    seen = {*range(len(cells))} if any(map(inspects_a_figure, code)) else {*_with_figures_seen(cells), *drawn}
    return [
        RunCell(index, placed.cell["source"], skips and is_students(placed), index in seen)
        for index, placed in enumerate(cells)
        if placed.is_run and placed.cell["source"].strip()
    ]


@lru_cache(maxsize=1024)
def inspects_a_figure(source: str) -> bool:
    return bool(_INSPECTS_A_FIGURE.search(source))


def without_effect(steps: list[RunCell]) -> set[int]:
    """The cells that only call the kit's checks, which do nothing in the sandbox, once the kit is imported."""
    importing = next(
        (step.index for step in steps if not step.is_lenient and _IMPORTS_THE_KIT.search(step.source)), None
    )
    later = (step for step in steps if importing is not None and step.index > importing)
    return {step.index for step in later if ONLY_CHECKS.fullmatch(step.source)}


def _with_figures_seen(cells: list[Placed]) -> set[int]:
    """Feedback shows a student's own, up to the first hidden test. A marker sees all that lie near a question."""
    seen = {index for index, each in enumerate(cells[: first_hidden_test(cells)]) if each.answer or not each.master}
    for _, between_tests in groupby(range(len(cells)), key=lambda index: _role(cells[index]) == "test"):
        near = {*between_tests}
        if any(_role(cells[index]) in ("question", "task") for index in near):
            seen |= near
    return seen


def _role(placed: Placed) -> str | None:
    return placed.master.role if placed.master else None


def split_set_up(master: list[MasterCell], steps: list[RunCell]) -> tuple[list[RunCell], list[RunCell]]:
    """The course's own set-up, and the rest. There is none if the student changed it, or ran code before its end.

    A cell such as `NAME = ""` is theirs to fill in, and can wait until after a set-up that does not use it.
    """
    code = (cell for cell in master if cell.is_code and not cell.is_skipped and cell.graded["source"].strip())
    given = [cell.graded["source"] for cell in takewhile(_can_be_shared, code)]
    shared, signed = list[RunCell](), list[RunCell]()
    for step, source in zip(steps, given, strict=False):
        if _is_a_signature(source, given) and _is_a_signature(step.source, [it for it in given if it != source]):
            signed.append(step)
        elif step.source == source:
            shared.append(step)
        else:
            return [], steps
    return shared, signed + steps[len(given) :]


def set_up_key(assignment: Assignment, notebook: str, shared: list[RunCell]) -> str:
    """Jobs with the same key are forked from one run of their shared steps."""
    return f"{assignment.fingerprint} {notebook} {[(it.index, it.draws) for it in shared]}"


def _is_a_signature(source: str, set_up: list[str]) -> bool:
    if not _ONLY_NAMES_TEXT.fullmatch(source):
        return False
    others = {word for other in set_up if other != source for word in re.findall(r"\w+", other)}
    return others.isdisjoint(re.findall(r"^\w+", source, re.MULTILINE))


def notes_its_process(module: str) -> bool:
    """As it is imported."""
    lines = ["", *module.lstrip("\n").split("\n")]
    run = ("".join(lines[each.lines.start : each.lines.stop]) for each in statements(module) if not each.kind)
    return any(map(_NOTES_ITS_PROCESS.search, run))


def _can_be_shared(cell: MasterCell) -> bool:
    return not (cell.role or cell.has_hidden_part or _NOTES_ITS_PROCESS.search(cell.graded["source"]))
