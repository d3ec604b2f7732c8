"""The Whoosh index on NumPy arrays. It is derived from the store, and can always be rebuilt.

`writer.IndexWriter` changes it and `snapshot.Snapshot` reads it; the rest is the format behind them.
"""
