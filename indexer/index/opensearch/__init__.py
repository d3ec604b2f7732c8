"""The index on an OpenSearch cluster: how it is reached, laid out and written.

The server analyses nothing. It is given the terms that Scavo's own analysis made, so it finds what the
embedded index finds.
"""
