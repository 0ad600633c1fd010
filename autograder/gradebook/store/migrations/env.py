"""Alembic runs this on the connection that `upgrade.configuration` hands it."""

from alembic import context

from autograder.gradebook.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
