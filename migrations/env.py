"""Run by `Database.migrate`, inside its transaction and under its lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
