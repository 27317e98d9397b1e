"""Makes up notebooks as a class might hand them in. The answers are the masters' own, some with a slip."""

import copy
import json
import random
import re
import tomllib
from importlib import resources
from typing import Literal

from autograder.assignments.masters import Cell, MasterCell, MasterNotebook

Kind = Literal["right", "partly right", "blank", "mangled", "syntax error", "crash", "cut short", "endless loop"]
_SOLUTION_MARK = re.compile(r"^.*### (BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_CHANCE_OF_A_MISTAKE = 0.4


class Simulator:
    def __init__(self, master: MasterNotebook) -> None:
        self._master = master
        self.slips = tomllib.loads((resources.files("solutions") / "slips.toml").read_text(encoding="utf-8"))

    def notebook(self, student: str, kind: Kind) -> bytes:
        chance = random.Random(f"{student} {self._master.name}")
        cells = [copy.deepcopy(cell.released) for cell in self._master.cells]
        answers = [(cell, master) for cell, master in zip(cells, self._master.cells, strict=True) if master.is_solution]
        code = [(cell, master) for cell, master in answers if master.is_code]
        unlucky, its_master = chance.choice(code)
        for cell, master in answers if kind != "blank" else []:
            is_wrong = kind == "partly right" and (cell is unlucky or chance.random() < _CHANCE_OF_A_MISTAKE)
            cell["source"] = self._answer(master, is_wrong, chance)
            label = f"# Simulated student {student}\n" if master.is_code else f"(Simulated student {student}) "
            cell["source"] = label + cell["source"]
        signature = f"def {its_master.id}(*arguments, **options):\n"
        match kind:
            case "syntax error":
                unlucky["source"] = unlucky["source"].replace("):", ")", 1)
            case "crash":
                unlucky["source"] = f"{signature}    import os\n    os._exit(1)"
            case "endless loop":
                unlucky["source"] = f"{signature}    while True:\n        pass"
            case "mangled":
                _mangle(cells, unlucky, chance)
        content = json.dumps(self._master.as_notebook(cells), indent=1, ensure_ascii=False).encode()
        return content[: len(content) // 2] if kind == "cut short" else content

    def _answer(self, master: MasterCell, is_wrong: bool, chance: random.Random) -> str:
        right = _SOLUTION_MARK.sub("", master.solved).strip()
        if not is_wrong:
            return right
        if master.is_code:
            before, _, after = right.rpartition((slip := chance.choice(self.slips[master.id]))[0])
            return before + slip[1] + after
        return re.split(r"(?<=\. )|(?<=。)", right)[0]


def _mangle(cells: list[Cell], answer: Cell, chance: random.Random) -> None:
    match chance.randrange(3):
        case 0:
            cells.insert(cells.index(answer), {**copy.deepcopy(answer), "id": "copied"})
        case 1:
            for cell in cells:
                cell["metadata"] = {}
        case _:
            cells.remove(answer)
            cells.append({**answer, "metadata": {}, "id": "added"})
