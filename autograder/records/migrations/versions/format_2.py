"""Format 2: facts, in place of format 1's tables and lists of attempts."""

from alembic import context, op
from sqlalchemy import Column, Integer, String, Text, inspect

from autograder.records.migrations import format_1

revision, down_revision = "2", None


def upgrade() -> None:
    def key(name: str, length: int = 0) -> Column:
        return Column(name, String(length) if length else Integer, primary_key=True, autoincrement=False)

    def text(name: str, length: int = 0, unique: bool = False) -> Column:
        return Column(name, String(length) if length else Text, nullable=False, unique=unique)

    present = inspect(op.get_bind()).get_table_names()
    for name, columns in {
        "softmax_format": [Column("version", Integer, nullable=False)],
        "softmax_alias": [key("kind", 32), key("value", 512), text("student", 128)],
        "softmax_link": [key("student", 128), text("nonce", 32), text("digest", 64, unique=True)],
        "softmax_fact": [key("id"), text("assignment", 128), text("student", 128), text("kind", 32), text("body")],
        "softmax_detail": [key("result"), text("body")],
        "softmax_mirrored": [key("assignment", 128), key("student", 128), text("body")],
    }.items():
        if name not in present:
            op.create_table(name, *columns)
    op.create_index("softmax_fact_by_assignment", "softmax_fact", ["assignment", "id"])
    op.create_index("softmax_fact_by_kind", "softmax_fact", ["kind"])
    # nbgrader finds a notebook's grades by scanning the table, which makes a class cost its size squared.
    parents = {"grade": "notebook_id", "comment": "notebook_id", "submitted_notebook": "assignment_id"}
    for table, parent in parents.items():
        op.create_index(f"softmax_{table}_by_parent", table, [parent], if_not_exists=True)
    if "softmax_result" in present:
        format_1.convert(context.config.attributes["course"], op.get_bind(), present)
    for name in format_1.TABLES:
        op.drop_table(name, if_exists=True)
    op.execute("DELETE FROM softmax_format")
    op.execute("INSERT INTO softmax_format VALUES (2)")
