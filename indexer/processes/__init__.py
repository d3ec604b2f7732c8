"""Other processes: the worker pool, the commands that start Scavo's programs, and file locks."""
