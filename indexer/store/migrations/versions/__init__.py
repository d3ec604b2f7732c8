"""One Alembic revision a file, named r0001_what.py."""
