"""Brings a gradebook to the present format, in one transaction: a kill at any moment leaves it as it was."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from filelock import Timeout
from sqlalchemy import Column, Connection, MetaData, Table, create_engine, inspect, text

from autograder.course.errors import CourseError
from autograder.course.files import write_atomically
from autograder.course.folder import Course
from autograder.course.language import tr
from autograder.records import nbgrader_tables, schema


def upgrade(course: Course, connection: Connection, found: int) -> None:
    if found == schema.FORMAT:  # another process was first
        return
    if found:
        try:
            course.lock("serve").acquire(blocking=False).lock.release()
        except Timeout as error:
            raise CourseError(tr("An earlier version is serving this course. Stop it, and try again.")) from error
        write_atomically(course.state / "backups" / f"format-{found}.db", _as_sqlite_file(connection), durable=True)
    elif not inspect(connection).has_table("assignment"):
        _create_nbgraders_tables(connection)
    config = Config(attributes={"course": course, "connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")


def _as_sqlite_file(connection: Connection) -> bytes:
    """Whatever the database, so that a backup needs no other program."""
    if connection.dialect.name == "sqlite":
        return connection.connection.driver_connection.serialize()  # type: ignore[union-attr]
    stored, copy = MetaData(), create_engine("sqlite://")
    names = [name for name in inspect(connection).get_table_names() if name.startswith(("softmax_", "alembic_"))]
    stored.reflect(connection, only=[*names, *nbgrader_tables.metadata.tables])
    with copy.connect() as backup:
        for table in stored.tables.values():
            columns = (Column(each.name, each.type.as_generic(), primary_key=each.primary_key) for each in table.c)
            (twin := Table(table.name, MetaData(), *columns)).create(backup)
            for rows in connection.execute(table.select()).mappings().partitions(5000):
                backup.execute(twin.insert(), [dict(row) for row in rows])
        backup.commit()
        return _as_sqlite_file(backup)


def _create_nbgraders_tables(connection: Connection) -> None:
    """As nbgrader does, but without needing `alembic` on the PATH."""
    from nbgrader import api, dbutil

    api.Base.metadata.create_all(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
    head = ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
    connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
