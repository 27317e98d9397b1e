"""Our tables. They have no foreign key into nbgrader's, so that its `db` commands can still remove anything."""

from sqlalchemy import Column, Index, Integer, MetaData, String, Table, Text

FORMAT = 2  # the latest migration sets it
metadata = MetaData()

format_version = Table("softmax_format", metadata, Column("version", Integer, nullable=False))

fact = Table(
    "softmax_fact",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("kind", String(32), nullable=False),
    Column("body", Text, nullable=False),  # the whole fact, as JSON
    Index("softmax_fact_by_assignment", "assignment", "id"),
    Index("softmax_fact_by_kind", "kind"),
)

detail = Table(
    "softmax_detail",
    metadata,
    Column("result", Integer, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
)

mirrored = Table(
    "softmax_mirrored",
    metadata,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("body", Text, nullable=False),
)

alias = Table(
    "softmax_alias",
    metadata,
    Column("kind", String(32), primary_key=True),  # "canvas", "moodle", "username"...
    Column("value", String(512), primary_key=True),
    Column("student", String(128), nullable=False),
)

link = Table(
    "softmax_link",
    metadata,
    Column("student", String(128), primary_key=True),
    Column("nonce", String(32), nullable=False),  # gives the link only together with the course's link key
    Column("digest", String(64), nullable=False, unique=True),
)
