"""`python dying.py N WORDS…` runs a command, and is killed as it begins its Nth change to a file or the database."""

import os
import signal
import sys
from itertools import count

from sqlalchemy import Engine, event

from autograder.cli.main import main

changes = count(1)


def before_change(*_: object) -> None:
    if next(changes) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)


def before_statement(connection: object, cursor: object, statement: str, *_: object) -> None:
    if statement.startswith(("INSERT", "UPDATE", "DELETE")):
        before_change()


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    event.listen(Engine, "before_cursor_execute", before_statement)
    sys.addaudithook(lambda name, _: name in ("os.rename", "os.remove") and before_change())
    sys.exit(main(sys.argv[2:]))
