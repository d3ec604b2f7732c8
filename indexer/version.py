"""Scavo's version. It is written here because a checkout that is not installed has no package metadata."""

VERSION = "0.1.0"
