"""The file formats, read as frames of one schema."""
