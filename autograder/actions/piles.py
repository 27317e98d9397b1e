"""One written question across the class, with identical answers in one pile."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from autograder.actions.marking import Written, judged
from autograder.records.standing import Standing
from autograder.records.weighing import Line, Weighed


@dataclass
class Pile:
    """Answers that are the same and have the same mark."""

    line: Line
    given: Written
    attempts: dict[str, Weighed] = field(default_factory=dict)  # by student
    precedent: Written | None = None  # the mark on an identical answer in another pile


def piles_of(standings: Iterable[Standing], place: str) -> list[Pile]:
    """Leaves out blank answers, which the grader has already given 0, and work that could not be read."""
    piles: dict[tuple[str, Written, bool], Pile] = {}
    for standing in standings:
        for each, line in ((it, line) for it in standing.markable for line in it.lines if line.cell.place == place):
            if line.mark or (line.needs_marking and each in standing.contenders):
                key = judged(line), Written.on(line), line.needs_marking
                piles.setdefault(key, Pile(line, key[1])).attempts.setdefault(standing.student, each)
    marked = {pile.line.work: pile.given for pile in piles.values() if not pile.line.needs_marking}
    for pile in piles.values():
        pile.precedent = marked.get(pile.line.work) if pile.line.needs_marking else None
    return list(piles.values())


def reusable_comments(piles: list[Pile]) -> list[Written]:
    """Those written for this question so far, most used first, each with the score that it most often went with."""
    scores: defaultdict[str, Counter[float | None]] = defaultdict(Counter)
    for pile in piles:
        for line in filter(None, map(str.strip, pile.given.comment.split("\n\n"))):
            scores[line][pile.given.score] += 1
    ranked = sorted(scores, key=lambda comment: (-scores[comment].total(), comment))
    return [Written(scores[comment].most_common(1)[0][0], comment) for comment in ranked]
