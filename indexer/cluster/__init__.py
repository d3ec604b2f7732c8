"""Running on several machines: sharing the operator's files, and moving to PostgreSQL and OpenSearch."""
