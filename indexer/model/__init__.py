"""The plain values that pass between the other packages: visits, content, documents and filters."""
