"""Alembic's scripts. A change to `schema.py` needs a new one in versions/, and a new `schema.REVISION`."""
