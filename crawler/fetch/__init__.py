"""Turns a response or a failed download into a visit, and signs in where a site needs that."""
