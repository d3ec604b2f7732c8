"""The engine that searches the index in the data folder, on whole arrays."""
