"""Background work on pages that are already searchable by their words."""
