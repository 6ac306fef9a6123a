"""What became of the documents, and what would: `why`, `diff` and the Python API."""
