"""Bytes in; text, fields and links out. `reader.read` is the door; each format family has a file."""
