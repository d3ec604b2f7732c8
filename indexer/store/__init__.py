"""All SQL. The store is the truth: the index can always be made again from it."""
