"""Alembic runs this. nbgrader has its own history in `alembic_version`, so ours is kept apart."""

from alembic import context

context.configure(context.config.attributes["connection"], version_table="softmax_revision")
context.run_migrations()
