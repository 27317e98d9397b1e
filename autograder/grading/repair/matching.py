"""Finds which of the master's cells each of the student's is: by id, then by content, then by position."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from rapidfuzz import fuzz

from autograder.assignments.masters import MasterCell, MasterNotebook
from autograder.course.python_source import bindings, shape
from autograder.grading.repair.reading import StudentCell

_ALIKE = 80  # percent


def squeezed(text: str) -> str:
    return " ".join(text.split())


def expected_names(cell: MasterCell) -> frozenset[str]:
    """What an answer should define: what its stub does or, failing that, the solution."""
    for source in (cell.released["source"], cell.solved) if cell.is_code and cell.is_solution else ():
        if names := frozenset(n for binding in bindings(source) if binding.kind != "import" for n in binding.names):
            return names
    return frozenset()


def is_blank(master: MasterCell, source: str) -> bool:
    stub = master.released["source"]
    if squeezed(source) in ("", squeezed(stub)):
        return True
    # The same stub, with its docstring in the other language or from an earlier release.
    return master.role == "answer" and "NotImplementedError" in source and shape(source) == shape(stub)


class Matching:
    def __init__(self, master: MasterNotebook, cells: list[StudentCell]) -> None:
        self.master, self.cells = master.cells, cells
        self.place: dict[StudentCell, int] = {}  # the master's index; a cell of the student's own has none
        self.unplaced_answers: list[int] = []  # several answers and several cells, with nothing to pair them by
        self._by_identity()
        self._demote_stray_copies()
        self._by_definition()
        self.has_an_exercise = any(self._is_telling(cell, self.master[index]) for cell, index in self.place.items())
        self.cells_identified = len(set(self.place.values()))
        for run, between in list(self._gaps()):
            self._by_likeness(run, between)
        for run, between in list(self._gaps()):
            self._by_position(run, between)

    @cached_property
    def likeness(self) -> float:
        """The share of the master's own text that is here. Ids alone prove little: every assignment may have a `q1`."""
        given = [
            index for index, cell in enumerate(self.master) if not cell.is_solution and cell.released["source"].strip()
        ]
        found = {
            index
            for cell, index in self.place.items()
            if _resembles(cell.source, self.master[index].released["source"])
        }
        return len(found.intersection(given)) / len(given) if given else 1.0

    def pieces(self) -> dict[int, list[StudentCell]]:
        found = defaultdict(list)
        for cell in self.cells:
            if cell in self.place:
                found[self.place[cell]].append(cell)
        return found

    def extras(self) -> dict[int, list[StudentCell]]:
        """The student's own cells, by the index of the master's cell that they follow (-1 at the top)."""
        found, after = defaultdict(list), -1
        copies = Counter(self.place.values())
        for cell in self.cells:
            index = self.place.get(cell)
            if index is not None and (copies[index] == 1 or self._is_in_place(cell, index)):
                after = index
            if cell not in self.place and cell.source.strip():
                found[after].append(cell)
        return found

    @staticmethod
    def _is_telling(cell: StudentCell, master: MasterCell) -> bool:
        """An unanswered cell reads the same in every assignment, so only its id tells."""
        return bool(master.role) and (
            cell.grade_id == master.id or not (master.is_solution and is_blank(master, cell.source))
        )

    def _by_identity(self) -> None:
        by_grade_id = {cell.id: index for index, cell in enumerate(self.master) if cell.id}
        # Tools that strip notebooks number cells afresh, so a number identifies nothing.
        ids = {cell.released.get("id", "0"): index for index, cell in enumerate(self.master)}
        by_cell_id = {name: index for name, index in ids.items() if not name.removeprefix("cell-").isdigit()}
        by_text = defaultdict(list)
        for index, cell in enumerate(self.master):
            by_text[squeezed(cell.released["source"])].append(index)
        for each in self.cells:
            if (found := by_grade_id.get(each.grade_id, by_cell_id.get(each.cell_id))) is not None:
                self.place[each] = found
        last, taken = -1, set(self.place.values())
        for each in self.cells:
            if each not in self.place and (same := by_text.get(squeezed(each.source))):
                index = next((index for index in same if index > last), same[-1])
                # Typing an editable cell's line again, such as an import, makes a cell of one's own.
                if index not in taken or self.master[index].id:
                    self.place[each] = index
                    taken.add(index)
            last = self.place.get(each, last)

    def _demote_stray_copies(self) -> None:
        """An answer cell that was copied somewhere else and rewritten there is a cell of the student's own."""
        for index, pieces in self.pieces().items():
            if len(pieces) > 1 and self.master[index].is_solution:
                stray = [piece for piece in pieces if not self._is_in_place(piece, index)]
                for piece in stray if len(stray) < len(pieces) else []:
                    if not is_blank(self.master[index], piece.source):
                        del self.place[piece]

    def _is_in_place(self, cell: StudentCell, index: int) -> bool:
        at = self.cells.index(cell)
        before = (self.place.get(other, index) for other in reversed(self.cells[:at]))
        after = (self.place.get(other, index) for other in self.cells[at:])
        return next((i for i in before if i != index), -1) < index < next((i for i in after if i != index), index + 1)

    def _by_definition(self) -> None:
        taken = set(self.place.values())
        for index, master in enumerate(self.master):
            if index not in taken and (names := expected_names(master)):
                for cell in self.cells:
                    if (
                        cell not in self.place
                        and not cell.was_locked
                        and any(each.kind == "definition" and each.names & names for each in bindings(cell.code))
                    ):
                        self.place[cell] = index
                        break

    def _gaps(self) -> Iterator[tuple[list[StudentCell], list[int]]]:
        """Each run of unmatched cells, with the master's unmatched cells that belong at that spot."""
        runs = [list(run) for _, run in groupby(self.cells, key=self.place.__contains__)]
        taken = set(self.place.values())
        for number, run in enumerate(runs):
            if run[0] not in self.place:
                start = self.place[runs[number - 1][-1]] + 1 if number else 0
                end = self.place[runs[number + 1][0]] if number + 1 < len(runs) else len(self.master)
                yield run, [index for index in range(start, end) if index not in taken]

    def _by_likeness(self, run: list[StudentCell], between: list[int]) -> None:
        for index in between:
            if not self.master[index].is_solution:
                text = self.master[index].released["source"]
                for cell in run:
                    if cell not in self.place and _resembles(cell.source, text):
                        self.place[cell] = index
                        break

    def _by_position(self, run: list[StudentCell], between: list[int]) -> None:
        slots = [index for index in between if self.master[index].is_solution]
        run = [cell for cell in run if not cell.was_locked]
        for is_code in (True, False):
            wanted = [index for index in slots if self.master[index].is_code == is_code]
            offered = [cell for cell in run if (cell.cell_type == "code") == is_code]
            if len(wanted) == 1:
                self.place |= dict.fromkeys(offered or (run if len(slots) == 1 else []), wanted[0])
            elif len(wanted) == len(offered):
                self.place |= zip(offered, wanted, strict=True)
            elif offered:
                self.unplaced_answers += wanted
        # A cell that students may edit, rewritten past recognition, still replaces the original.
        editable = [i for i in between if self.master[i].is_code and not self.master[i].is_locked and i not in slots]
        rewritten = [cell for cell in run if cell not in self.place and cell.cell_type == "code"]
        self.place |= zip(rewritten, editable, strict=False)


def _resembles(written: str, original: str) -> bool:
    return bool(original.strip()) and (
        written.startswith(original.strip()) or fuzz.ratio(written, original, score_cutoff=_ALIKE) > 0
    )
