"""What holds for a whole class on one assignment: its release, deadline, late policy and rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from autograder.course.nbgrader_config import LatePlugin
from autograder.records.facts import INHERITED, Deadline, Fact, LatePolicy, Policy, Release, Result, Rule, ScoredCell
from autograder.records.lateness import Due


class PluginFailed(Exception):
    """The course's own late plugin raised an error."""


class Rules(NamedTuple):
    closed: bool = False
    max_attempts: int | None = None
    hold_results: bool = False
    published: bool = False
    counts: Literal["best", "latest"] = "best"

    @property
    def shows_results(self) -> bool:
        return self.published or not self.hold_results


@dataclass
class Terms:
    assignment: str
    plugin: LatePlugin | None = None  # nbgrader's, which applies where there is no policy
    release: Release | None = None
    due: Due | None = None
    policy: Policy | None = None
    rules: Rules = Rules()
    cells: tuple[ScoredCell, ...] = ()
    maxima: dict[str, float] = field(default_factory=dict)  # by notebook

    @classmethod
    def of(cls, assignment: str, facts: Iterable[Fact], plugin: LatePlugin | None) -> "Terms":
        terms, policies = cls(assignment, plugin), dict[str, Policy | None]()
        for fact in facts:
            match fact:
                case Release():
                    terms.release, terms.cells = fact, fact.cells
                case Deadline():
                    terms.due = Due(fact.due, fact.zone) if fact.due else None
                case LatePolicy():
                    policies[fact.assignment] = fact.policy
                case Rule():
                    terms.rules = terms.rules._replace(**{fact.name: fact.value})  # type: ignore[arg-type]
        terms.policy = policies.get(assignment) or policies.get("")
        for cell in terms.cells:
            terms.maxima[cell.notebook] = terms.maxima.get(cell.notebook, 0.0) + cell.points
        return terms

    @property
    def max_score(self) -> float:
        return round(sum(self.maxima.values(), 0.0), 6)

    @property
    def max_automatic(self) -> float:
        return sum(cell.points for cell in self.cells if cell.role == "test")

    @property
    def questions(self) -> list[ScoredCell]:
        return [cell for cell in self.cells if cell.role in ("question", "task")]

    @property
    def penalizes(self) -> bool:
        policy = self.policy
        return self.plugin is not None if policy is None else policy.percent_per_day > 0 or policy.cutoff is not None

    def is_current(self, result: Result) -> bool:
        if self.release is None or not result.files:  # with no files, it can never be regraded
            return True
        return result.release == self.release.version or (result.release == INHERITED and self.release.keeps_inherited)

    def penalty(self, student: str, points: float, deadline: Due | None, time: datetime | None) -> float | None:
        """On one notebook's points. None where no rule applies, as in nbgrader."""
        if deadline is None or time is None or not deadline.late_by(time):
            return None
        if self.policy is not None:
            return round(max(points, 0.0) * deadline.share_lost(time, self.policy), 6)
        try:
            asked = self.plugin and self.plugin(student, points, (time - deadline.time).total_seconds())
            return None if asked is None else max(0.0, min(float(asked), points))
        except Exception as error:
            raise PluginFailed(repr(error)) from error
