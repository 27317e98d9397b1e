"""Tells the student and the instructor what was repaired, and what could not be decided."""

from collections import defaultdict

from autograder.course.language import some
from autograder.records.reasons import Reason, because

_MOST_NAMED = 6


class Report:
    def __init__(self) -> None:
        self._repairs: dict[str, dict[str, None]] = defaultdict(dict)
        self.doubts: dict[str, Reason] = {}  # by answer; one matters only if that answer lost points

    def note(self, code: str, subject: str) -> None:
        self._repairs[code][subject] = None

    def doubt(self, code: str, cell_id: str, subject: str = "") -> None:
        self.doubts[cell_id] = because(code, name=subject or cell_id)

    def repairs(self) -> list[Reason]:
        return [because(code, names=some(names, _MOST_NAMED)) for code, names in self._repairs.items()]
