"""What we last left in nbgrader's tables and folders for one submission."""

import hashlib
from typing import Any
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from autograder.records import schema
from autograder.records.entered import Entered, Only
from autograder.records.facts import INHERITED
from autograder.records.standing import Standing
from autograder.records.weighing import Weighed

REWRITE = "?"  # the digest of no standing
_digests: WeakKeyDictionary[Standing, str] = WeakKeyDictionary()


class Mirrored(Struct, omit_defaults=True):
    entered: Entered | None = None
    result: int = 0  # the result and the attempt that nbgrader's tables show
    marked: int = 0
    digest: str = ""  # of the standing that they were written from
    is_laid_out: bool = True  # the folders follow that standing too
    placed: int = 0  # the attempt in `submitted/`,
    stamp: str = ""  # and that folder as we last saw it
    executed: int = 0  # the result in `autograded/`
    has_feedback: bool = False  # of our making


def to_mirror(standing: Standing) -> tuple[Weighed | None, Weighed | None]:
    """The attempts for nbgrader's tables and for `submitted/`. Formgrader can mark only the one that it is shown."""
    first = next(iter([each for each, _ in standing.to_mark] or standing.contenders), standing.counting)
    marked = first if first and first.result else None
    return marked, standing.counting if standing.counting and not standing.counting.result else marked


def digest_of(standing: Standing) -> str:
    """Of all that nbgrader's tables and the folders show."""
    if standing in _digests or not standing.attempts:
        return _digests.get(standing, "")
    history, parts = standing.history, list[Any]()
    for each in filter(None, (*to_mirror(standing), standing.scored)):
        marks = [(line.mark and line.mark.id, line.needs_marking) for line in each.lines if line.mark or line.lapsed]
        parts += [each.attempt.number, each.time, each.result and each.result.id, each.penalties, marks]
    release = history.terms.release
    version = release and (INHERITED if release.keeps_inherited else release.version)
    parts += [standing.status, standing.reasons, history.deadline, history.terms.due, history.terms.maxima, version]
    return _digests.setdefault(standing, hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:16])


def read_mirrored(connection: Connection, assignment: str, students: Only) -> dict[str, Mirrored]:
    query = schema.mirrored.select().filter_by(assignment=assignment)
    query = query if students is None else query.where(schema.mirrored.c.student.in_(students))
    return {row.student: msgspec.json.decode(row.body, type=Mirrored) for row in connection.execute(query)}


def store_mirrored(connection: Connection, assignment: str, states: dict[str, Mirrored]) -> None:
    table = schema.mirrored
    if states:
        connection.execute(table.delete().filter_by(assignment=assignment).where(table.c.student.in_(states)))
        bodies = ({"student": who, "body": msgspec.json.encode(state).decode()} for who, state in states.items())
        connection.execute(table.insert().values(assignment=assignment), list(bodies))
