"""One extractor for each family of file formats."""
